/* One frame of the dashboard. */
#pragma once

#include "cli/draw/rows.h"
#include "cli/options.h"

struct frame {
    const struct tree *tree;
    const struct arguments *arguments;
    const struct snapshot *host;
    /* What the keys change. */
    int64_t span_s; /* 0 suits the charts' width */
    size_t picked, preset, first_process;
    enum process_order order;
    bool enlarged, paused;
    /* What the last frame had, for the keys to go on from. */
    int64_t shown_span_s;
    int process_lines;
};

struct frame frame_new(const struct tree *tree, const struct arguments *arguments,
                       const struct snapshot *host);
/* A width or height of 0 is chosen to suit the content. */
struct grid frame_draw(struct frame *frame, int width, int height);
