#include "plugin/probes/backoff.h"

#include <stdlib.h>
#include <string.h>

#define BACKEND_LIMIT_NS (60 * SECOND_NS)
#define DEVICE_LIMIT_NS (600 * SECOND_NS)
/* With the first probe's start, this is within a minute. */
#define ABSENT_FOR_GOOD_NS (45 * SECOND_NS)
#define CRASHES_TO_EXCLUDE 2
/* Delays start over only after this many, or a probe that fails now and then would never slow. */
#define ANSWERS_TO_FORGIVE 10
#define ANSWERS_TO_FORGET_ISOLATION 1000
/* Attaching a GPU can take seconds on a healthy host. */
#define FIRST_PATIENCE_NS (5 * SECOND_NS)
#define LEAST_PATIENCE_NS (100 * MILLISECOND_NS)

static void lengthen(const struct backoff *backoff, struct delay *delay, uint64_t limit_ns,
                     uint64_t now) {
    uint64_t doubled = 2 * max_u64(delay->delay_ns, backoff->interval_ns);
    delay->delay_ns = min_u64(doubled, limit_ns);
    delay->until_ns = now + delay->delay_ns;
}

/* Probes start only at a read, so a delay ends at the last read before its time is up. */
static bool is_due(const struct backoff *backoff, const struct delay *delay, uint64_t now) {
    return now + backoff->interval_ns * 9 / 10 >= delay->until_ns;
}

static void set_trouble(struct backoff *backoff, enum trouble trouble, const char *why) {
    backoff->status.trouble = trouble;
    backoff->status.lists_none = false;
    text_copy(backoff->status.why, WHY_SIZE, why);
}

/* The first answer may come one read late, and must still be within the minute. */
static uint64_t backend_limit_ns(const struct backoff *backoff) {
    return BACKEND_LIMIT_NS - min_u64(backoff->interval_ns, BACKEND_LIMIT_NS);
}

static void delay_search(struct backoff *backoff, uint64_t now) {
    lengthen(backoff, &backoff->search,
             backoff->partial ? backend_limit_ns(backoff) : DEVICE_LIMIT_NS, now);
}

void backoff_wait(struct backoff *backoff, enum trouble trouble, const char *why, uint64_t now) {
    if (backoff->status.trouble != TROUBLE_ABSENT)
        backoff->absent_since_ns = now;
    set_trouble(backoff, trouble, why);
    lengthen(backoff, &backoff->backend, backend_limit_ns(backoff), now);
    backoff->good_answers = 0;
}

void backoff_reset(struct backoff *backoff, enum trouble trouble, const char *why) {
    const struct backend_status *status = &backoff->status;
    bool pause_begins = trouble == TROUBLE_PAUSED && status->trouble != TROUBLE_PAUSED;
    *backoff = (struct backoff){.interval_ns = backoff->interval_ns,
                                .status.restarts = status->restarts,
                                .status.recycles = status->recycles,
                                .status.pauses = status->pauses + pause_begins,
                                .status.device_crashes = status->device_crashes};
    set_trouble(backoff, trouble, why);
}

/* When the driver's list changes, positions mean other devices. */
static void note_positions(struct backoff *backoff, uint32_t positions) {
    if (positions == backoff->status.positions)
        return;
    backoff->status.positions = positions;
    memset(backoff->status.excluded, NOT_EXCLUDED, sizeof backoff->status.excluded);
    memset(backoff->devices, 0, sizeof backoff->devices);
}

static size_t count_answering(const struct answer *answer) {
    size_t answering = 0;
    for (size_t i = 0; i < answer->count; i++)
        answering += answer->samples[i].state != STATE_LOST;
    return answering;
}

static int shortest_first(const void *left, const void *right) {
    uint64_t a = *(const uint64_t *)left, b = *(const uint64_t *)right;
    return (a > b) - (a < b);
}

/* The median, so that a device that has been slow from the start does not set the pace. From one
 * sample's time to the next is one device's turn, and what is left of the read makes the last. */
