#include "plugin/usage/uses.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static struct device_use *find_use(struct device_use *uses, size_t count,
                                   const struct device_use *like) {
    for (struct device_use *it = uses; it && it < uses + count; it++)
        if (it->hash == like->hash && it->part == like->part &&
            strcmp(it->owner.names.user, like->owner.names.user) == 0 &&
            strcmp(it->owner.names.job, like->owner.names.job) == 0)
            return it;
    return NULL;
}

static struct device_use *use_for(struct device_usage *usage, const struct device_read *read,
                                  const struct ledger_owner *owner, int32_t part) {
    struct device_use *next = &usage->uses[usage->count];
    *next = (struct device_use){
        *owner, text_hash(owner->names.user) * 31 + text_hash(owner->names.job), part,
        part == NO_PART ? 1 : read->sample->parts[part].share, .span_ns = read->gain.step_ns};
    struct device_use *found = find_use(usage->uses, usage->count, next);
    usage->count += !found;
    return found ? found : next;
}

struct device_use *uses_reserved(struct device_usage *usage, const struct device_read *read,
                                 struct ledger *ledger, const char *name) {
    struct ledger_owner owner = owner_reserved(ledger, name, &read->source);
    return use_for(usage, read, &owner, NO_PART);
}

/* Sums, so that the order does not matter. */
static void note_occupancy(const struct device_usage *usage, const struct device_read *read) {
    const struct process_list *list = &usage->processes;
    uint32_t hash = 0;
    for (size_t i = 0; list->listed && i < list->count; i++)
        hash += text_hash(list->at[i].command) * (2 * list->at[i].pid + 1);
    for (const struct device_use *it = usage->uses; it && it < usage->uses + usage->count; it++)
        hash += it->hash * (2 * (uint32_t)it->allocated_s + 1);
    hash = list->withheld ? 0 : hash % UINT32_MAX + 1;
    if (!hash || hash != read->device->occupancy.hash)
        read->device->occupancy = (struct occupancy){hash, read->sample->time_ns};
}

bool uses_were_there(const struct device_read *read, uint64_t span_ns) {
    return read->answered && read->device->occupancy.since_ns + span_ns <= read->sample->time_ns;
}

static void add_allocations(struct device_usage *usage, const struct device_read *read,
                            struct ledger *ledger) {
    for (size_t i = 0; i < read->sample->allocation_count; i++) {
        const struct allocation *allocation = &read->sample->allocations[i];
        struct ledger_owner owner = owner_of_allocation(ledger, allocation, &read->source,
                                                        read_time_s(read, read->gain.step_ns));
        struct device_use *use = use_for(usage, read, &owner, allocation->part);
        use->allocated = true;
        use->allocated_s = allocation->since_s;
    }
}

bool uses_update(struct device_usage *usage, const struct device_read *read, struct ledger *ledger,
                 uint64_t *rejected) {
    struct process_list *list = &usage->processes;
    processes_update(list, read, ledger, rejected);
    if (!read->answered) {
        usage->count = device_is_vacant(read) ? 0 : usage->count;
        return true;
    }

    struct device_use *before = usage->uses;
    size_t count_before = usage->count;
    usage->count = 0;
    /* There is room for the two reserved ones, and for one to search with. */
    usage->uses = calloc(list->count + read->sample->allocation_count + 3, sizeof *before);
    if (usage->uses) {
        for (struct listed_process *it = list->at; list->listed && it < list->at + list->count;
             it++) {
            it->use = use_for(usage, read, &it->owner, it->part);
            it->use->holds = true;
            it->use->memory += it->memory;
        }
        add_allocations(usage, read, ledger);
        note_occupancy(usage, read);
    }
    for (size_t i = 0; i < usage->count; i++) {
        const struct device_use *earlier = find_use(before, count_before, &usage->uses[i]);
        if (earlier)
            usage->uses[i].arrived_s = earlier->arrived_s;
        else if (before)
            usage->uses[i].arrived_s = read_time_s(read, 0);
    }
    free(before);
    return usage->uses;
}

static double least(double a, double b) {
    return a < b ? a : b;
}

