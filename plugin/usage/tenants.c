#include "plugin/usage/tenants.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#define IDLE_BELOW_PERCENT 5

static struct tenant *find_tenant(struct tenant *tenants, size_t count, const struct tenant *like) {
    for (struct tenant *it = tenants; it && it < tenants + count; it++)
        if (it->hash == like->hash && it->part == like->part &&
            strcmp(it->party.owner.user, like->party.owner.user) == 0 &&
            strcmp(it->party.owner.job, like->party.owner.job) == 0)
            return it;
    return NULL;
}

static struct tenant *tenant_for(struct tenancy *tenancy, const struct device_read *read,
                                 const struct party *party, int32_t part) {
    struct tenant *next = &tenancy->tenants[tenancy->count];
    *next = (struct tenant){*party, text_hash(party->owner.user) * 31 + text_hash(party->owner.job),
                            part, part == NO_PART ? 1 : read->sample->parts[part].share,
                            .span_ns = read->gain.step_ns};
    struct tenant *found = find_tenant(tenancy->tenants, tenancy->count, next);
    tenancy->count += !found;
    return found ? found : next;
}

struct tenant *tenants_reserved(struct tenancy *tenancy, const struct device_read *read,
                                struct ledger *ledger, const char *name) {
    struct party party = party_reserved(ledger, name, &read->source);
    return tenant_for(tenancy, read, &party, NO_PART);
}

/* Sums, so that the order does not matter. */
static void note_occupancy(const struct tenancy *tenancy, const struct device_read *read) {
    const struct process_list *list = &tenancy->processes;
    uint32_t hash = 0;
    for (size_t i = 0; list->listed && i < list->count; i++)
        hash += text_hash(list->at[i].command) * (2 * list->at[i].pid + 1);
    for (const struct tenant *it = tenancy->tenants; it && it < tenancy->tenants + tenancy->count;
         it++)
        hash += it->hash * (2 * (uint32_t)it->allocated_s + 1);
    hash = list->withheld ? 0 : hash % UINT32_MAX + 1;
    if (!hash || hash != read->device->occupancy.hash)
        read->device->occupancy = (struct occupancy){hash, read->sample->time_ns};
}

bool tenants_were_there(const struct device_read *read, uint64_t span_ns) {
    return read->answered && read->device->occupancy.since_ns + span_ns <= read->sample->time_ns;
}

static void add_allocations(struct tenancy *tenancy, const struct device_read *read,
                            struct ledger *ledger) {
    for (size_t i = 0; i < read->sample->allocation_count; i++) {
        const struct allocation *allocation = &read->sample->allocations[i];
        struct party party = party_of_allocation(ledger, allocation, &read->source,
                                                 read_time_s(read, read->gain.step_ns));
        struct tenant *tenant = tenant_for(tenancy, read, &party, allocation->part);
        tenant->allocated = true;
        tenant->allocated_s = allocation->since_s;
    }
}

bool tenants_update(struct tenancy *tenancy, const struct device_read *read, struct ledger *ledger,
                    uint64_t *rejected) {
    struct process_list *list = &tenancy->processes;
    processes_update(list, read, ledger, rejected);
    if (!read->answered) {
        tenancy->count = device_is_vacant(read) ? 0 : tenancy->count;
        return true;
    }

    struct tenant *before = tenancy->tenants;
    size_t count_before = tenancy->count;
    tenancy->count = 0;
    tenancy->figures = (struct figures){0};
    /* There is room for the two reserved ones, and for one to search with. */
    tenancy->tenants = calloc(list->count + read->sample->allocation_count + 3, sizeof *before);
    if (tenancy->tenants) {
        for (struct listed_process *it = list->at; list->listed && it < list->at + list->count;
             it++) {
            it->tenant = tenant_for(tenancy, read, &it->party, it->part);
            it->tenant->holds = true;
            it->tenant->memory += it->memory;
        }
        add_allocations(tenancy, read, ledger);
        note_occupancy(tenancy, read);
    }
    for (size_t i = 0; i < tenancy->count; i++) {
        const struct tenant *earlier = find_tenant(before, count_before, &tenancy->tenants[i]);
        tenancy->tenants[i].idle_since_s = earlier ? earlier->idle_since_s : 0;
    }
    free(before);
    return tenancy->tenants;
}

