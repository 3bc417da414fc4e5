/* What the operator is told of states, events and episodes, at a rate that cannot flood. */
#pragma once

#include "plugin/schema/condition.h"

/* What has been told of one device or backend. */
struct alert_state {
    enum state state;
    struct told_condition {
        bool holds;
        uint32_t code;
    } conditions[CONDITION_COUNT];
    /* For each type of event, the rate limit and what it has held back. */
    struct alert_limit {
        uint64_t spent_ns, held_count;
        uint32_t held_code; /* these three are of the gravest */
        enum severity held_severity;
        char held_text[REASON_SIZE];
    } limits[EVENT_TYPES];
    uint64_t logged_ns; /* of the last read that had events, and how many of them it logged */
    unsigned logged[SEVERITIES];
};

/* Tells of a state that differs from the one last told. What the rate limit holds back is told by
 * a later call, if it still holds then. */
void alert_of_state(struct alert_state *told, const char *plugin, const char *name,
                    enum state state, const char *reason, uint64_t now);
/* The same for a condition that has episodes. The code and the text are those of one that holds. */
void alert_of_condition(struct alert_state *told, const char *name, enum condition_id id,
                        bool holds, uint32_t code, const char *text, uint64_t now);
/* Logs an event, and unless it is of the backlog or the limit forbids, sends a
 * notification. */
void alert_of_event(struct alert_state *told, const char *plugin, const char *name,
                    const struct event *event, const struct event_owner *owner, uint64_t now);
/* Sends one notification for all that the limit has held back of a type, once it allows. */
void alert_of_held(struct alert_state *told, const char *plugin, const char *name, uint64_t now);
