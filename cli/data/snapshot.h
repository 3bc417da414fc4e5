/* What a host's files say at one moment. Every text in it is printable ASCII, but for `folder`. */
#pragma once

#include "cli/data/tree.h"
#include "plugin/schema/name.h"
#include "plugin/schema/series.h"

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
    bool has[SERIES_COUNT];      /* there is a file */
    double values[SERIES_COUNT]; /* totals as rates */
    struct counter_value *counters;
    size_t counter_count;
    struct accelerator *parts;
    size_t part_count;
};

/* The processes of one user and command on one device. */
struct process_row {
    char device[NAME_SIZE], user[NAME_SIZE], command[NAME_SIZE];
    double values[PROCESS_SERIES_COUNT];
    bool stale, held_idle;
};

struct backend_state {
    char name[NAME_SIZE];
    enum state state;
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

struct snapshot_scope {
    int64_t until;    /* 0 for now */
    const char *user; /* whose processes; NULL for all */
    bool summary;     /* only what a row of `fleet` needs */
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
