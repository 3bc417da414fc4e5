/* All that the plugin asks of collectd. Unit tests replace output.c. */
#pragma once

#include "plugin/schema/event.h"

#include <syslog.h>

/* Whose values these are, and when they were read. Times are Unix times. */
struct source {
    const char *plugin, *instance;
    uint64_t time_ns, interval_ns;
};

/* How soon a series may have its next value: RRD refuses two within one second. */
static inline uint64_t least_step_ns(uint64_t interval_ns) {
    return min_u64(interval_ns / 2, SECOND_NS);
}

/* RRD rounds a time to the second, and refuses a second value for that one. So a value that is on
 * time after a late one is dated forward, by less than a second. */
static inline uint64_t stamp_after(uint64_t last_ns, uint64_t unix_ns, uint64_t interval_ns) {
    uint64_t next_ns = (last_ns + SECOND_NS / 2) / SECOND_NS * SECOND_NS + SECOND_NS / 2;
    return interval_ns >= SECOND_NS && next_ns - unix_ns < SECOND_NS ? next_ns : unix_ns;
}

/* The plugin's name and the type must be constants. Hold the plugin's lock from here to
 * output_take.
 */
void output_gauge(const struct source *source, const char *type, const char *instance,
                  double value);
void output_derive(const struct source *source, const char *type, const char *instance,
                   uint64_t total);

/* The same for a total that has not been sent for long, with a lead-in from `after_ns` on. */
void output_derive_again(const struct source *source, const char *type, const char *instance,
                         uint64_t total, uint64_t after_ns);

/* A total that is stored as a gauge. */
void output_sum(const struct source *source, const char *type, const char *instance, double sum);

struct values_held {
    size_t count;
    struct held_value *at;
};

/* Gives what has been put out since the last call, to be sent or freed. */
void output_take(struct values_held *gauges, struct values_held *totals);
/* Also frees them. */
void output_send(struct values_held *values);

/* Between these two calls a thread delivers the log lines and notifications, so that no read waits
 * for a blocked log or a slow handler. Stopping gives up on what cannot be delivered at once. */
void output_start(void);
void output_stop(void);

/* Levels are syslog's. */
void output_log(int level, const char *format, ...) PRINTF_LIKE(2);
/* LOG_ERR is a failure, LOG_WARNING a warning, anything milder okay. */
void output_notify(int level, const char *plugin, const char *instance, enum event_type type,
                   uint32_t code, const char *text);
