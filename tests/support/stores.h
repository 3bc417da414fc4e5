/* Real carbon-cache, influxd and prometheus on loopback, in the scratch folder, and reading back
 * from them and from RRD files. Series are named as in daemon.h. */
#pragma once

#include "tests/support/daemon.h"

/* Starts both, and gives the collectd configuration that writes to them and to scratch("rrd"). */
char *stores_start(void);
/* Gives its port. It follows the storage rules in scratch("carbon"), and writes to
 * scratch("whisper"). */
int carbon_start(void);
/* `listener` is a [[collectd]] block that names this port. */
pid_t influxd_start(const char *listener, int port);
/* It reads scratch("prometheus/prometheus.yml"), and keeps its data beside that. */
pid_t prometheus_start(const char *flags);

/* On loopback; the protocol is "tcp" or "udp". */
bool listens(const char *protocol, int port);
struct udp_queue {
    size_t waiting_bytes, dropped_packets;
};
struct udp_queue udp_queue(int port);

/* The known values, oldest first: rows of one second, so rates for a derive. */
struct points rrd_points(const char *series);
struct points whisper_points(const char *series);
/* The first column of the first series of an InfluxQL query. */
struct points influx_points(const char *format, ...) PRINTF_LIKE(1);
/* The whole answer, as JSON. */
char *influx_query(const char *query);
/* How many of the plugin's values InfluxDB holds. */
size_t influx_count(void);

/* The answer of /api/v1/PATH, as JSON. `parameters` has a NAME=VALUE on each line. */
char *prometheus_ask(const char *path, const char *parameters);
/* Adds to its data what the rules of a file give between two times, and starts it again. A rule
 * sees what was there before the call, and not what earlier rules of the file give. */
pid_t prometheus_backfill(pid_t pid, const char *rules, long from_s, long to_s, const char *flags);
/* The answer to a GET on loopback, with parameters as above. */
char *http_get(int port, const char *path, const char *parameters);

/* With every `old` in the text replaced. */
char *replaced(const char *text, const char *old, const char *with);
