/* Accounting as a whole: it takes each read, and feeds the ledger's series and the journal. */
#pragma once

#include "plugin/usage/uses.h"

struct usage {
    struct ledger ledger;
    struct journal *journal;
    /* For each backend, an entry for each device of its registry, in the same order. */
    struct backend_usage {
        size_t count;
        struct device_usage *at;
    } backends[VENDOR_COUNT];
};

/* Call it after the devices' own values have been sent. Adds to `rejected`. */
void usage_charge(struct usage *usage, const struct registry *registry, struct device_read *reads,
                  uint64_t *rejected);
/* As processes_owner, by the last list of the device at this place of the registry. It gives only
 * the names that may be shown. */
struct event_owner usage_owner(struct usage *usage, const struct registry *registry, size_t at,
                               uint32_t pid);
/* How many jobs had that device at its last answer, or `with_ended` at any time since the one
 * before. `owner` is the only one, or else empty. */
size_t usage_allocations(struct usage *usage, const struct registry *registry, size_t at,
                         bool with_ended, struct event_owner *owner);
/* Sends the series of users and jobs, if they are due. */
void usage_send(struct usage *usage, const struct registry registries[VENDOR_COUNT],
                uint64_t unix_ns);
/* As journal_print, for all devices. */
void usage_print_open(const struct usage *usage, bool for_now, struct buffer *out);
/* Closes every record, as when collectd stops. */
void usage_close_records(struct usage *usage);
void usage_free(struct usage *usage);
