/* A load from a counter of busy time. */
#pragma once

#include "plugin/schema/base.h"

/* A reading of such a counter. Start it as {0}. */
struct busy_mark {
    uint64_t count, time_ns;
};

/* The percentage of the time since `mark` that was busy; `mark` then becomes `now`. NaN at first,
 * and if the counter started again or gained more than the time allows. It may wrap at 64 bits. */
double busy_percent(struct busy_mark *mark, struct busy_mark now, double ns_per_count);
