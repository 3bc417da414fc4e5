/* Series over time, as stepped lines on a grid. */
#pragma once

#include "cli/draw/grid.h"
#include "cli/rrd/file.h"

/* In the unit of its plot. */
struct trace {
    struct bucket *means;
    struct bucket *peaks; /* may be NULL */
    size_t pen;           /* which colour, or without colours which stroke */
};

struct plot {
    struct window window;
    const char *unit;
    const struct trace *traces;
    size_t trace_count;
    int margin;       /* columns for the axis and its labels */
    bool bare_labels; /* percentages without their sign */
};

/* At most `columns` buckets, each a multiple of `step_s`, over about that time. */
struct window plot_window(int64_t from, int64_t to, int64_t step_s, int columns);
/* The rows times `factor`. The caller frees them. */
struct bucket *plot_read(struct rrd *rrd, enum rrd_function function, struct window window,
                         double factor);

void plot_draw(const struct plot *plot, struct grid *grid, struct box box);
/* Time labels in row `y`, for a plot drawn in `box`. */
void plot_times(const struct plot *plot, struct grid *grid, struct box box, int y);

enum style pen_style(size_t pen);
/* A piece of that pen's line, for a legend. */
const char *pen_sample(struct look look, size_t pen);
