/* The owners that hold or were given one device in one read, and what each has of it. */
#pragma once

#include "plugin/journal/journal.h"
#include "plugin/usage/allocated.h"
#include "plugin/usage/processes.h"

/* What one owner has of one part, or of the whole device. It makes a `use` record. */
struct device_use {
    struct ledger_owner owner;
    uint32_t hash;
    int32_t part;
    double room; /* the part's share of the device */
    bool holds;
    bool allocated;       /* it still is */
    uint64_t allocated_s; /* Unix time */
    uint64_t from_ms,
        to_ms; /* the same: when it was allocated, of the time that this read covers */
    double allocated_us;
    uint64_t arrived_s; /* the same; 0 if it was there at the first read */
    double busy;        /* percent of the whole device; NaN if unknown */
    double memory;      /* NaN if unknown */
    double step_share;  /* of the device, as it was allocated since the last read */
    uint64_t span_ns;   /* the time that its figures cover */
    struct figures figures;
};

/* All that accounting keeps for one device. */
struct device_usage {
    uint64_t device_serial;
    struct process_list processes;
    size_t count;
    struct device_use *uses;     /* they stay where they are for the rest of a read */
    struct charged_time charged; /* by the latest read */
    struct page page;
};

/* For every device of an answer, before any is updated. */
void uses_note_allocations(struct device_usage *usage, const struct device_read *read,
                           struct ledger *ledger);
/* Takes in a read's processes and allocations. False without memory. Adds to `rejected`. */
bool uses_update(struct device_usage *usage, const struct device_read *read, struct ledger *ledger,
                 uint64_t *rejected);
/* The use of _idle or _unknown. */
struct device_use *uses_reserved(struct device_usage *usage, const struct device_read *read,
                                 struct ledger *ledger, const char *name);
/* Whether the device had the same processes and allocations so long before this read. */
bool uses_were_there(const struct device_read *read, uint64_t span_ns);