static uint64_t usual_time_ns(const struct answer *answer, uint64_t took_ns) {
    uint64_t turns_ns[MAX_DEVICES];
    for (size_t i = 1; i < answer->count; i++) {
        uint64_t time_ns = answer->samples[i].time_ns;
        turns_ns[i] = min_u64(time_ns - min_u64(answer->samples[i - 1].time_ns, time_ns), took_ns);
        took_ns -= turns_ns[i];
    }
    turns_ns[0] = took_ns;
    qsort(turns_ns, answer->count, sizeof *turns_ns, shortest_first);
    return max_u64(turns_ns[(answer->count - 1) / 2], 1);
}

void backoff_answered(struct backoff *backoff, const struct answer *answer, uint64_t took_ns,
                      uint64_t now) {
    note_positions(backoff, answer->positions);
    backoff->stalls = 0;
    if (answer->fault.kind) {
        backoff->status.restarts += backoff->good_answers > 0;
        backoff_wait(backoff, answer->fault.kind == FAULT_BROKEN ? TROUBLE_BROKEN : TROUBLE_ABSENT,
                     answer->fault.why, now);
        backoff->status.lists_none = answer->fault.kind == FAULT_EMPTY;
        return;
    }
    set_trouble(backoff, TROUBLE_NONE, "");
    backoff->answering = count_answering(answer);
    backoff->partial = answer->partial;
    if (took_ns && answer->count)
        backoff->usual_ns = usual_time_ns(answer, took_ns);
    if (++backoff->good_answers % ANSWERS_TO_FORGIVE)
        return;
    backoff->backend = (struct delay){0};
    backoff->has_crashed = false;
    bool forget = backoff->good_answers % ANSWERS_TO_FORGET_ISOLATION == 0;
    for (struct isolation *it = backoff->devices; it < backoff->devices + answer->positions; it++)
        if (!it->isolated)
            *it = (struct isolation){.times = forget ? 0 : it->times};
}

static void isolate(struct isolation *device) {
    if (!device->isolated && device->times < 8)
        device->times++;
    device->isolated = true;
    device->quick_answers = 0;
}

void backoff_side_failed(struct backoff *backoff, enum exclusion how, uint32_t at, uint64_t now) {
    backoff->status.restarts += !backoff->status.excluded[at];
    backoff->status.excluded[at] = (uint8_t)how;
    isolate(&backoff->devices[at]);
    /* A stall drains its node, which must not outlast the stall by much. */
    lengthen(backoff, &backoff->devices[at].delay,
             how == EXCLUDED_HUNG ? backend_limit_ns(backoff) : DEVICE_LIMIT_NS, now);
}

void backoff_failed(struct backoff *backoff, enum exclusion how, int32_t at, uint32_t positions,
                    int signal, uint64_t now) {
    backoff->good_answers = 0;
    if (at >= 0 && (uint32_t)at < positions && positions <= MAX_DEVICES) {
        note_positions(backoff, positions);
        if (how == EXCLUDED_HUNG || ++backoff->devices[at].crashes >= CRASHES_TO_EXCLUDE) {
            backoff_side_failed(backoff, how, (uint32_t)at, now);
        } else {
            backoff->status.restarts++;
            backoff->status.device_crashes++;
        }
        return;
    }
    backoff->status.restarts++;
    const char *where = at == AT_START ? "while starting" : "while reading";
    char why[WHY_SIZE], cause[32] = "";
    if (how == EXCLUDED_HUNG) {
        text_format(why, sizeof why, "the probe hung %s. " MAY_BE_BUSY, where);
        backoff_wait(backoff, TROUBLE_HUNG, why, now);
        return;
    }
    if (signal)
        text_format(cause, sizeof cause, " (signal %d)", signal);
    text_format(
        why, sizeof why,
        "the probe crashed %s%s. Run accel-probe and look in the kernel log; the driver may "
        "need a reset or another version",
        where, cause);
    enum trouble trouble = at == AT_START ? TROUBLE_BROKEN : TROUBLE_CRASHED;
    bool was_well = !backoff->status.trouble || backoff->status.trouble == TROUBLE_ABSENT;
    if (was_well && !backoff->has_crashed)
        trouble = TROUBLE_CRASHED_ONCE;
    backoff->has_crashed = true;
    backoff_wait(backoff, trouble, why, now);
}

