/* The receiving programs, set up by the files in conf/, in which only addresses, ports and folders
 * are replaced. */
#pragma once

#include "tests/support/stores.h"

struct receiver {
    const char *sender; /* the collectd configuration that sends to it */
    int port;
    pid_t pid; /* not for carbon */
};

struct receiver receiver_graphite(void);
struct receiver receiver_influxdb(void);
/* Here the port is the node's, and nothing is started. The scrape block and both rule files are in
 * scratch("prometheus"), for prometheus_start(), with `interval` in place of their 10 s. */
struct receiver receiver_prometheus(const char *interval);
/* It writes to scratch("rrd") and scratch("central.log"), and listens on scratch("central.sock").
 */
struct receiver receiver_central(void);
/* The lines of its log that tell of a mistake or of a value not written. */
char *central_complaints(void);

/* Starts a collectd that loads only `plugins`. Its files are in scratch(name), and its log is
 * scratch("NAME.log"). */
pid_t collectd_start(const char *name, const char *plugins);
/* Opens a socket of collectd's unixsock plugin, once it is there. */
int collectd_connect(const char *path);
/* Fails unless the one-line answer tells of success. */
void collectd_command(int socket, const char *format, ...) PRINTF_LIKE(2);

/* graphite-web, on carbon's files. Gives its port, on which it will listen shortly. */
int graphite_web_start(void);
