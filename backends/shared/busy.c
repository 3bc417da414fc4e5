#include "backends/shared/busy.h"

#include <math.h>

/* The counter and the clock are not read at the same moment. */
#define MOST_PERCENT 110

double busy_percent(struct busy_mark *mark, struct busy_mark now, double ns_per_count) {
    struct busy_mark before = *mark;
    *mark = now;
    if (!before.time_ns || now.time_ns <= before.time_ns)
        return NAN;
    double busy_ns = (double)(now.count - before.count) * ns_per_count;
    double percent = 100 * busy_ns / (double)(now.time_ns - before.time_ns);
    if (percent > MOST_PERCENT)
        return NAN;
    return percent > 100 ? 100 : percent;
}
