#include "plugin/health/events.h"

#include "plugin/health/errors.h"
#include "plugin/health/xid.h"

/* The kernel logs an event at once, but a stalled driver may tell its library much later. A new
 * event is not lost by this, since the kernel logs that one too. */
#define LIBRARY_LAGS_NS (200 * SECOND_NS)

static uint64_t distance(uint64_t a, uint64_t b) {
    return max_u64(a, b) - min_u64(a, b);
}

/* NVIDIA's driver follows its Xid for a GPU that has left the bus with a line that says so. */
static bool is_alike(const struct past_event *known, const struct past_event *next) {
    if (next->type == EVENT_ERROR && next->code == ERROR_OFF_THE_BUS && known->type == EVENT_XID)
        return known->code == XID_OFF_THE_BUS;
    return known->type == next->type && known->code == next->code;
}

/* An event from a source that gives no time is dated by the read that found it, up to an interval
 * late. */
static bool is_same(const struct past_event *a, const struct past_event *b, uint64_t interval_ns) {
    if (!a->time_ns || !is_alike(a, b))
        return false;
    if (a->kernel_us && b->kernel_us)
        return distance(a->kernel_us, b->kernel_us) <= SAME_EVENT_NS / 1000;
    if (a->kernel_us)
        interval_ns += LIBRARY_LAGS_NS;
    return distance(a->time_ns, b->time_ns) <= max_u64(SAME_EVENT_NS, interval_ns * 3 / 2);
}

void events_remember(struct event_history *history, struct past_event event) {
    size_t oldest = 0;
    for (size_t i = 0; i < COUNT_OF(history->recent); i++)
        if (history->recent[i].time_ns < history->recent[oldest].time_ns)
            oldest = i;
    history->recent[oldest] = event;
}

bool events_admit(struct event_history *history, const struct event *event, uint64_t interval_ns) {
    struct past_event now = {event->time_ns, event->kernel_us, event->type, event->code};
    for (size_t i = 0; i < COUNT_OF(history->recent); i++) {
        struct past_event *known = &history->recent[i];
        if (!is_same(known, &now, event->standing ? now.time_ns : interval_ns))
            continue;
        if (!known->kernel_us && now.kernel_us) { /* the better time, to hold the next against */
            known->time_ns = now.time_ns;
            known->kernel_us = now.kernel_us;
        }
        return false;
    }
    events_remember(history, now);
    return true;
}

const struct past_event *events_latest(const struct event_history *history, enum event_type type,
                                       uint64_t since_ns) {
    const struct past_event *latest = NULL;
    for (size_t i = 0; i < COUNT_OF(history->recent); i++) {
        const struct past_event *event = &history->recent[i];
        if (event->type == type && event->time_ns > since_ns &&
            (!latest || event->time_ns >= latest->time_ns))
            latest = event;
    }
    return latest;
}
