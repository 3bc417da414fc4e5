/* The parties that hold or were given one device in one read, and what each has of it. */
#pragma once

#include "plugin/journal/journal.h"
#include "plugin/usage/processes.h"

/* One party in one part, or in the whole device. */
struct tenant {
    struct party party;
    uint32_t hash;
    int32_t part;
    double room; /* the part's share of the device */
    bool holds;
    bool allocated;
    uint64_t allocated_s, idle_since_s; /* Unix times */
    double busy;                        /* percent of the whole device; NaN if unknown */
    double memory;                      /* NaN if unknown */
    double idle_share;                  /* of the energy of a meter without processes */
    uint64_t span_ns;                   /* the time that its figures cover */
    struct figures figures;
};

/* All that accounting keeps for one device. */
struct tenancy {
    uint64_t device_serial;
    struct process_list processes;
    size_t count;
    struct tenant *tenants; /* they stay where they are for the rest of a read */
    struct figures figures; /* of the device itself, in this read */
    struct page page;
};

/* Takes in a read's processes and allocations. False without memory. Adds to `rejected`. */
bool tenants_update(struct tenancy *tenancy, const struct device_read *read, struct ledger *ledger,
                    uint64_t *rejected);
/* The tenant _idle or _unknown. */
struct tenant *tenants_reserved(struct tenancy *tenancy, const struct device_read *read,
                                struct ledger *ledger, const char *name);
/* Whether the device had the same processes and allocations so long before this read. */
bool tenants_were_there(const struct device_read *read, uint64_t span_ns);
/* Charges the times, once each process has its `busy`. */
void tenants_charge_time(struct tenancy *tenancy, const struct device_read *read,
                         struct ledger *ledger);
