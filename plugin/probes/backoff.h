/* Who is to blame when a probe fails, and when to try again. It starts no process and reads no
 * clock. */
#pragma once

#include "plugin/schema/record.h"

enum trouble {
    TROUBLE_NONE,
    TROUBLE_ABSENT,   /* no library, or no device */
    TROUBLE_BROKEN,   /* the library will not start */
    TROUBLE_CRASHED,  /* it started, then crashed */
    TROUBLE_HUNG,     /* and no one device is to blame */
    TROUBLE_NO_PROBE, /* accel-probe itself is missing, or of another version */
    TROUBLE_PAUSED,
    TROUBLE_COUNT
};

enum exclusion { NOT_EXCLUDED, EXCLUDED_HUNG, EXCLUDED_CRASHED };

/* What the probes have shown of a backend. */
struct backend_status {
    enum trouble trouble;
    char why[WHY_SIZE];
    uint32_t positions;
    uint8_t excluded[MAX_DEVICES]; /* an enum exclusion for each position */
    uint64_t restarts;             /* since collectd started; recycles included */
    uint64_t recycles;
    unsigned unkillable;
};

struct delay {
    uint64_t delay_ns, until_ns;
};

struct backoff {
    uint64_t interval_ns;
    struct backend_status status;
    struct delay backend, search, devices[MAX_DEVICES];
    uint8_t crashes[MAX_DEVICES];
    bool blamed_since_answer;
    unsigned good_answers;
    size_t answering; /* devices, in the last answer */
    bool partial;     /* as that answer said */
};

/* What a trial, a probe beside the main one, is for: a position that is excluded, or one of
 * these. A search looks for missing devices or a late driver, which a library may only see when
 * started afresh. */
enum { TRIAL_NONE = -1, TRIAL_SEARCH = -2 };

void backoff_answered(struct backoff *backoff, const struct answer *answer, uint64_t now);
/* The main probe hung or crashed at a position, AT_START or AT_LIST. */
void backoff_failed(struct backoff *backoff, enum exclusion how, int32_t at, uint32_t positions,
                    int signal, uint64_t now);
void backoff_wait(struct backoff *backoff, enum trouble trouble, const char *why, uint64_t now);
/* Forgets every exclusion and delay. */
void backoff_reset(struct backoff *backoff, enum trouble trouble, const char *why);

bool backoff_may_start(const struct backoff *backoff, uint64_t now);
int32_t backoff_next_trial(struct backoff *backoff, bool devices_missing, uint64_t now);
/* `answer` is NULL if the trial hung or crashed. True if the main probe should be replaced. */
bool backoff_trial_ended(struct backoff *backoff, int32_t trial, const struct answer *answer,
                         uint64_t now);
/* What to ask of the main probe (TRIAL_NONE) or of a trial. */
void backoff_request(const struct backoff *backoff, int32_t trial, struct request *request);
