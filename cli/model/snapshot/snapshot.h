/* What a host's files say at one moment. Its texts are printable ASCII, but for `folder` and those
 * of a process. */
#pragma once

#include "cli/model/pods.h"
#include "cli/model/tree.h"
#include "cli/rrd/series.h"
#include "plugin/schema/flag.h"
#include "plugin/schema/sample.h"

struct counter_value {
    char series[NAME_SIZE + 8];
    double value;
};

/* A device, or a part of one. */
struct accelerator {
    char name[NAME_SIZE], folder[FILE_NAME_SIZE];
    char info[INFO_COUNT][NAME_SIZE];
    enum state state;
    int64_t updated; /* when its state was written */
    int64_t age_s; /* of the oldest value shown; negative if it is stale for being in the future */
    int64_t step_s;
    bool stale, held_idle;
    int64_t state_time;    /* `updated`, or the time of now.log */
    bool state_is_fresh;   /* now.log can say so while the other values are stale */
    char reason[WHY_SIZE]; /* for the state, from the journal */
    bool flags[FLAG_COUNT];
    bool listed[SERIES_COUNT];   /* there is a file */
    bool has[SERIES_COUNT];      /* and it can be read */
    double values[SERIES_COUNT]; /* totals as rates */
    double errors[SERIES_COUNT]; /* of the totals of errors: how many in the last hour */
    struct counter_value *counters;
    size_t counter_count;
    struct accelerator *parts;
    size_t part_count;
};

/* The processes of one user and command on one device. */
struct process_row {
    char device[NAME_SIZE], user[SHOWN_NAME_SIZE], command[NAME_SIZE], job[SHOWN_NAME_SIZE];
    double values[PROCESS_SERIES_COUNT];
    bool stale, held_idle;
    bool lags; /* its files are behind those of its device */
};

struct backend_state {
    char name[NAME_SIZE];
    enum state state;
    bool stale;
    int64_t updated;
    char reason[WHY_SIZE]; /* from the journal */
};

struct snapshot {
    const struct host *of;
    const char *name, *folder; /* the RRD folder that has that moment, or "" */
    int64_t time;
    bool past;         /* values come from rows, not from what was last written */
    bool from_journal; /* all of it is from now.log */
    struct accelerator *devices;
    struct process_row *processes;
    struct backend_state *backends;
    size_t device_count, process_count, backend_count;
    struct pods pods;
};

enum snapshot_depth {
    DEPTH_ALL,
    DEPTH_SUMMARY, /* what a row of `fleet` needs */
    DEPTH_STATES
};

void snapshot_free(struct snapshot *host);
/* Whether any device has a state or a value. */
bool snapshot_has_data(const struct snapshot *host);

/* The core's, or for a device without that sensor the hotspot's. */
double accelerator_temperature(const struct accelerator *device);
double accelerator_memory_percent(const struct accelerator *device);
/* Whether a job could start on it now: 1, 0, or unknown where its processes are not counted. */
double accelerator_free(const struct accelerator *device);
/* How old what is written at that interval can be, without a cache. */
static inline int64_t patience_for(int64_t step_s) {
    return 3 * step_s + 2;
}

/* The file's value, unless its series stopped while the device's state went on. */
double value_if_current(struct file_value seen, const struct accelerator *device);
/* The device that `name` is, or is a part of; NULL if there is none. */
struct accelerator *snapshot_device(const struct snapshot *host, const char *name);

/* The device of that very name. One that is new has no values yet, and moves the others. */
struct accelerator *snapshot_add_device(struct snapshot *host, const char *name);
/* The same for a backend. */
struct backend_state *snapshot_add_backend(struct snapshot *host, const char *name);

void accelerator_forget_values(struct accelerator *device);
/* What is too far in the future is as stale as what is too old: its clock was wrong. */
void accelerator_set_time(struct accelerator *device, int64_t updated, int64_t now,
                          int64_t patience_s);

/* The moment that RRD files are asked for: 0 for now. */
static inline int64_t until_of(const struct snapshot *host) {
    return host->past ? host->time : 0;
}

static inline bool state_answers(enum state state) {
    return state == STATE_OK || state == STATE_WARNING || state == STATE_CRITICAL;
}

/* Larger is worse. */
static inline int state_gravity(enum state state) {
    static const int gravities[] = {
        [STATE_ASLEEP] = 0,  [STATE_OK] = 0,       [STATE_PAUSED] = 1,       [STATE_UNKNOWN] = 2,
        [STATE_WARNING] = 3, [STATE_CRITICAL] = 4, [STATE_UNRESPONSIVE] = 5, [STATE_LOST] = 6};
    return gravities[state];
}
