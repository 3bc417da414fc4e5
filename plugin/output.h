/* All that the plugin asks of collectd. host.c is the real thing; unit tests bring their own. */
#pragma once

#include "plugin/schema/base.h"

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

/* The plugin's name and the type must be constants. Hold the plugin's lock from here to
 * output_flush.
 */
void output_gauge(const struct source *source, const char *type, const char *instance,
                  double value);
void output_derive(const struct source *source, const char *type, const char *instance,
                   uint64_t total);

void output_flush(void);

/* Levels are syslog's. */
void output_log(int level, const char *format, ...) PRINTF_LIKE(2);
/* LOG_ERR is a failure, LOG_WARNING a warning, anything milder okay. Runs the site's handlers,
 * which may be slow, so hold no lock. */
void output_notify(int level, const char *plugin, const char *instance, const char *message);
