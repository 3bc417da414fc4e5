/* Whose job an event has hit. */
#pragma once

#include "plugin/usage/usage.h"

/* What was known of an event before its read's processes and allocations were taken. */
struct suspects {
    struct event_owner by_process, by_allocation;
    size_t jobs; /* that the device was allocated to */
};

/* An event often ends its process, so this comes before usage_charge. It gives one for each event
 * of each read, in their order, for the caller to free. NULL without events, or without memory. */
struct suspects *blame_suspects(struct usage *usage, const struct backend_read *backend);
/* After usage_charge, for an event of the device at this place. */
struct event_owner blame_owner(struct usage *usage, const struct backend_read *backend, size_t at,
                               const struct event *event, const struct suspects *before);
