/* All that judges devices and backends, as the steps of a read in their order. */
#pragma once

#include "plugin/health/history.h"

struct health {
    struct journal *journal;
    struct backend_health backends[VENDOR_COUNT];
};

/* Drops the devices that are gone, and adds the new ones. False without memory. */
bool health_follow(struct health *health, const struct registry *registry);

/* Gives each device its state and its new events. */
void health_judge_states(struct judgement *judgement);
/* Once the values are checked: sets the series that health works out, and adds the events that the
 * values show. */
void health_judge_values(struct judgement *judgement);
/* Logs, notifies and journals an event of the device at this place. */
void health_tell_event(struct judgement *judgement, size_t at, const struct event *event,
                       const struct event_owner *owner);
/* Once its usage is charged: the same for its state and its conditions. `owner` has all of its
 * processes, or else is empty. */
void health_tell_device(struct judgement *judgement, size_t at, const struct event_owner *owner);
/* The same for the backend's events and its state, which it gives. */
enum state health_tell_backend(struct judgement *judgement);

/* Gives now.log a line for each device that has none yet, so that none seems to be missing while
 * its backend starts. */
void health_await_devices(struct health *health, const struct registry *registry,
                          uint64_t interval_ns, uint64_t unix_ns);
/* As journal_print, for all devices and backends. */
void health_print_open(const struct health *health, bool for_now, struct buffer *out);
/* Closes every record, as when collectd stops. */
void health_close_records(struct health *health);
void health_free(struct health *health);