bool backoff_may_start(const struct backoff *backoff, uint64_t now) {
    return is_due(backoff, &backoff->backend, now);
}

bool backoff_needs_sign(const struct backoff *backoff, uint64_t now) {
    return backoff->status.trouble == TROUBLE_ABSENT &&
           now - backoff->absent_since_ns >= ABSENT_FOR_GOOD_NS;
}

void backoff_found_no_sign(struct backoff *backoff, uint64_t now) {
    lengthen(backoff, &backoff->backend, backend_limit_ns(backoff), now);
}

/* It halves with each stall, so that any number of hung devices costs about one interval. A host
 * whose devices are all slow is not split up. */
uint64_t backoff_patience_ns(const struct backoff *backoff) {
    uint64_t half_interval_ns = max_u64(backoff->interval_ns / 2, SECOND_NS);
    if (!backoff->usual_ns)
        return max_u64(half_interval_ns, FIRST_PATIENCE_NS);
    return max_u64(half_interval_ns >> min_u64(backoff->stalls, 32),
                   max_u64(4 * backoff->usual_ns, LEAST_PATIENCE_NS));
}

void backoff_stalled(struct backoff *backoff, uint32_t at, uint32_t positions) {
    note_positions(backoff, positions);
    isolate(&backoff->devices[at]);
    backoff->stalls++;
}

void backoff_stuck(struct backoff *backoff, uint32_t at, uint32_t positions) {
    if (!backoff->status.positions) /* after a pause */
        note_positions(backoff, positions);
    if (positions != backoff->status.positions)
        return;
    isolate(&backoff->devices[at]);
    backoff->status.excluded[at] = EXCLUDED_HUNG;
}

bool backoff_side_is_due(struct backoff *backoff, int32_t purpose, bool devices_missing,
                         uint64_t now) {
    if (backoff->status.trouble || !backoff->good_answers)
        return false;
    if (purpose != FOR_SEARCH)
        return backoff->devices[purpose].isolated &&
               is_due(backoff, &backoff->devices[purpose].delay, now);
    if (!devices_missing && !backoff->partial)
        backoff->search = (struct delay){0};
    else if (!backoff->search.delay_ns)
        delay_search(backoff, now);
    else
        return is_due(backoff, &backoff->search, now);
    return false;
}

/* After one stall a device goes straight back. Each further one doubles the quick answers that it
 * needs, so that a device that is slow now and then does not keep restarting the main probe. */
bool backoff_side_answered(struct backoff *backoff, uint32_t at, uint64_t took_ns) {
    struct isolation *device = &backoff->devices[at];
    /* The other devices have often recovered at the same time, so they are tried at once. */
    for (uint32_t i = 0; backoff->status.excluded[at] && i < backoff->status.positions; i++)
        backoff->devices[i].delay.until_ns = 0;
    backoff->status.excluded[at] = NOT_EXCLUDED;
    if (took_ns < backoff_patience_ns(backoff))
        device->quick_answers++;
    else
        device->quick_answers = 0;
    device->isolated = device->times > 1 && device->quick_answers < 3U << device->times;
    if (!device->isolated)
        backoff->good_answers = 1;
    return !device->isolated;
}

bool backoff_search_ended(struct backoff *backoff, const struct answer *answer, uint64_t now) {
    delay_search(backoff, now);
    if (!answer || answer->fault.kind)
        return false;
    return count_answering(answer) + (backoff->partial && !answer->partial) > backoff->answering;
}

void backoff_request(const struct backoff *backoff, int32_t purpose, struct request *request) {
    request->positions = backoff->status.positions;
    for (int32_t at = 0; at < (int32_t)request->positions; at++)
        request->skip[at] = purpose >= 0 ? at != purpose : backoff->devices[at].isolated;
}
