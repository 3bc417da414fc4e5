/* Reads the first source of an RRD file. It takes no lock: librrd's read lock makes collectd drop
 * updates. Times are Unix seconds; a row covers the step that ends at its time. */
#pragma once

#include "cli/common.h"

#define RRD_MAX_ARCHIVES 64

enum rrd_function { RRD_AVERAGE, RRD_MIN, RRD_MAX, RRD_OTHER };

struct rrd_archive {
    enum rrd_function function;
    int64_t step_s, rows, newest_row, offset;
};

struct rrd {
    int fd;
    int64_t step_s, heartbeat_s, updated;
    bool is_rate; /* its rows are rates, and `last` is a running total */
    double last;  /* as it was written; NaN if unknown */
    size_t source_count, archive_count;
    struct rrd_archive archives[RRD_MAX_ARCHIVES];
};

/* NULL on success, "" if there is no such file, and else what is wrong with it. */
const char *rrd_open_at(struct rrd *rrd, int folder_fd, const char *name);
void rrd_release(struct rrd *rrd);

/* How old the last value of a file that is written without delay can be. */
int64_t rrd_patience_s(const struct rrd *rrd);
/* The age of the last value at `time`, or 0 if that is within patience. */
int64_t rrd_lag_s(const struct rrd *rrd, int64_t time);

/* `count` buckets of `step_s` each, the last of which ends at `end`. */
struct window {
    int64_t end, step_s;
    size_t count;
};

static inline int64_t window_start(struct window window) {
    return window.end - window.step_s * (int64_t)window.count;
}

struct bucket {
    double value;   /* the mean, least or greatest of the known rows; NaN without any */
    double known_s; /* how much of the bucket they cover */
};

/* Each stretch of time comes from the finest archive that holds it. A file without MIN or MAX
 * archives answers from its averages. */
void rrd_read(struct rrd *rrd, enum rrd_function function, struct window window,
              struct bucket *buckets);
/* The same for a single bucket. */
struct bucket rrd_span(struct rrd *rrd, enum rrd_function function, int64_t from, int64_t to);

/* Neighbouring rows of one step and one value. */
struct stretch {
    int64_t from, to, step_s;
    double value;
};

struct stretches {
    struct stretch *items;
    size_t count;
};

/* The known rows as they are stored, oldest first, cut to these times. The caller frees `items`. */
struct stretches rrd_stretches(struct rrd *rrd, enum rrd_function function, int64_t from,
                               int64_t to);

/* The step of the finest averages that reach back to `time`, or else of those that reach furthest.
 */
int64_t rrd_step_at(const struct rrd *rrd, int64_t time);
