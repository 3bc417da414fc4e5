#include "plugin/usage/times.h"

#include <math.h>

static double least(double a, double b) {
    return a < b ? a : b;
}

/* Gives how much of the room is new. */
static double occupy(struct shares *shares, const struct device_use *use) {
    uint32_t part = UINT32_C(1) << (use->part - NO_PART);
    double more = shares->parts & part ? 0 : least(use->room, 1 - shares->held);
    shares->parts |= part;
    shares->held = least(shares->held + more, 1);
    return more;
}

/* However many processes and jobs someone has there, a device or a part is held once, and is busy
 * for no longer than it is held. */
static void add_times(struct figures *figures, struct shares *shares,
                      const struct device_use *use) {
    double held_us = (double)use->span_ns / 1000;
    double held = use->holds ? occupy(shares, use) : 0;
    figures_add(figures, FIGURE_ALLOCATED_US, (uint64_t)use->allocated_us);
    figures_add(figures, FIGURE_HELD_US, (uint64_t)(held * held_us));
    if (isnan(use->busy))
        return;
    double busy = least(use->busy / 100, shares->held - shares->busy);
    shares->busy = least(shares->busy + busy, shares->held);
    figures_add(figures, FIGURE_BUSY_US, (uint64_t)(busy * held_us));
}

static void charge_row(struct ledger *ledger, enum row_kind kind, const struct device_use *use) {
    struct ledger_row *row = owner_row(&use->owner, ledger, kind);
    struct figures more = {0};
    if (!row)
        return;
    if (row->device_read != ledger->device_reads)
        row->shares = (struct shares){0};
    row->device_read = ledger->device_reads;
    add_times(&more, &row->shares, use);
    if (ledger->allocating)
        ledger_charge(ledger, kind, row, AMOUNT_ALLOCATED_US, more.at[FIGURE_ALLOCATED_US]);
    ledger_charge(ledger, kind, row, AMOUNT_HELD_US, more.at[FIGURE_HELD_US]);
    if (!isnan(use->busy))
        ledger_charge(ledger, kind, row, AMOUNT_BUSY_US, more.at[FIGURE_BUSY_US]);
}

double times_load(const struct sample *device, int32_t part) {
    const struct sample *around = part == NO_PART ? device : &device->parts[part];
    const struct reading *load = &around->readings[SERIES_UTILIZATION];
    if (load->status == STATUS_UNSUPPORTED) /* then a part is taken to be as busy as its device */
        load = &device->readings[SERIES_UTILIZATION];
    if (load->status != STATUS_VALUE || !series_in_range(SERIES_UTILIZATION, load->value))
        return NAN;
    return load->value * (part == NO_PART ? 1 : around->share);
}

/* Where work would give no figure, a 0 for the time without work would stand for all of the time.
 */
static bool has_load(const struct sample *device, int32_t part) {
    return device->state == STATE_ASLEEP || !isnan(times_load(device, part));
}

static bool has_any_load(const struct sample *device) {
    bool any = false;
    for (int32_t part = NO_PART; part < (int32_t)device->part_count; part++)
        any |= has_load(device, part);
    return any;
}

static void complete_figures(struct device_read *read, bool withheld) {
    struct figures *figures = &read->figures;
    /* Through a gap it was seen for as long as it is known to have been held or allocated. */
    uint64_t known_us = max_u64(figures->at[FIGURE_HELD_US], figures->at[FIGURE_ALLOCATED_US]);
    figures_add(figures, FIGURE_SEEN_US, max_u64(read->gain.step_ns / 1000, known_us));
    figures_add(figures, FIGURE_ALLOCATED_US, 0);
    figures_add(figures, FIGURE_HELD_US, 0);
    if (!withheld && !figures->at[FIGURE_HELD_US] && has_any_load(read->sample))
        figures_add(figures, FIGURE_BUSY_US, 0);
}

void times_charge(struct device_usage *usage, struct device_read *read, struct ledger *ledger) {
    const struct process_list *list = &usage->processes;
    struct shares whole = {0};
    for (size_t i = 0; list->listed && i < list->count; i++)
        list->at[i].use->busy += list->at[i].busy;
    ledger->device_reads++;
    for (struct device_use *it = usage->uses; it && it < usage->uses + usage->count; it++) {
        if (!it->holds && !it->to_ms)
            continue;
        if (list->withheld || (!it->holds && !has_load(read->sample, it->part)))
            it->busy = NAN;
        if (uses_were_there(read, read->gain.span_ns))
            it->span_ns = read->gain.span_ns;
        if (it->allocated && it->from_ms > usage->charged.from_ms) /* nothing of it is older */
            it->span_ns = min_u64(it->span_ns, (it->to_ms - it->from_ms) * MILLISECOND_NS);
        add_times(&it->figures, &(struct shares){0}, it);
        add_times(&read->figures, &whole, it);
        for (enum row_kind kind = 0; kind < CHARGED_KINDS; kind++)
            charge_row(ledger, kind, it);
    }
    complete_figures(read, list->withheld);
}
