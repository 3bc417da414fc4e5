#include "plugin/usage/uses.h"

#include <stdlib.h>
#include <string.h>

static struct device_use *find_use(struct device_use *uses, size_t count,
                                   const struct device_use *like) {
    for (struct device_use *it = uses; it && it < uses + count; it++)
        if (it->hash == like->hash && it->part == like->part &&
            it->owner.run_s == like->owner.run_s &&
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
    struct occupancy *occupancy = &read->device->occupancy;
    uint32_t hash = 0;
    bool any_ended = false;
    for (size_t i = 0; list->listed && i < list->count; i++)
        hash += text_hash(list->at[i].command) * (2 * list->at[i].pid + 1);
    for (const struct device_use *it = usage->uses; it && it < usage->uses + usage->count; it++) {
        if (it->holds || it->allocated)
            hash += it->hash * (2 * (uint32_t)it->allocated_s + 1);
        else
            any_ended = true;
    }
    hash = list->withheld ? 0 : hash % UINT32_MAX + 1;
    if (!hash || hash != occupancy->hash || any_ended)
        *occupancy = (struct occupancy){hash, read->sample->time_ns, occupancy->charged_ms};
}

bool uses_were_there(const struct device_read *read, uint64_t span_ns) {
    return read->answered && read->device->occupancy.since_ns + span_ns <= read->sample->time_ns;
}

void uses_note_allocations(struct device_usage *usage, const struct device_read *read,
                           struct ledger *ledger) {
    const struct charged_time *time = &usage->charged;
    const struct allocation *it;
    usage->charged = allocated_advance(read);
    for (size_t at = 0; (it = allocated_next(time, read->sample, &at));)
        owner_note_allocation(ledger, it, allocated_from_ms(time, it) / 1000);
}

struct time_claims {
    size_t count;
    struct time_claim *at;
    struct time_claim *first_of_part[1 + MAX_PARTS];
};

static void add_claim(struct time_claims *claims, struct device_use *use, uint64_t from_ms,
                      uint64_t to_ms, double share) {
    struct time_claim *claim = &claims->at[claims->count++];
    struct time_claim **first = &claims->first_of_part[use->part - NO_PART];
    if (!*first)
        *first = claim;
    *claim = (struct time_claim){use,
                                 from_ms,
                                 to_ms,
                                 job_is_pod(use->owner.names.job),
                                 {claim, *first, claims->at},
                                 .rooms = {share * use->room, use->room, 1}};
    use->from_ms = use->to_ms ? min_u64(use->from_ms, from_ms) : from_ms;
    use->to_ms = max_u64(use->to_ms, to_ms);
}

static void add_allocations(struct device_usage *usage, struct time_claims *claims,
                            const struct device_read *read, struct ledger *ledger) {
    const struct charged_time *time = &usage->charged;
    const struct allocation *it;
    for (size_t at = 0; (it = allocated_next(time, read->sample, &at));) {
        struct ledger_owner owner =
            owner_of_allocation(ledger, it, &read->source, allocated_from_ms(time, it) / 1000);
        struct device_use *use = use_for(usage, read, &owner, it->part);
        use->allocated |= !it->until_ms;
        use->allocated_s = it->since_ms / 1000;
        add_claim(claims, use, allocated_from_ms(time, it),
                  it->until_ms ? min_u64(it->until_ms, time->to_ms) : time->to_ms, it->share);
    }
}

/* The claim of the pod that this batch job runs in; NULL for none. */
static struct time_claim *find_pod(const struct time_claims *claims, const struct device_use *use) {
    const struct run *run = use->owner.run;
    for (size_t i = 0; run && *run->pod && i < claims->count; i++) {
        const struct device_use *pod = claims->at[i].use;
        if (strcmp(pod->owner.names.job, run->pod) == 0 &&
            (pod->part == NO_PART || pod->part == use->part))
            return &claims->at[i];
    }
    return NULL;
}

/* A batch job takes from its pod. Without an allocation of its own, it does so while it holds. */
static void put_jobs_in_pods(struct device_usage *usage, struct time_claims *claims,
                             const struct device_read *read) {
    const struct charged_time *time = &usage->charged;
    uint64_t from_ms = time->to_ms - time->step_ms;
    if (uses_were_there(read, read->gain.span_ns))
        from_ms = time->from_ms;
    for (struct device_use *it = usage->uses; it < usage->uses + usage->count; it++) {
        const struct time_claim *pod = find_pod(claims, it);
        if (pod && !it->owner.run->allocated_s)
            add_claim(claims, it, max_u64(from_ms, pod->from_ms), pod->to_ms, 1);
    }
    for (struct time_claim *it = claims->at; it < claims->at + claims->count; it++) {
        struct time_claim *pod = find_pod(claims, it->use);
        if (pod)
            it->heads[WITHIN_POD] = pod;
    }
}

/* False without memory. */
static bool fill_uses(struct device_usage *usage, const struct device_read *read,
                      struct ledger *ledger) {
    struct process_list *list = &usage->processes;
    size_t most = list->count;
    for (size_t at = 0; allocated_next(&usage->charged, read->sample, &at);)
        most++;
    /* There is room for the two reserved ones, and for one to search with. */
    usage->uses = calloc(most + 3, sizeof *usage->uses);
    struct time_claims claims = {.at = malloc((most + 1) * sizeof *claims.at)};
    if (!usage->uses || !claims.at) {
        free(claims.at);
        return false;
    }
    for (struct listed_process *it = list->at; list->listed && it < list->at + list->count; it++) {
        it->use = use_for(usage, read, &it->owner, it->part);
        it->use->holds = true;
        it->use->memory += it->memory;
    }
    add_allocations(usage, &claims, read, ledger);
    note_occupancy(usage, read);
    put_jobs_in_pods(usage, &claims, read);
    allocated_divide(&usage->charged, claims.at, claims.count);
    for (const struct time_claim *it = claims.at; it < claims.at + claims.count; it++) {
        it->use->allocated_us += it->allocated_us;
        it->use->step_share += it->step_share;
    }
    free(claims.at);
    return true;
}

bool uses_update(struct device_usage *usage, const struct device_read *read, struct ledger *ledger,
                 uint64_t *rejected) {
    processes_update(&usage->processes, read, ledger, rejected);
    if (!read->answered) {
        usage->count = device_is_vacant(read) ? 0 : usage->count;
        return true;
    }

    struct device_use *before = usage->uses;
    size_t count_before = usage->count;
    usage->count = 0;
    bool filled = fill_uses(usage, read, ledger);
    for (size_t i = 0; i < usage->count; i++) {
        const struct device_use *earlier = find_use(before, count_before, &usage->uses[i]);
        if (earlier)
            usage->uses[i].arrived_s = earlier->arrived_s;
        else if (before)
            usage->uses[i].arrived_s = read_time_s(read, 0);
    }
    free(before);
    return filled;
}
