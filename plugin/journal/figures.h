/* The numbers of a journal's record, which grow with each read. */
#pragma once

#include "plugin/schema/journal_keys.h"
#include "plugin/schema/text.h"

enum record_figure {
    FIGURE_SEEN_US,
    FIGURE_ENERGY_MJ,
    FIGURE_ALLOCATED_US,
    FIGURE_HELD_US,
    FIGURE_BUSY_US,
    FIGURE_EVENTS,
    FIGURE_PEAK_MEMORY,
    FIGURE_STATE,
    FIGURE_UNFIT_US,
    FIGURE_THROTTLED_US,
    FIGURE_PEAK_TEMPERATURE,
    FIGURE_ECC_CORRECTED,
    FIGURE_ECC_UNCORRECTED,
    FIGURES
};

struct figures {
    uint32_t known; /* a bit each */
    uint64_t at[FIGURES];
};

/* Of a peak or a state the greatest stands. The others add up. */
void figures_add(struct figures *figures, enum record_figure which, uint64_t amount);
/* Moves that share of what is left. The last share must be 1. */
void figures_move(struct figures *to, struct figures *left, double share);
void figures_print(const struct figures *figures, struct buffer *out);
