#include "cli/draw/plot.h"

#include "cli/draw/format.h"

#include <stdlib.h>
#include <string.h>

enum { LEFT = 1, RIGHT = 2, UP = 4, DOWN = 8 };

/* What passes through one cell. */
struct junction {
    uint8_t links;
    uint8_t pens; /* a bit for each of LINE_STYLES */
};

struct axis {
    double low, high, tick;
    int height, spare; /* rows, and those left empty above the top */
};

struct window plot_window(int64_t from, int64_t to, int64_t step_s, int columns) {
    int64_t steps = (int64_t)max_u64(1, (to - from + step_s - 1) / step_s);
    int64_t each = (steps + columns - 1) / columns;
    return (struct window){to - to % step_s, each * step_s, (steps + each - 1) / each};
}

struct bucket *plot_read(struct rrd *rrd, enum rrd_function function, struct window window,
                         double factor) {
    struct bucket *buckets = allocate(window.count, sizeof *buckets);
    rrd_read(rrd, function, window, buckets);
    for (size_t i = 0; i < window.count; i++)
        buckets[i].value *= factor;
    return buckets;
}

enum style pen_style(size_t pen) {
    return STYLE_LINE + pen % LINE_STYLES;
}

static unsigned pen_stroke(struct look look, size_t pen) {
    return u"─╌━═"[look.colour ? 0 : pen % 4];
}

const char *pen_sample(struct look look, size_t pen) {
    static const char *const samples[] = {"──", "╌╌", "━━", "══"};
    return samples[look.colour ? 0 : pen % COUNT_OF(samples)];
}

/* The least round number of at least `least`. */
static double round_tick(double least, const char *unit) {
    if (*unit == 'B')
        return exp2(ceil(log2(fmax(least, 1))));
    static const double rounds[] = {1, 2, 2.5, 5, 10};
    bool whole = strcmp(unit, "%") == 0 || strcmp(unit, "C") == 0 || strcmp(unit, "W") == 0 ||
                 is_whole_unit(unit);
    double decade = pow(10, floor(log10(fmax(least, whole ? 1 : 1e-9))));
    size_t i = 0;
    while (i + 1 < COUNT_OF(rounds) && (rounds[i] * decade < least || rounds[i] * decade == 2.5))
        i++;
    return rounds[i] * decade;
}

static struct axis axis_for(const struct plot *plot, int height) {
    double low = 0, high = strcmp(plot->unit, "%") == 0 ? 100 : 0;
    for (const struct trace *it = plot->traces; it < plot->traces + plot->trace_count; it++)
        for (size_t i = 0; i < plot->window.count; i++) {
            low = fmin(low, it->means[i].value);
            high = fmax(high, fmax(it->means[i].value, it->peaks ? it->peaks[i].value : 0));
        }
    /* Averaging leaves 100.00000000000001, and a foreign file may hold anything. */
    low = fmax(low, -1e18);
    high = high > low ? fmin(high, 1e18) * (1 - 1e-9) : 1;
    int ticks = height == 3 ? 2 : max_int(1, min_int((height - 1) / 2, 4 + height / 8));
    double tick = round_tick((high - low) / ticks, plot->unit);
    /* A row or two is worth giving up for evenly spaced rules. */
    int spare = (height - 1) % max_int(1, (int)(ceil(high / tick) - floor(low / tick)));
    return (struct axis){floor(low / tick) * tick, ceil(high / tick) * tick, tick, height,
                         spare <= height / 8 ? spare : 0};
}

/* From the top. -1 for an unknown value. */
static int row_of(struct axis axis, double value) {
    double share = fmax(0, fmin(1, (value - axis.low) / (axis.high - axis.low)));
    return isnan(value) ? -1
                        : axis.height - 1 - (int)lround(share * (axis.height - 1 - axis.spare));
}

static void draw_axis(const struct plot *plot, struct grid *grid, struct box area,
                      struct axis axis) {
    for (int y = axis.spare; y < area.height; y++)
        grid_put(grid, area.x - 1, area.y + y, STYLE_FAINT, u'│');
    for (long i = 0; i <= lround((axis.high - axis.low) / axis.tick); i++) {
        double value = axis.low + (double)i * axis.tick;
        int y = area.y + row_of(axis, value);
        struct label text = label_value(value, plot->bare_labels ? "#" : plot->unit);
        int columns = min_int(plot->margin - 1, text_columns(grid->look, text.text));
        grid_text(grid, area.x - 1 - columns, y, area.x - 1, STYLE_DIM, text.text);
        grid_put(grid, area.x - 1, y, STYLE_FAINT, u'┤');
        /* Without colour a full rule would pass for data. */
        for (int x = 0; x < area.width; x += grid->look.colour ? 1 : 4)
            grid_put(grid, area.x + x, y, STYLE_FAINT, grid->look.colour ? u'┈' : u'·');
    }
}

