/* Accounting as a whole: it takes each read, and feeds the ledger's series and the journal. */
#pragma once

#include "plugin/usage/tenants.h"

struct usage {
    struct ledger ledger;
    struct journal journal;
    /* For each backend, a tenancy for each device of its registry, in the same order. */
    struct tenancies {
        size_t count;
        struct tenancy *at;
    } backends[VENDOR_COUNT];
};

/* Call it after the devices' own values have been sent. Adds to `rejected`. */
void usage_charge(struct usage *usage, const struct registry *registry,
                  const struct device_read *reads, uint64_t *rejected);
/* Enters the event in the journal, and gives the names of whose process it was. */
struct event_owner usage_note_event(struct usage *usage, const struct registry *registry,
                                    const struct device *device, const struct event *event,
                                    uint64_t time_s);
/* Sends the series of users and jobs, if they are due. */
void usage_send(struct usage *usage, const struct registry registries[VENDOR_COUNT],
                uint64_t unix_ns);
/* As journal_print, for all devices. */
void usage_print_open(const struct usage *usage, bool for_now, struct buffer *out);
/* Closes every record, as when collectd stops. */
void usage_close_records(struct usage *usage);
void usage_free(struct usage *usage);
