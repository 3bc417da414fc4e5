/* The times of a lead-in: the values that go before a total which is sent again after a silence.
 *
 * RRD voids a row that has a gap, with all that was used in it. So the total first repeats where it
 * stood, for the time that such rows may reach back. collectd's write threads can swap values that
 * are dispatched together, so these go one a tick, and end before the total's next value is due. */
#pragma once

#include "plugin/schema/base.h"

#define LEAD_IN_TICK_NS (10 * MILLISECOND_NS)

/* Times are Unix times. */
struct lead_in {
    uint64_t after_ns; /* of the last value that was sent, or the earliest that matters */
    uint64_t last_ns;  /* one interval before the total's next value; 0 for no lead-in */
    uint64_t interval_ns;
    bool begun;
};

/* Gives the time of the value for this tick. After `last_ns` there is no other. */
uint64_t lead_in_next_ns(struct lead_in *lead_in, uint64_t now_ns);
