/* What the operator is told: log lines that come once, and notifications that cannot flood. */
#pragma once

#include "plugin/schema/event.h"

/* A cause that is logged when it appears or changes, and once more when it clears. */
struct complaint {
    uint32_t said; /* a hash of the text; 0 while all is well */
};

/* An empty `problem` clears the complaint, with `relief`. Both follow "WHO: ". */
void complain(struct complaint *complaint, int level, const char *who, const char *problem,
              const char *relief);

/* Texts that have been logged, so that a probe's successors do not repeat them. */
struct notices {
    size_t count;
    uint32_t said[1024];
};

/* Logs each line that is new, destroying `lines`. */
void notices_log(struct notices *notices, const char *who, char *lines);

/* What has been told of one device or backend. */
struct alert_state {
    enum state state;
    /* For each type of event, the rate limit and what it has held back. */
    struct alert_limit {
        uint64_t spent_ns, held_count;
        uint32_t held_code; /* these three are of the gravest */
        enum severity held_severity;
        char held_text[REASON_SIZE];
    } limits[EVENT_TYPES];
    struct complaint counters;
};

/* Tells of a state that differs from the one last told. What the rate limit holds back is told by
 * a later call, if it still holds then. */
void alert_of_state(struct alert_state *told, const char *plugin, const char *name,
                    enum state state, const char *reason, uint64_t now);
/* Logs a device's event, and unless it is of the backlog or the limit forbids, sends a
 * notification. */
void alert_of_event(struct alert_state *told, const char *name, const struct event *event,
                    const struct event_owner *owner, uint64_t now);
/* Sends one notification for all that the limit has held back of a type, once it allows. */
void alert_of_held(struct alert_state *told, const char *name, uint64_t now);
