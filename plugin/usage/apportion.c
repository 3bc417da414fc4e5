#include "plugin/usage/apportion.h"

#include "plugin/usage/times.h"

#include <math.h>
#include <string.h>

#define ALMOST_ALL (1 - 1e-7) /* shares come in billionths */

/* By utilization if every sharer has a figure and their sum is positive, else by memory on the same
 * terms, else equally. */
static void set_shares(const struct billing *billing) {
    double utilization = 0, memory = 0; /* a missing figure makes its sum NaN */
    for (size_t i = 0; i < billing->sharer_count; i++) {
        utilization += billing->sharers[i]->utilization;
        memory += billing->sharers[i]->memory;
    }
    for (size_t i = 0; i < billing->sharer_count; i++) {
        struct listed_process *process = billing->sharers[i];
        if (utilization > 0)
            process->share = process->utilization / utilization;
        else if (memory > 0)
            process->share = process->memory / memory;
        else
            process->share = 1 / (double)billing->sharer_count;
    }
}

static bool is_on_meter(const struct device *device, const struct device *owner) {
    return *device->id.meter ? strcmp(device->id.meter, owner->id.key) == 0 : device == owner;
}

/* Gathers the processes on a meter. False unless every device on it has its list. */
static bool gather_sharers(struct billing *billing, const struct device *owner) {
    billing->sharer_count = 0;
    for (size_t i = 0; i < billing->count; i++) {
        const struct process_list *list = &billing->devices[i].processes;
        if (!is_on_meter(billing->reads[i].device, owner))
            continue;
        if (!list->listed && !device_is_vacant(&billing->reads[i]))
            return false;
        for (size_t at = 0; at < list->count; at++)
            billing->sharers[billing->sharer_count++] = &list->at[at];
    }
    return true;
}

/* Nobody before and nobody after does not show that nobody came between. */
static bool meter_kept_its_uses(const struct billing *billing, const struct device_read *read) {
    size_t uses = 0;
    for (size_t i = 0; i < billing->count; i++) {
        if (!is_on_meter(billing->reads[i].device, read->device))
            continue;
        if (!uses_were_there(&billing->reads[i], read->gain.energy_span_ns))
            return false;
        uses += billing->devices[i].count;
    }
    return uses;
}

static void charge(struct ledger *ledger, struct device_use *use, uint64_t energy_mj) {
    figures_add(&use->figures, FIGURE_ENERGY_MJ, energy_mj);
    for (enum row_kind kind = 0; kind < CHARGED_KINDS; kind++)
        ledger_charge(ledger, kind, owner_row(&use->owner, ledger, kind), AMOUNT_ENERGY_MJ,
                      energy_mj);
}

/* The running sum is rounded, not each piece, so that the pieces add up exactly. */
struct division {
    uint64_t whole_mj, given_mj;
    double shares;
};

static uint64_t next_piece(struct division *division, double share) {
    uint64_t before_mj = division->given_mj;
    division->shares += share;
    division->given_mj = (uint64_t)(division->shares * (double)division->whole_mj + 0.5);
    if (division->shares > ALMOST_ALL || division->given_mj > division->whole_mj)
        division->given_mj = division->whole_mj;
    return division->given_mj - before_mj;
}

/* Each device of the meter has an equal part, which goes to those who were given the device. Where
 * there are processes, only a job that has ended since the last read takes its time's worth. */
static void charge_allocations(struct billing *billing, const struct device *owner,
                               struct division *division) {
    unsigned devices = 0;
    for (size_t i = 0; i < billing->count; i++)
        devices += is_on_meter(billing->reads[i].device, owner);
    for (size_t i = 0; i < billing->count; i++) {
        struct device_usage *usage = &billing->devices[i];
        if (!is_on_meter(billing->reads[i].device, owner) || !billing->reads[i].answered)
            continue;
        for (struct device_use *it = usage->uses; it && it < usage->uses + usage->count; it++)
            if (it->to_ms && (!billing->sharer_count || (!it->allocated && !it->holds)))
                charge(billing->ledger, it, next_piece(division, it->step_share / devices));
    }
}

static void charge_reserved(struct billing *billing, size_t at, const char *name,
                            uint64_t energy_mj) {
    const struct device_read *read = &billing->reads[at];
    struct device_use *use = uses_reserved(&billing->devices[at], read, billing->ledger, name);
    if (!use->holds && strcmp(name, NAME_UNKNOWN) == 0)
        use->span_ns = read->gain.span_ns;
    charge(billing->ledger, use, energy_mj);
}

void apportion_energy(struct billing *billing, size_t at) {
    const struct device_read *read = &billing->reads[at];
    if (!gather_sharers(billing, read->device)) {
        charge_reserved(billing, at, NAME_UNKNOWN, read->gain.energy_mj);
        return;
    }
    uint64_t unseen_mj = meter_kept_its_uses(billing, read) ? 0 : read->gain.unseen_mj;
    struct division division = {.whole_mj = read->gain.energy_mj - unseen_mj};
    if (unseen_mj)
        charge_reserved(billing, at, NAME_UNKNOWN, unseen_mj);
    charge_allocations(billing, read->device, &division);
    double left = division.shares < 1 ? 1 - division.shares : 0;
    set_shares(billing);
    for (size_t i = 0; i < billing->sharer_count; i++) {
        struct listed_process *process = billing->sharers[i];
        double share = left * process->share;
        process->watts = share * read->gain.watts;
        charge(billing->ledger, process->use,
               next_piece(&division, i + 1 < billing->sharer_count ? share : 1));
    }
    if (division.shares <= ALMOST_ALL)
        charge_reserved(billing, at, NAME_IDLE, next_piece(&division, 1));
}

/* Processes without a figure of their own share what the others leave of the load around them. */
static void estimate_busy(struct billing *billing, const struct sample *device,
                          const struct process_list *list, int32_t part) {
    double left = times_load(device, part);
    billing->sharer_count = 0;
    for (size_t i = 0; i < list->count; i++) {
        struct listed_process *process = &list->at[i];
        if (process->part != part)
            continue;
        process->busy = process->utilization;
        if (isnan(process->busy))
            billing->sharers[billing->sharer_count++] = process;
        else
            left -= process->busy;
    }
    set_shares(billing);
    for (size_t i = 0; i < billing->sharer_count; i++)
        billing->sharers[i]->busy = left < 0 ? 0 : left * billing->sharers[i]->share;
}

void apportion_load(struct billing *billing, size_t at) {
    const struct sample *device = billing->reads[at].sample;
    for (int32_t part = NO_PART; part < (int32_t)device->part_count; part++)
        estimate_busy(billing, device, &billing->devices[at].processes, part);
}
