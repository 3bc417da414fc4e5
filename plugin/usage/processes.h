/* The processes on one device, under the names that their series get. */
#pragma once

#include "plugin/output.h"
#include "plugin/schema/sample.h"
#include "plugin/usage/ledger.h"
#include "plugin/usage/share.h"

struct tenant {
    struct claim claim;
    struct account *user, *job; /* either may be NULL */
    size_t group;               /* an index into the groups */
    uint32_t pid;               /* 0 if it could not be identified */
    int32_t part;
    double room;  /* the share of the device that it runs in */
    double watts; /* NaN if unknown */
    double busy;  /* percent of the device; NaN if unknown */
};

/* The processes of one user and command, summed. */
struct process_group {
    uint32_t hash;
    char instance[NAME_SIZE], command[NAME_SIZE];
    uint64_t seen_ns;
    double values[PROCESS_SERIES_COUNT];
    double most_memory;
    uint32_t last_pid;

    bool open[PROCESS_SERIES_COUNT]; /* its last value was a number */
};

struct tenants {
    size_t count, group_count;
    struct tenant *at;
    struct process_group *groups;
    bool listed;       /* the list is the latest read's; else it is the last one known */
    bool sized;        /* the device has a memory of its own */
    uint64_t until_ns; /* Unix time at which it will be too old */
};

/* Replaces the list with the sample's, opening the accounts. Adds to `rejected`. False without
 * memory. */
bool tenants_list(struct tenants *tenants, const struct sample *sample, const struct source *device,
                  struct ledger *ledger, uint64_t *rejected);
/* Sends the accel_proc series: zeros for a minute after a process ends, and one NaN when the list
 * can no longer be had. */
void tenants_send(struct tenants *tenants, const struct source *device);
void tenants_free(struct tenants *tenants);
