/* The processes on one device, under the names that their series get. */
#pragma once

#include "plugin/devices/registry.h"
#include "plugin/journal/journal.h"
#include "plugin/usage/owner.h"

struct listed_process {
    struct ledger_owner owner;
    char command[32]; /* raw */
    size_t group;     /* an index into the groups */
    uint32_t pid;     /* 0 if it could not be identified */
    int32_t part;
    double room;        /* the share of the device that it runs in */
    double utilization; /* percent of the whole device; NaN if unknown */
    double memory;      /* bytes; NaN if unknown */
    /* Set by apportioning. */
    struct device_use *use;
    double share, watts, busy;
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

struct process_list {
    size_t count, group_count;
    struct listed_process *at;
    struct process_group *groups;
    bool listed;       /* the list is the latest read's; else it is the last one known */
    bool withheld;     /* when last heard of, the device was awake but gave no list */
    bool has_memory;   /* the device has a memory of its own */
    uint64_t until_ns; /* Unix time at which it will be too old; 0 if it is out of date */
};

/* Whether the device can have no process. */
bool device_is_vacant(const struct device_read *read);

/* Takes the read's list, if it has one, and opens the rows. Adds to `rejected`. */
void processes_update(struct process_list *list, const struct device_read *read,
                      struct ledger *ledger, uint64_t *rejected);
/* Whose that process is; for PID 0, whose all the processes are, if they have one owner. */
struct event_owner processes_owner(const struct process_list *list, uint32_t pid);
/* Adds its `process` lines for now.log. */
void processes_print(const struct process_list *list, const struct config *config,
                     const struct journal *journal, const struct source *device,
                     struct buffer *out);
/* Sends the accel_proc series: zeros for a minute after a process ends, and one NaN when the list
 * can no longer be had. */
void processes_send(struct process_list *list, const struct source *device);
void processes_free(struct process_list *list);