static double least(double a, double b) {
    return a < b ? a : b;
}

/* Gives how much of the room is new. */
static double occupy(double *share, uint32_t *parts, const struct tenant *tenant) {
    uint32_t part = UINT32_C(1) << (tenant->part - NO_PART);
    double more = *parts & part ? 0 : least(tenant->room, 1 - *share);
    *parts |= part;
    *share = least(*share + more, 1);
    return more;
}

/* However many processes and jobs someone has there, a device or a part is held once, and is busy
 * for no longer than it is held. */
static void add_times(struct figures *figures, struct shares *shares, const struct tenant *tenant,
                      const struct device_read *read) {
    double held_us = (double)tenant->span_ns / 1000;
    /* An allocation tells when it began, so it is known through a gap. */
    uint64_t age_s = read_time_s(read, 0) - min_u64(tenant->allocated_s, read_time_s(read, 0));
    double allocated_us =
        (double)max_u64(tenant->span_ns, min_u64(read->gain.span_ns, age_s * SECOND_NS)) / 1000;
    double allocated =
        tenant->allocated ? occupy(&shares->allocated, &shares->allocated_parts, tenant) : 0;
    double held = tenant->holds ? occupy(&shares->held, &shares->held_parts, tenant) : 0;
    figures_add(figures, FIGURE_ALLOCATED_US, (uint64_t)(allocated * allocated_us));
    figures_add(figures, FIGURE_HELD_US, (uint64_t)(held * held_us));
    if (isnan(tenant->busy))
        return;
    double busy = least(tenant->busy / 100, shares->held - shares->busy);
    shares->busy = least(shares->busy + busy, shares->held);
    figures_add(figures, FIGURE_BUSY_US, (uint64_t)(busy * held_us));
}

static void charge_account(struct ledger *ledger, enum account_kind kind,
                           const struct tenant *tenant, const struct device_read *read) {
    struct account *account = party_account(&tenant->party, ledger, kind);
    struct figures more = {0};
    if (!account)
        return;
    if (account->device_read != ledger->device_reads)
        account->shares = (struct shares){0};
    account->device_read = ledger->device_reads;
    add_times(&more, &account->shares, tenant, read);
    if (ledger->allocating)
        ledger_charge(ledger, kind, account, AMOUNT_ALLOCATED_US, more.at[FIGURE_ALLOCATED_US]);
    ledger_charge(ledger, kind, account, AMOUNT_HELD_US, more.at[FIGURE_HELD_US]);
    if (!isnan(tenant->busy))
        ledger_charge(ledger, kind, account, AMOUNT_BUSY_US, more.at[FIGURE_BUSY_US]);
}

void tenants_charge_time(struct tenancy *tenancy, const struct device_read *read,
                         struct ledger *ledger) {
    const struct process_list *list = &tenancy->processes;
    struct shares whole = {0};
    for (size_t i = 0; list->listed && i < list->count; i++)
        list->at[i].tenant->busy += list->at[i].busy;
    ledger->device_reads++;
    for (struct tenant *it = tenancy->tenants; it && it < tenancy->tenants + tenancy->count; it++) {
        if (!it->holds && !it->allocated)
            continue;
        if (list->withheld)
            it->busy = NAN;
        if (tenants_were_there(read, read->gain.span_ns))
            it->span_ns = read->gain.span_ns;
        if (!(it->busy < IDLE_BELOW_PERCENT * it->room))
            it->idle_since_s = 0;
        else if (!it->idle_since_s)
            it->idle_since_s = read_time_s(read, it->span_ns);
        add_times(&it->figures, &(struct shares){0}, it, read);
        add_times(&tenancy->figures, &whole, it, read);
        for (enum account_kind kind = 0; kind < CHARGED_KINDS; kind++)
            charge_account(ledger, kind, it, read);
    }
}