static size_t bucket_at(const struct plot *plot, struct box area, int x) {
    return (size_t)x * plot->window.count / area.width;
}

static void lay_trace(const struct plot *plot, const struct trace *trace, struct box area,
                      struct axis axis, struct junction *cells) {
    for (int x = 0, before = -1; x < area.width; x++) {
        int row = row_of(axis, trace->means[bucket_at(plot, area, x)].value);
        int from = before < 0 ? row : before;
        int top = min_int(from, row), bottom = max_int(from, row);
        for (int y = top; row >= 0 && y <= bottom; y++) {
            struct junction *cell = &cells[(size_t)y * area.width + x];
            cell->links |= (uint8_t)((y == from ? LEFT : 0) | (y == row ? RIGHT : 0) |
                                     (y > top ? UP : 0) | (y < bottom ? DOWN : 0));
            cell->pens |= (uint8_t)(1U << trace->pen % LINE_STYLES);
        }
        before = row;
    }
}

static void draw_peaks(const struct plot *plot, const struct trace *trace, struct grid *grid,
                       struct box area, struct axis axis) {
    for (int x = 0; trace->peaks && x < area.width; x++) {
        size_t i = bucket_at(plot, area, x);
        int row = row_of(axis, trace->peaks[i].value);
        if (row >= 0 && row < row_of(axis, trace->means[i].value))
            grid_put(grid, area.x + x, area.y + row, pen_style(trace->pen), u'▴');
    }
}

/* Where lines overlap, their colours alternate from cell to cell. */
static size_t pen_showing(unsigned pens, int skipped) {
    for (skipped %= __builtin_popcount(pens); skipped; skipped--)
        pens &= pens - 1;
    return (size_t)__builtin_ctz(pens);
}

static struct box area_of(const struct plot *plot, struct box box) {
    return (struct box){box.x + plot->margin, box.y, box.width - plot->margin, box.height};
}

void plot_draw(const struct plot *plot, struct grid *grid, struct box box) {
    struct box area = area_of(plot, box);
    if (area.width < 1 || area.height < 2)
        return;
    struct axis axis = axis_for(plot, area.height);
    struct junction *cells = allocate((size_t)area.width * area.height, sizeof *cells);
    draw_axis(plot, grid, area, axis);
    for (size_t i = 0; i < plot->trace_count; i++) {
        draw_peaks(plot, &plot->traces[i], grid, area, axis);
        lay_trace(plot, &plot->traces[i], area, axis, cells);
    }
    for (int y = 0; y < area.height; y++)
        for (int x = 0; x < area.width; x++) {
            struct junction cell = cells[(size_t)y * area.width + x];
            if (!cell.pens)
                continue;
            size_t pen = pen_showing(cell.pens, x + y);
            grid_put(grid, area.x + x, area.y + y, pen_style(pen),
                     cell.links == (LEFT | RIGHT) ? pen_stroke(grid->look, pen)
                                                  : u" ───│┘└┴│┐┌┬│┤├┼"[cell.links]);
        }
    free(cells);
}

void plot_times(const struct plot *plot, struct grid *grid, struct box box, int y) {
    enum { HOUR = 3600, DAY = 86400 };
    static const int ticks_s[] = {1,        5,         10,  15,      30,      60,       120,
                                  300,      600,       900, 1800,    HOUR,    2 * HOUR, 3 * HOUR,
                                  6 * HOUR, 12 * HOUR, DAY, 2 * DAY, 7 * DAY, 14 * DAY, 28 * DAY};
    struct box area = area_of(plot, box);
    int64_t start = window_start(plot->window), span_s = plot->window.end - start, tick_s = 1;
    for (size_t i = 0;
         area.width > 0 && tick_s * area.width < span_s * (tick_s < 60 || tick_s >= DAY ? 13 : 10);
         i++)
        tick_s = i < COUNT_OF(ticks_s) ? ticks_s[i] : 2 * tick_s;
    for (int64_t time = start - start % tick_s - tick_s;
         area.width > 0 && time <= plot->window.end + tick_s; time += tick_s) {
        struct tm local = {0};
        localtime_r(&(time_t){time}, &local);
        int64_t at = time - local.tm_gmtoff % tick_s;
        const char *pattern = tick_s < 60 ? "%T" : "%R";
        if (tick_s > 28L * DAY)
            pattern = "%F";
        else if ((at + local.tm_gmtoff) % DAY == 0)
            pattern = "%b %d";
        struct label text = label(" %s ", label_time(at, pattern).text);
        int length = (int)strlen(text.text);
        int64_t x = area.x + (at - start) * area.width / span_s - length / 2;
        if (at >= start && x >= box.x && x + length <= area.x + area.width + 1)
            grid_text(grid, (int)x, y, grid->width + 1, STYLE_DIM, text.text);
    }
}
