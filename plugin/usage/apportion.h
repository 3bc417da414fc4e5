/* Charges what the devices have used to the processes on them. */
#pragma once

#include "plugin/usage/processes.h"

struct usage {
    struct ledger ledger;
    /* For each backend, a list for each device of its registry, in the same order. */
    struct process_lists {
        size_t count;
        struct process_list *at;
    } lists[VENDOR_COUNT];
};

/* Call it after the devices' own values have been sent. Adds to `rejected`. */
void usage_charge(struct usage *usage, const struct registry *registry,
                  const struct device_read *reads, uint64_t *rejected);
/* Sends the series of users and jobs, if they are due. */
void usage_send(struct usage *usage, const struct registry registries[VENDOR_COUNT],
                uint64_t unix_ns);
/* As processes_owner, by the device's last list, and with only the names that may be shown. */
struct event_owner usage_owner(const struct usage *usage, enum vendor_id vendor,
                               const struct device *device, uint32_t pid);
void usage_free(struct usage *usage);
