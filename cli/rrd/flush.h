/* Asks collectd's unixsock or rrdcached to write what it has cached. */
#pragma once

#include "cli/rrd/series.h"

/* Only the plugin's files of these hosts that lag, and whose FOLDER/SERIES matches the extended
 * glob `only`. `ended_too` includes series that collectd no longer receives, for each of which it
 * may log a line. Warns if it cannot. */
void flush_hosts(const char *socket_path, const struct folder *root, struct names hosts,
                 const char *only, bool ended_too);
