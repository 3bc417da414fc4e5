#include "plugin/probes/backoff.h"

#include <string.h>

#define BACKEND_LIMIT_NS (60 * SECOND_NS)
#define DEVICE_LIMIT_NS (600 * SECOND_NS)
#define CRASHES_TO_SET_ASIDE 2
/* Delays start over only after this many, or a probe that fails now and then would never slow. */
#define ANSWERS_TO_FORGIVE 10

static void delay(const struct policy *policy, struct backoff *backoff, uint64_t limit_ns,
                  uint64_t now) {
    uint64_t doubled = 2 * max_u64(backoff->delay_ns, policy->interval_ns);
    backoff->delay_ns = min_u64(doubled, limit_ns);
    backoff->until_ns = now + backoff->delay_ns;
}

/* Probes start only at a read, so the last read before the time is up takes the turn. */
static bool is_due(const struct policy *policy, const struct backoff *backoff, uint64_t now) {
    return now + policy->interval_ns * 9 / 10 >= backoff->until_ns;
}

static void set_trouble(struct policy *policy, enum trouble trouble, const char *why) {
    policy->standing.trouble = trouble;
    text_copy(policy->standing.why, WHY_SIZE, why);
}

/* The first answer may come one read late, and must still be within the minute. */
static uint64_t backend_limit_ns(const struct policy *policy) {
    return BACKEND_LIMIT_NS - min_u64(policy->interval_ns, BACKEND_LIMIT_NS);
}

static void delay_search(struct policy *policy, uint64_t now) {
    delay(policy, &policy->search, policy->partial ? backend_limit_ns(policy) : DEVICE_LIMIT_NS,
          now);
}

void policy_back_off(struct policy *policy, enum trouble trouble, const char *why, uint64_t now) {
    set_trouble(policy, trouble, why);
    delay(policy, &policy->backend, backend_limit_ns(policy), now);
    policy->good_answers = 0;
}

void policy_reset(struct policy *policy, enum trouble trouble, const char *why) {
    *policy = (struct policy){.interval_ns = policy->interval_ns,
                              .standing.restarts = policy->standing.restarts,
                              .standing.recycles = policy->standing.recycles};
    set_trouble(policy, trouble, why);
}

/* When the driver's list changes, positions mean other devices. */
static void note_positions(struct policy *policy, uint32_t positions) {
    if (positions == policy->standing.positions)
        return;
    policy->standing.positions = positions;
    memset(policy->standing.aside, ASIDE_NOT, sizeof policy->standing.aside);
    memset(policy->crashes, 0, sizeof policy->crashes);
    memset(policy->devices, 0, sizeof policy->devices);
}

static size_t count_answering(const struct answer *answer) {
    size_t answering = 0;
    for (size_t i = 0; i < answer->count; i++)
        answering += answer->samples[i].state != STATE_LOST;
    return answering;
}

void policy_answered(struct policy *policy, const struct answer *answer, uint64_t now) {
    note_positions(policy, answer->positions);
    policy->blamed_since_answer = false;
    if (answer->fault.kind) {
        policy->standing.restarts += policy->good_answers > 0;
        policy_back_off(policy,
                        answer->fault.kind == FAULT_ABSENT ? TROUBLE_ABSENT : TROUBLE_BROKEN,
                        answer->fault.why, now);
        return;
    }
    set_trouble(policy, TROUBLE_NONE, "");
    policy->answering = count_answering(answer);
    policy->partial = answer->partial;
    if (++policy->good_answers % ANSWERS_TO_FORGIVE)
        return;
    policy->backend = (struct backoff){0};
    for (uint32_t at = 0; at < answer->positions; at++)
        if (!policy->standing.aside[at]) {
            policy->crashes[at] = 0;
            policy->devices[at] = (struct backoff){0};
        }
}

void policy_failed(struct policy *policy, enum aside how, int32_t at, uint32_t positions,
                   int signal, uint64_t now) {
    policy->standing.restarts++;
    policy->good_answers = 0;
    const char *where = at == AT_START ? "while starting" : "while reading";
    if (at >= 0 && (uint32_t)at < positions && positions <= MAX_DEVICES) {
        note_positions(policy, positions);
        if (how == ASIDE_HUNG || policy->crashes[at] + 1 >= CRASHES_TO_SET_ASIDE) {
            bool first = !policy->blamed_since_answer;
            policy->blamed_since_answer = true;
            policy->standing.aside[at] = (uint8_t)how;
            delay(policy, &policy->devices[at], DEVICE_LIMIT_NS, now);
            if (first)
                return;
            where = "on one device after another";
        } else
            policy->crashes[at]++;
    }
    char why[WHY_SIZE], cause[32] = "";
    if (how == ASIDE_CRASHED && signal)
        text_format(cause, sizeof cause, " (signal %d)", signal);
    text_format(why, sizeof why,
                "the probe %s %s%s. Run accel-probe and look in the kernel log; the driver may "
                "need a reset or another version",
                how == ASIDE_HUNG ? "hung" : "crashed", where, cause);
    enum trouble crash = at == AT_START ? TROUBLE_BROKEN : TROUBLE_CRASHED;
    policy_back_off(policy, how == ASIDE_HUNG ? TROUBLE_HUNG : crash, why, now);
}

bool policy_may_start(const struct policy *policy, uint64_t now) {
    return is_due(policy, &policy->backend, now);
}

int32_t policy_next_trial(struct policy *policy, bool devices_missing, uint64_t now) {
    if (policy->standing.trouble || !policy->good_answers)
        return TRIAL_NONE;
    int32_t next = TRIAL_NONE;
    for (int32_t at = 0; at < (int32_t)policy->standing.positions; at++)
        if (policy->standing.aside[at] && is_due(policy, &policy->devices[at], now) &&
            (next < 0 || policy->devices[at].until_ns < policy->devices[next].until_ns))
            next = at;
    if (!devices_missing && !policy->partial)
        policy->search = (struct backoff){0};
    else if (!policy->search.delay_ns)
        delay_search(policy, now);
    else if (next < 0 && is_due(policy, &policy->search, now))
        next = TRIAL_SEARCH;
    return next;
}

bool policy_trial_ended(struct policy *policy, int32_t trial, const struct answer *answer,
                        uint64_t now) {
    bool answered = answer && !answer->fault.kind;
    if (trial == TRIAL_SEARCH) {
        delay_search(policy, now);
        return answered &&
               count_answering(answer) + (policy->partial && !answer->partial) > policy->answering;
    }
    if (!answered) {
        delay(policy, &policy->devices[trial], DEVICE_LIMIT_NS, now);
        return false;
    }
    policy->standing.aside[trial] = ASIDE_NOT;
    policy->good_answers = 1;
    /* What cured this device has often cured the others. */
    for (uint32_t at = 0; at < policy->standing.positions; at++)
        policy->devices[at].until_ns = 0;
    return false;
}

void policy_request(const struct policy *policy, int32_t trial, struct request *request) {
    request->positions = policy->standing.positions;
    for (int32_t at = 0; at < (int32_t)request->positions; at++)
        request->skip[at] = trial >= 0 ? at != trial : policy->standing.aside[at] != ASIDE_NOT;
}