/* Gives how much of the room is new. */
static double occupy(double *share, uint32_t *parts, const struct device_use *use) {
    uint32_t part = UINT32_C(1) << (use->part - NO_PART);
    double more = *parts & part ? 0 : least(use->room, 1 - *share);
    *parts |= part;
    *share = least(*share + more, 1);
    return more;
}

/* However many processes and jobs someone has there, a device or a part is held once, and is busy
 * for no longer than it is held. */
static void add_times(struct figures *figures, struct shares *shares, const struct device_use *use,
                      const struct device_read *read) {
    double held_us = (double)use->span_ns / 1000;
    /* An allocation tells when it began, so it is known through a gap. */
    uint64_t age_s = read_time_s(read, 0) - min_u64(use->allocated_s, read_time_s(read, 0));
    double allocated_us =
        (double)max_u64(use->span_ns, min_u64(read->gain.span_ns, age_s * SECOND_NS)) / 1000;
    double allocated =
        use->allocated ? occupy(&shares->allocated, &shares->allocated_parts, use) : 0;
    double held = use->holds ? occupy(&shares->held, &shares->held_parts, use) : 0;
    figures_add(figures, FIGURE_ALLOCATED_US, (uint64_t)(allocated * allocated_us));
    figures_add(figures, FIGURE_HELD_US, (uint64_t)(held * held_us));
    if (isnan(use->busy))
        return;
    double busy = least(use->busy / 100, shares->held - shares->busy);
    shares->busy = least(shares->busy + busy, shares->held);
    figures_add(figures, FIGURE_BUSY_US, (uint64_t)(busy * held_us));
}

static void charge_row(struct ledger *ledger, enum row_kind kind, const struct device_use *use,
                       const struct device_read *read) {
    struct ledger_row *row = owner_row(&use->owner, ledger, kind);
    struct figures more = {0};
    if (!row)
        return;
    if (row->device_read != ledger->device_reads)
        row->shares = (struct shares){0};
    row->device_read = ledger->device_reads;
    add_times(&more, &row->shares, use, read);
    if (ledger->allocating)
        ledger_charge(ledger, kind, row, AMOUNT_ALLOCATED_US, more.at[FIGURE_ALLOCATED_US]);
    ledger_charge(ledger, kind, row, AMOUNT_HELD_US, more.at[FIGURE_HELD_US]);
    if (!isnan(use->busy))
        ledger_charge(ledger, kind, row, AMOUNT_BUSY_US, more.at[FIGURE_BUSY_US]);
}

static void complete_figures(struct device_read *read, bool withheld) {
    struct figures *figures = &read->figures;
    /* Through a gap it was seen for as long as it is known to have been held or allocated. */
    uint64_t known_us = max_u64(figures->at[FIGURE_HELD_US], figures->at[FIGURE_ALLOCATED_US]);
    figures_add(figures, FIGURE_SEEN_US, max_u64(read->gain.step_ns / 1000, known_us));
    figures_add(figures, FIGURE_ALLOCATED_US, 0);
    figures_add(figures, FIGURE_HELD_US, 0);
    if (!withheld && !figures->at[FIGURE_HELD_US])
        figures_add(figures, FIGURE_BUSY_US, 0);
}

void uses_charge_time(struct device_usage *usage, struct device_read *read, struct ledger *ledger) {
    const struct process_list *list = &usage->processes;
    struct shares whole = {0};
    for (size_t i = 0; list->listed && i < list->count; i++)
        list->at[i].use->busy += list->at[i].busy;
    ledger->device_reads++;
    for (struct device_use *it = usage->uses; it && it < usage->uses + usage->count; it++) {
        if (!it->holds && !it->allocated)
            continue;
        if (list->withheld)
            it->busy = NAN;
        if (uses_were_there(read, read->gain.span_ns))
            it->span_ns = read->gain.span_ns;
        add_times(&it->figures, &(struct shares){0}, it, read);
        add_times(&read->figures, &whole, it, read);
        for (enum row_kind kind = 0; kind < CHARGED_KINDS; kind++)
            charge_row(ledger, kind, it, read);
    }
    complete_figures(read, list->withheld);
}
