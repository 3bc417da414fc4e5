/* What a host's files say at one moment. Every text in it is printable ASCII, but for `folder`. */
#pragma once

#include "cli/data/tree.h"
#include "plugin/schema/name.h"
#include "plugin/schema/series.h"

/* How far apart a write cache may leave the files of one host. */
#define CACHE_SPREAD_S 300
/* A load of this many percent is busy. */
#define BUSY_PERCENT 10

/* What a device's state does not say, gravest first. The last is no fault. */
enum flag {
    FLAG_ECC,
    FLAG_XID,
    FLAG_RESET,
    FLAG_LINK,
    FLAG_PCIE,
    FLAG_BRAKED,
    FLAG_HOT,
    FLAG_POWER_CAP,
    FLAG_COUNT
};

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
    int64_t age_s;   /* of the oldest value shown */
    int64_t step_s;
    bool stale, held_idle;
    bool idle;           /* held or allocated, and doing nothing */
    int64_t state_time;  /* `updated`, or the time of now.log */
    bool state_is_fresh; /* now.log can say so while the other values are stale */
    char reason[200];    /* for the state, from the journal */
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
    char device[NAME_SIZE], user[NAME_SIZE], command[NAME_SIZE], job[NAME_SIZE];
    double values[PROCESS_SERIES_COUNT];
    bool stale, held_idle;
    bool lags; /* its files are behind those of its device */
};

struct backend_state {
    char name[NAME_SIZE];
    enum state state;
    bool stale;
    int64_t updated;
};

struct snapshot {
    char name[FILE_NAME_SIZE], folder[FILE_NAME_SIZE];
    int64_t time;
    bool past; /* values come from rows, not from what was last written */
    struct accelerator *devices;
    struct process_row *processes;
    struct backend_state *backends;
    size_t device_count, process_count, backend_count;
};

enum snapshot_depth {
    DEPTH_ALL,
    DEPTH_SUMMARY, /* what a row of `fleet` needs */
    DEPTH_STATES
};

struct snapshot_scope {
    int64_t until;          /* 0 for now */
    const char *user, *job; /* whose processes; NULL for all */
    enum snapshot_depth depth;
    const struct tree *journal; /* the tree whose now.log to add; may be NULL */
};

void snapshot_load(struct snapshot *host, const struct folder *root, const char *name,
                   struct snapshot_scope scope);
void snapshot_free(struct snapshot *host);
/* An extended glob for the FOLDER/SERIES that a summary reads. */
const char *snapshot_summary_files(void);
/* Whether any device has a state or a value. */
bool snapshot_has_data(const struct snapshot *host);

/* The core's, or for a device without that sensor the hotspot's. */
double accelerator_temperature(const struct accelerator *device);
double accelerator_memory_percent(const struct accelerator *device);
/* Whether a job could start on it now: 1, 0, or unknown where its processes are not counted. */
double accelerator_free(const struct accelerator *device);
/* The device that `name` is, or is a part of; NULL if there is none. */
struct accelerator *snapshot_device(const struct snapshot *host, const char *name);

/* The state that a number stands for. */
static inline enum state state_of(double value) {
    bool valid = value >= 0 && value < STATE_UNKNOWN && value == floor(value);
    return valid ? (enum state)value : STATE_UNKNOWN;
}

/* Larger is worse. */
static inline int state_gravity(enum state state) {
    static const int gravities[] = {
        [STATE_ASLEEP] = 0,  [STATE_OK] = 0,       [STATE_PAUSED] = 1,       [STATE_UNKNOWN] = 2,
        [STATE_WARNING] = 3, [STATE_CRITICAL] = 4, [STATE_UNRESPONSIVE] = 5, [STATE_LOST] = 6};
    return gravities[state];
}
