#include "plugin/probes/backoff.h"

#include <string.h>

#define BACKEND_LIMIT_NS (60 * SECOND_NS)
#define DEVICE_LIMIT_NS (600 * SECOND_NS)
#define CRASHES_TO_EXCLUDE 2
/* Delays start over only after this many, or a probe that fails now and then would never slow. */
#define ANSWERS_TO_FORGIVE 10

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
    set_trouble(backoff, trouble, why);
    lengthen(backoff, &backoff->backend, backend_limit_ns(backoff), now);
    backoff->good_answers = 0;
}

void backoff_reset(struct backoff *backoff, enum trouble trouble, const char *why) {
    *backoff = (struct backoff){.interval_ns = backoff->interval_ns,
                                .status.restarts = backoff->status.restarts,
                                .status.recycles = backoff->status.recycles};
    set_trouble(backoff, trouble, why);
}

/* When the driver's list changes, positions mean other devices. */
static void note_positions(struct backoff *backoff, uint32_t positions) {
    if (positions == backoff->status.positions)
        return;
    backoff->status.positions = positions;
    memset(backoff->status.excluded, NOT_EXCLUDED, sizeof backoff->status.excluded);
    memset(backoff->crashes, 0, sizeof backoff->crashes);
    memset(backoff->devices, 0, sizeof backoff->devices);
}

static size_t count_answering(const struct answer *answer) {
    size_t answering = 0;
    for (size_t i = 0; i < answer->count; i++)
        answering += answer->samples[i].state != STATE_LOST;
    return answering;
}

void backoff_answered(struct backoff *backoff, const struct answer *answer, uint64_t now) {
    note_positions(backoff, answer->positions);
    backoff->blamed_since_answer = false;
    if (answer->fault.kind) {
        backoff->status.restarts += backoff->good_answers > 0;
        backoff_wait(backoff, answer->fault.kind == FAULT_ABSENT ? TROUBLE_ABSENT : TROUBLE_BROKEN,
                     answer->fault.why, now);
        return;
    }
    set_trouble(backoff, TROUBLE_NONE, "");
    backoff->answering = count_answering(answer);
    backoff->partial = answer->partial;
    if (++backoff->good_answers % ANSWERS_TO_FORGIVE)
        return;
    backoff->backend = (struct delay){0};
    for (uint32_t at = 0; at < answer->positions; at++)
        if (!backoff->status.excluded[at]) {
            backoff->crashes[at] = 0;
            backoff->devices[at] = (struct delay){0};
        }
}

void backoff_failed(struct backoff *backoff, enum exclusion how, int32_t at, uint32_t positions,
                    int signal, uint64_t now) {
    backoff->status.restarts++;
    backoff->good_answers = 0;
    const char *where = at == AT_START ? "while starting" : "while reading";
    if (at >= 0 && (uint32_t)at < positions && positions <= MAX_DEVICES) {
        note_positions(backoff, positions);
        if (how == EXCLUDED_HUNG || backoff->crashes[at] + 1 >= CRASHES_TO_EXCLUDE) {
            bool first = !backoff->blamed_since_answer;
            backoff->blamed_since_answer = true;
            backoff->status.excluded[at] = (uint8_t)how;
            lengthen(backoff, &backoff->devices[at], DEVICE_LIMIT_NS, now);
            if (first)
                return;
            where = "on one device after another";
        } else
            backoff->crashes[at]++;
    }
    char why[WHY_SIZE], cause[32] = "";
    if (how == EXCLUDED_CRASHED && signal)
        text_format(cause, sizeof cause, " (signal %d)", signal);
    text_format(why, sizeof why,
                "the probe %s %s%s. Run accel-probe and look in the kernel log; the driver may "
                "need a reset or another version",
                how == EXCLUDED_HUNG ? "hung" : "crashed", where, cause);
    enum trouble crash = at == AT_START ? TROUBLE_BROKEN : TROUBLE_CRASHED;
    backoff_wait(backoff, how == EXCLUDED_HUNG ? TROUBLE_HUNG : crash, why, now);
}

bool backoff_may_start(const struct backoff *backoff, uint64_t now) {
    return is_due(backoff, &backoff->backend, now);
}

int32_t backoff_next_trial(struct backoff *backoff, bool devices_missing, uint64_t now) {
    if (backoff->status.trouble || !backoff->good_answers)
        return TRIAL_NONE;
    int32_t next = TRIAL_NONE;
    for (int32_t at = 0; at < (int32_t)backoff->status.positions; at++)
        if (backoff->status.excluded[at] && is_due(backoff, &backoff->devices[at], now) &&
            (next < 0 || backoff->devices[at].until_ns < backoff->devices[next].until_ns))
            next = at;
    if (!devices_missing && !backoff->partial)
        backoff->search = (struct delay){0};
    else if (!backoff->search.delay_ns)
        delay_search(backoff, now);
    else if (next < 0 && is_due(backoff, &backoff->search, now))
        next = TRIAL_SEARCH;
    return next;
}

bool backoff_trial_ended(struct backoff *backoff, int32_t trial, const struct answer *answer,
                         uint64_t now) {
    bool answered = answer && !answer->fault.kind;
    if (trial == TRIAL_SEARCH) {
        delay_search(backoff, now);
        return answered && count_answering(answer) + (backoff->partial && !answer->partial) >
                               backoff->answering;
    }
    if (!answered) {
        lengthen(backoff, &backoff->devices[trial], DEVICE_LIMIT_NS, now);
        return false;
    }
    backoff->status.excluded[trial] = NOT_EXCLUDED;
    backoff->good_answers = 1;
    /* The other devices have often recovered at the same time, so they are tried at once. */
    for (uint32_t at = 0; at < backoff->status.positions; at++)
        backoff->devices[at].until_ns = 0;
    return false;
}

void backoff_request(const struct backoff *backoff, int32_t trial, struct request *request) {
    request->positions = backoff->status.positions;
    for (int32_t at = 0; at < (int32_t)request->positions; at++)
        request->skip[at] = trial >= 0 ? at != trial : backoff->status.excluded[at] != NOT_EXCLUDED;
}
