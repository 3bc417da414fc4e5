/* The series in collectd's folders: DIR/HOST/PLUGIN-INSTANCE/SERIES.rrd. */
#pragma once

#include "cli/folder.h"
#include "cli/period.h"
#include "cli/rrd/file.h"
#include "plugin/schema/name.h"
#include "plugin/schema/series.h"

/* How far apart a write cache may leave the files of one host. */
#define CACHE_SPREAD_S 300
/* How long CacheTimeout 120 with RandomTimeout 30 holds values back. No file says whether there is
 * a cache, so one that is only this late is current. */
#define USUAL_CACHE_S 150

/* Opens `prefix` + `series` + ".rrd". Warns of a bad file. */
bool folder_rrd(const struct folder *folder, const char *prefix, const char *series,
                struct rrd *rrd);

/* Whether `entry`, a folder's name after "accel", belongs to this plugin name. */
bool is_of(const char *entry, const char *plugin);

/* From the first known state of a host's devices and backends to the last one written. Without any,
 * it begins at FAR_FUTURE and ends at 0. */
struct period host_folder_life(const struct folder *root, const char *name);

/* What one file says at one moment. */
struct file_value {
    bool found;
    double value; /* a total's rate */
    int64_t time, step_s;
    int64_t patience_s; /* how old a healthy value can be, also by a cache */
};

/* `until` is 0 for now. `discrete`: a mean of two values would be meaningless, as for a state. */
struct file_value file_value(const struct folder *folder, const char *prefix, const char *series,
                             int64_t until, bool discrete);
/* The text of the info file with this prefix that was current then. */
void info_text(const struct folder *folder, const struct names *files, const char *prefix,
               int64_t until, char text[NAME_SIZE]);

/* As rrd_span, for one of a device's series. */
struct bucket series_span(const struct folder *device, enum series_id id,
                          enum rrd_function function, struct period time);

/* Whether the series is a total of errors, which people count and do not want as a rate. */
static inline bool counts_errors(enum series_id id) {
    return device_series[id].kind == KIND_TOTAL && device_series[id].group == GROUP_ERRORS;
}

/* The whole errors in a sum of rows. The newest may lie partly in a row that is not yet written. */
static inline double whole_errors(double sum) {
    return sum > 0 ? fmax(1, round(sum)) : sum;
}
