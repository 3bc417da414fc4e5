/* Real carbon-cache and influxd on loopback, in the scratch folder, and reading back from them and
 * from RRD files. Series are named as in daemon.h. */
#pragma once

#include "tests/support/daemon.h"

/* Starts both, and gives the collectd configuration that writes to them and to scratch("rrd"). */
char *stores_start(void);

/* The known values, oldest first: rows of one second, so rates for a derive. */
struct points rrd_points(const char *series);
struct points whisper_points(const char *series);
/* The first column of the first series of an InfluxQL query. */
struct points influx_points(const char *format, ...) PRINTF_LIKE(1);
/* The whole answer, as JSON. */
char *influx_query(const char *query);
