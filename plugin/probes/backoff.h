/* Who is to blame when a probe fails, which devices are kept from the main probe, and when to try
 * again. It starts no process and reads no clock. */
#pragma once

#include "plugin/schema/record.h"
#include "plugin/status.h"

struct delay {
    uint64_t delay_ns, until_ns;
};

/* A device that stalls or crashes the main probe is isolated: it is read by a side probe of its
 * own, so that it costs the others nothing. */
struct isolation {
    struct delay delay; /* before its next side probe */
    bool isolated;
    uint8_t crashes, times; /* how often it has crashed the main probe, and been isolated */
    uint16_t quick_answers; /* of its side probe, in a row */
};

struct backoff {
    uint64_t interval_ns;
    struct backend_status status;
    struct delay backend, search;
    uint64_t absent_since_ns; /* while the trouble is TROUBLE_ABSENT */
    struct isolation devices[MAX_DEVICES];
    uint64_t usual_ns; /* what most devices take to read; 0 if unknown */
    unsigned stalls;   /* since the main probe last answered */
    unsigned good_answers;
    bool has_crashed; /* outside any one device, and has not been forgiven */
    size_t answering; /* devices, in the last answer */
    bool partial;     /* as that answer said */
};

/* What a probe is for: the position of an isolated device, or one of these. A search looks for
 * missing devices or a late driver, which a library may only see when started afresh. */
enum { FOR_MAIN = -1, FOR_SEARCH = -2 };

/* `took_ns` is 0 for a probe's first answer, which its start has slowed. */
void backoff_answered(struct backoff *backoff, const struct answer *answer, uint64_t took_ns,
                      uint64_t now);
/* The main probe hung or crashed at a position, AT_START or AT_LIST. */
void backoff_failed(struct backoff *backoff, enum exclusion how, int32_t at, uint32_t positions,
                    int signal, uint64_t now);
void backoff_wait(struct backoff *backoff, enum trouble trouble, const char *why, uint64_t now);
/* Forgets every exclusion and delay. */
void backoff_reset(struct backoff *backoff, enum trouble trouble, const char *why);
bool backoff_may_start(const struct backoff *backoff, uint64_t now);
/* Whether it has been absent for so long that a further probe needs a sign of a device. */
bool backoff_needs_sign(const struct backoff *backoff, uint64_t now);
/* There was none, so it waits as after a probe that found nothing. */
void backoff_found_no_sign(struct backoff *backoff, uint64_t now);

/* How long the main probe may stay at one device before the others go on without it. */
uint64_t backoff_patience_ns(const struct backoff *backoff);
/* The main probe has used up that time. */
void backoff_stalled(struct backoff *backoff, uint32_t at, uint32_t positions);
/* A probe that cannot be killed is stuck at this device. */
void backoff_stuck(struct backoff *backoff, uint32_t at, uint32_t positions);

/* Whether a side probe for this position, or FOR_SEARCH, should start now. */
bool backoff_side_is_due(struct backoff *backoff, int32_t purpose, bool devices_missing,
                         uint64_t now);
/* True if the device goes back to the main probe. */
bool backoff_side_answered(struct backoff *backoff, uint32_t at, uint64_t took_ns);
void backoff_side_failed(struct backoff *backoff, enum exclusion how, uint32_t at, uint64_t now);
/* `answer` is NULL if the search hung or crashed. True if the main probe should be replaced. */
bool backoff_search_ended(struct backoff *backoff, const struct answer *answer, uint64_t now);

/* Which positions a probe of this purpose is to read. */
void backoff_request(const struct backoff *backoff, int32_t purpose, struct request *request);
