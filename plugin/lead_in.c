#include "plugin/lead_in.h"

/* RRD's default heartbeat is two intervals. Whole seconds keep a rounding from passing it. */
uint64_t lead_in_next_ns(struct lead_in *lead_in, uint64_t now_ns) {
    uint64_t until_ns = lead_in->last_ns + lead_in->interval_ns / 4 * 3;
    uint64_t ticks_left = (until_ns - min_u64(now_ns, until_ns)) / LEAD_IN_TICK_NS;
    uint64_t spacing_s = max_u64(2 * lead_in->interval_ns / SECOND_NS, 1);
    uint64_t latest_s = (lead_in->last_ns - lead_in->interval_ns) / SECOND_NS;
    uint64_t earliest_s = (lead_in->after_ns + SECOND_NS / 2) / SECOND_NS + 1;
    if (!ticks_left || earliest_s > latest_s)
        return lead_in->after_ns = lead_in->last_ns;
    /* It starts with time to spare, since a late tick leaves a hole. */
    uint64_t most = lead_in->begun ? ticks_left - 1 : ticks_left / 3 * 2;
    uint64_t before_latest = min_u64((latest_s - earliest_s) / spacing_s, most);
    lead_in->begun = true;
    return lead_in->after_ns = (latest_s - before_latest * spacing_s) * SECOND_NS;
}
