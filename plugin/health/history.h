/* What health remembers of each device and backend from one read to the next. */
#pragma once

#include "plugin/devices/registry.h"
#include "plugin/health/alerts.h"
#include "plugin/health/conditions.h"
#include "plugin/health/events.h"
#include "plugin/health/links.h"
#include "plugin/journal/journal.h"

struct device_health {
    uint64_t serial; /* these two are as in the device's id */
    uint32_t replacements;
    struct event_history events;
    struct link_history links;
    struct condition_history conditions;
    struct alert_state alerts;

    /* For the journal. The first two are kept in the state file. */
    enum state journal_state;
    char uuid[NAME_SIZE];
    uint32_t card_hash; /* of its last `card` record, with the day */
    uint64_t entered_ns;
    struct page page;
};

struct backend_health {
    size_t count;
    struct device_health *devices; /* in the order of the registry's */
    uint64_t forgotten;            /* as in the registry */
    unsigned peer_missing_reads; /* for so many reads more, a link may be down for a peer's sake */
    bool was_paused;
    struct alert_state alerts;
    struct complaint unidentified;
    enum state journal_state; /* it is kept in the state file */
    struct buffer present;    /* its line for now.log */
};

/* One read of one backend, while it is judged. */
struct judgement {
    struct backend_read *backend;
    struct backend_health *health;
    struct journal *journal;
    const struct config *config;
    bool has_kernel_log;
    bool same_boot; /* the registry's addresses are from this boot */

    /* What is found. */
    unsigned answering, unresponsive, lost;
    bool explained[MAX_DEVICES]; /* positions that a known device accounts for */
    bool refresh;                /* something has happened, so the next read is to ask for all */
};
