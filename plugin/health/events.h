/* Which events of a device are new. */
#pragma once

#include "plugin/schema/event.h"

/* The same code on one device within this time is one event. */
#define SAME_EVENT_NS (5 * SECOND_NS)

struct past_event {
    uint64_t time_ns, kernel_us; /* as in an event; time_ns is 0 in an unused place */
    enum event_type type;
    uint32_t code;
};

/* All of it is kept in the state file, for the rest of the boot. */
struct event_history {
    struct past_event recent[16];
};

/* Remembers the event. False if it is one that is known already, from any source. */
bool events_admit(struct event_history *history, const struct event *event, uint64_t interval_ns);
/* Puts it in place of the oldest. */
void events_remember(struct event_history *history, struct past_event event);
/* The latest event of that type since this time, or NULL. */
const struct past_event *events_latest(const struct event_history *history, enum event_type type,
                                       uint64_t since_ns);
