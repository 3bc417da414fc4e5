/* How long each condition has lasted on a device, and its episodes. */
#pragma once

#include "plugin/health/rules.h"

/* It is kept in the state file, for the rest of the boot. */
struct condition_timer {
    uint64_t lasted_ns;
    uint64_t seen_ns; /* when it was last judged; 0 while it does not run */
};

struct episode {
    bool judged, holds;    /* in the latest read */
    uint64_t from_s, to_s; /* Unix times; both are 0 without an episode */
    struct observation worst;
    struct event_owner owner;
    bool shared; /* it has had several owners, and so names none */
};

struct condition_history {
    struct condition_timer timers[CONDITION_COUNT];
    struct episode episodes[CONDITION_COUNT];
    struct widest_link widest;
    struct part_timer {
        char name[PART_SIZE];
        struct condition_timer idle;
    } parts[MAX_PARTS];
};

/* Sets the conditions' series in the device's checked values, and the read's `idle_since_s`. */
void conditions_judge(struct condition_history *history, const struct backend_read *backend,
                      struct device_read *read);
/* The part's own, or else a fresh one in place of the timer that has been unused for longest. */
struct condition_timer *conditions_part_timer(struct condition_history *history, const char *part);
/* After each read, with whoever has the device then. */
void episode_note_owner(struct episode *episode, const struct event_owner *owner);
