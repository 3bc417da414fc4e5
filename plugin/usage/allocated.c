#include "plugin/usage/allocated.h"

#include "plugin/journal/journal.h"

/* A probe looks for allocations a moment before it reads the devices, and not always the same. */
#define SLACK_MS 2000

/* The clock may have been set since the probe looked. */
static uint64_t listed_at_ms(const struct device_read *read) {
    uint64_t listed_ms = read->sample->listed_ms, read_ms = read->source.time_ns / MILLISECOND_NS;
    uint64_t apart_ms = max_u64(listed_ms, read_ms) - min_u64(listed_ms, read_ms);
    return apart_ms > 1000 * LONGEST_WAIT_S ? read_ms : listed_ms;
}

struct charged_time allocated_advance(const struct device_read *read) {
    uint64_t *charged_ms = &read->device->occupancy.charged_ms;
    uint64_t to_ms = listed_at_ms(read);
    uint64_t expected_ms = to_ms - min_u64(read->gain.span_ns / MILLISECOND_NS, to_ms);
    /* As the journal does, it waits only for a clock that has gone back a little. */
    if (*charged_ms > to_ms + 1000 * LONGEST_WAIT_S)
        *charged_ms = 0;
    bool same_clock =
        *charged_ms + SLACK_MS >= expected_ms && *charged_ms <= expected_ms + SLACK_MS;
    struct charged_time time = {.from_ms = min_u64(same_clock ? *charged_ms : expected_ms, to_ms),
                                .span_us = read->gain.span_ns / 1000};
    time.to_ms = max_u64(to_ms, time.from_ms + 1);
    time.step_ms = time.to_ms - time.from_ms;
    time.ended_after_ms = max_u64(time.from_ms, *charged_ms);
    if (read->gain.step_ns < read->gain.span_ns)
        time.step_ms = min_u64(time.step_ms, read->gain.step_ns / MILLISECOND_NS);
    *charged_ms = max_u64(*charged_ms, to_ms);
    return time;
}

const struct allocation *allocated_next(const struct charged_time *time,
                                        const struct sample *sample, size_t *at) {
    while (*at < sample->ended_count) {
        const struct allocation *ended = &sample->ended[(*at)++];
        if (ended->until_ms > time->ended_after_ms)
            return ended;
    }
    size_t place = (*at)++ - sample->ended_count;
    return place < sample->allocation_count ? &sample->allocations[place] : NULL;
}

uint64_t allocated_from_ms(const struct charged_time *time, const struct allocation *allocation) {
    bool clock_went_back = allocation->since_ms > time->to_ms + SLACK_MS;
    if (clock_went_back || allocation->since_ms < time->from_ms)
        return time->from_ms;
    return min_u64(allocation->since_ms, time->to_ms);
}

/* Where more is asked than there is, each gets the same part of what it asks. */
static void fit(struct time_claim *claims, size_t count, enum claim_level level) {
    for (struct time_claim *it = claims; it < claims + count; it++)
        it->asked_by_jobs = it->asked_by_pods = 0;
    for (struct time_claim *it = claims; it < claims + count; it++) {
        if (it->is_pod)
            it->heads[level]->asked_by_pods += it->share;
        else
            it->heads[level]->asked_by_jobs += it->share;
    }
    for (struct time_claim *it = claims; it < claims + count; it++) {
        const struct time_claim *head = it->heads[level];
        double room = head->rooms[level], asked = head->asked_by_jobs;
        if (it->is_pod) {
            room = room > asked ? room - asked : 0;
            asked = head->asked_by_pods;
        }
        if (asked > room)
            it->share *= room / asked;
    }
}

/* Sets the shares that hold from this moment on. Gives when a claim next begins or ends. */
static uint64_t set_shares(struct time_claim *claims, size_t count, uint64_t at_ms) {
    uint64_t next_ms = UINT64_MAX;
    for (struct time_claim *it = claims; it < claims + count; it++) {
        bool stands = it->from_ms <= at_ms && at_ms < it->to_ms;
        it->share = stands ? it->rooms[WITHIN_POD] : 0;
        if (stands)
            next_ms = min_u64(next_ms, it->to_ms);
        else if (it->from_ms > at_ms)
            next_ms = min_u64(next_ms, it->from_ms);
    }
    for (enum claim_level level = 0; level < CLAIM_LEVELS; level++)
        fit(claims, count, level);
    return next_ms;
}

void allocated_divide(const struct charged_time *time, struct time_claim *claims, size_t count) {
    uint64_t step_from_ms = time->to_ms - time->step_ms;
    double sum_us = 0;
    size_t pieces = 0;
    for (uint64_t from_ms = time->from_ms, to_ms; from_ms < time->to_ms; from_ms = to_ms) {
        to_ms = min_u64(set_shares(claims, count, from_ms), time->to_ms);
        uint64_t in_step_ms = to_ms - min_u64(max_u64(from_ms, step_from_ms), to_ms);
        for (struct time_claim *it = claims; it < claims + count; it++) {
            it->allocated_us += it->share * 1000 * (double)(to_ms - from_ms);
            it->step_share += it->share * (double)in_step_ms / (double)time->step_ms;
            sum_us += it->share * 1000 * (double)(to_ms - from_ms);
        }
        pieces++;
    }
    /* Where nothing began or ended, a job has just the time for which the device was seen. */
    for (struct time_claim *it = claims; it < claims + count; it++) {
        if (pieces == 1)
            it->allocated_us = it->share * (double)time->span_us;
        else if (sum_us > (double)time->span_us)
            it->allocated_us *= (double)time->span_us / sum_us;
    }
}
