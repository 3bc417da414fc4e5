/* One device of the dashboard, in a box with its chart. */
#pragma once

#include "cli/draw/grid.h"
#include "cli/model/snapshot/snapshot.h"

#define CARD_MIN_WIDTH 40
#define CARD_MIN_HEIGHT 8
#define CARD_LINES 4

/* Series of one unit that a card charts together. */
struct preset {
    enum series_id series[CARD_LINES];
    const char *names[CARD_LINES]; /* NULL after the last */
};

extern const struct preset presets[];
extern const size_t preset_count;

struct card {
    const struct folder *host;
    const struct accelerator *device;
    const struct preset *preset;
    int64_t end, span_s;
    int text_lines; /* cards side by side give their readings the same room */
    bool picked, enlarged;
};

/* For a card that wide: the lines that this device's readings fill, and the columns of its chart.
 */
int card_text_lines(const struct accelerator *device, int width);
int card_chart_columns(const struct preset *preset, int width);

void card_draw(const struct card *card, struct grid *grid, struct box box);
