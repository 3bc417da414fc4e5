#include "plugin/health.h"

/* An event waits so long for a device with its address to be identified. */
#define PENDING_NS (300 * SECOND_NS)
/* A peer's links come back a moment after the peer does. */
#define READS_TO_RETRAIN 2

void health_report(struct cycle *cycle, struct device *device, const struct event *event) {
    if (!device->id.selected || !events_admit(&device->events, event, cycle->interval_ns))
        return;
    uint64_t age_ns = cycle->now_ns - min_u64(event->time_ns, cycle->now_ns);
    struct event_owner owner =
        usage_note_event(&cycle->reader->saved->usage, cycle->registry, device, event,
                         (cycle->unix_ns - min_u64(age_ns, cycle->unix_ns)) / SECOND_NS);
    values_count_event(&device->history, event);
    alert_of_event(&device->alerts, device->id.name, event, &owner, cycle->now_ns);
    cycle->reader->options.refresh = true;
}

/* After a reboot the addresses may be other cards', until the driver has said. */
static bool addresses_hold(const struct cycle *cycle) {
    return cycle->registry->settled || cycle->reader->saved->same_boot;
}

void health_take_events(struct cycle *cycle) {
    struct events *pending = &cycle->registry->pending;
    size_t kept = 0;
    for (size_t i = 0; i < pending->count; i++) {
        struct event *event = &pending->at[i];
        struct device *device = registry_find_address(cycle->registry, event->key);
        bool all_identified = cycle->answer && cycle->answer->count == cycle->answer->positions;
        bool overdue = cycle->registry->settled && cycle->now_ns > event->time_ns + PENDING_NS;
        if (event->type == EVENT_XID)
            xid_grade(event);
        if (device && addresses_hold(cycle))
            health_report(cycle, device, event);
        else if (all_identified || overdue)
            output_log(event->backlog ? LOG_INFO : LOG_WARNING,
                       "%s, which is no device that %s has identified, had %s %u %s", event->key,
                       vendors[cycle->registry->vendor].name, event_type_names[event->type],
                       event->code, event->text);
        else
            pending->at[kept++] = *event;
    }
    pending->count = kept;
}

static void follow_kernel_log(struct cycle *cycle, struct device *device) {
    if (cycle->reader->kernel_log_error)
        return;
    if (kernel_text_counts(cycle->registry->vendor, EVENT_XID))
        values_expect_events(&device->history, EVENT_XID);
    if (kernel_text_counts(cycle->registry->vendor, EVENT_RESET))
        values_expect_events(&device->history, EVENT_RESET);
}

/* A pause is for resets and changes of layout, so it starts everything afresh. */
static void judge_reset(const struct cycle *cycle, struct device_read *read) {
    struct device *device = read->device;
    events_note_reset(&device->events, values_restarted_ns(&device->history));
    if (cycle->status->trouble == TROUBLE_PAUSED || cycle->reader->was_paused) {
        events_note_reset(&device->events, UINT64_MAX);
        links_forget(&device->links);
    }
    char reason[REASON_SIZE];
    if (!events_await_reset(&device->events, reason))
        return;
    if (read->state < STATE_CRITICAL || read->state == STATE_UNKNOWN) {
        read->state = STATE_CRITICAL;
        text_copy(read->reason, sizeof read->reason, reason);
    }
}

static void judge_links(struct cycle *cycle, struct device_read *read) {
    if (!read->sample || read->state == STATE_LOST || read->sample->state == STATE_ASLEEP)
        return;
    const struct links *links = &read->sample->links;
    uint64_t own = cycle->reader->peer_missing_reads ? links->switched : UINT64_MAX;
    uint64_t newly_down = links_update(&read->device->links, links) & own;
    uint64_t down = links->down & read->device->links.down & own;
    if (!down)
        return;
    struct event event = {.type = EVENT_LINK,
                          .code = (uint32_t)__builtin_ctzll(newly_down ? newly_down : down),
                          .severity = SEVERITY_WARNING,
                          .time_ns = cycle->now_ns};
    int count = __builtin_popcountll(down);
    if (count == 1)
        text_format(event.text, REASON_SIZE, "link %u is down", event.code);
    else
        text_format(event.text, REASON_SIZE, "link %u and %d more are down", event.code, count - 1);
    if (newly_down)
        health_report(cycle, read->device, &event);
    if (read->state == STATE_OK) {
        read->state = STATE_WARNING;
        text_copy(read->reason, sizeof read->reason, event.text);
    }
}

void health_judge(struct cycle *cycle) {
    struct reader *reader = cycle->reader;
    bool peer_missing = false;
    for (size_t i = 0; i < cycle->registry->count; i++) {
        follow_kernel_log(cycle, cycle->reads[i].device);
        judge_reset(cycle, &cycle->reads[i]);
        peer_missing |= cycle->answer && cycle->reads[i].state >= STATE_CRITICAL;
    }
    if (peer_missing)
        reader->peer_missing_reads = READS_TO_RETRAIN + 1;
    else if (reader->peer_missing_reads && cycle->answer) {
        reader->peer_missing_reads--;
        reader->options.refresh = true;
    }
    for (size_t i = 0; i < cycle->registry->count; i++)
        judge_links(cycle, &cycle->reads[i]);
    reader->was_paused = cycle->status->trouble == TROUBLE_PAUSED;
}
