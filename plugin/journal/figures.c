#include "plugin/journal/figures.h"

#include "plugin/journal/line.h"

static const struct {
    enum journal_key key;
    uint32_t divisor;
    bool greatest;  /* it does not add up */
    bool of_moment; /* it says nothing of the hours of a gap before the read */
} kinds[FIGURES] = {
    [FIGURE_SEEN_US] = {KEY_seen_ms, 1000, false, false},
    [FIGURE_ENERGY_MJ] = {KEY_energy_mj, 1, false, false},
    [FIGURE_ALLOCATED_US] = {KEY_allocated_ms, 1000, false, false},
    [FIGURE_HELD_US] = {KEY_held_ms, 1000, false, false},
    [FIGURE_BUSY_US] = {KEY_busy_ms, 1000, false, false},
    [FIGURE_EVENTS] = {KEY_count, 1, false, false},
    [FIGURE_PEAK_MEMORY] = {KEY_peak_memory, 1, true, false},
    [FIGURE_STATE] = {KEY_state, 1, true, true},
    [FIGURE_UNFIT_US] = {KEY_unfit_ms, 1000, false, false},
    [FIGURE_THROTTLED_US] = {KEY_throttled_ms, 1000, false, false},
    [FIGURE_PEAK_TEMPERATURE] = {KEY_peak_temperature, 1, true, true},
    [FIGURE_ECC_CORRECTED] = {KEY_ecc_corrected, 1, false, false},
    [FIGURE_ECC_UNCORRECTED] = {KEY_ecc_uncorrected, 1, false, false},
};

void figures_add(struct figures *figures, enum record_figure which, uint64_t amount) {
    figures->known |= UINT32_C(1) << which;
    if (kinds[which].greatest)
        figures->at[which] = max_u64(figures->at[which], amount);
    else
        figures->at[which] += amount;
}

void figures_move(struct figures *to, struct figures *left, double share) {
    for (enum record_figure which = 0; which < FIGURES; which++) {
        uint64_t amount = left->at[which];
        if (!(left->known >> which & 1) || (kinds[which].of_moment && share < 1))
            continue;
        if (!kinds[which].greatest) {
            amount = share < 1 ? (uint64_t)((double)amount * share) : amount;
            left->at[which] -= amount;
        }
        figures_add(to, which, amount);
    }
}

void figures_print(const struct figures *figures, struct buffer *out) {
    for (enum record_figure which = 0; which < FIGURES; which++)
        if (figures->known >> which & 1)
            line_number(out, kinds[which].key, figures->at[which] / kinds[which].divisor);
}
