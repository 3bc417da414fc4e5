/* What health remembers of each device and backend from one read to the next. */
#pragma once

#include "plugin/devices/registry.h"
#include "plugin/health/addresses.h"
#include "plugin/health/alerts.h"
#include "plugin/health/conditions.h"
#include "plugin/health/events.h"
#include "plugin/health/lasting.h"
#include "plugin/health/links.h"
#include "plugin/journal/journal.h"

/* A state and the reason for it. */
struct diagnosis {
    enum state state;
    char reason[WHY_SIZE];
};

struct device_health {
    uint64_t serial; /* these two are as in the device's id */
    uint32_t replacements;
    struct event_history events;
    struct reset_history resets;
    struct link_history links;
    enum link_role role;
    struct lasting lasting[LASTING_KINDS];
    struct condition_history conditions;
    struct alert_state alerts;
    /* These two are kept in the state file, for the rest of the boot. */
    struct diagnosis last_seen; /* it stands while we are not looking, if it is a fault */
    uint32_t wear;              /* the kernel's gravest error about its bad pages; 0 for none */
    uint64_t given_away_ns;     /* when it was last seen kept for a virtual machine */
    bool in_hive, listed;       /* as in the last answer */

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
    unsigned new_layout_reads;   /* the same, for a peer whose role has changed */
    uint64_t pauses, crashes;    /* as in the last status */
    bool was_paused;
    struct event_history events; /* of addresses that are no device's */
    /* These three are kept in the state file, for the rest of the boot. */
    struct address_faults addresses;
    struct boot_moment loaded; /* when its driver was last loaded */
    struct diagnosis last_seen;
    struct alert_state alerts;
    struct complaint unidentified, at_fault;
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
    bool interrupted; /* there is a pause, or has been one since the last read */
    unsigned answering, unresponsive, lost, given_away;
    bool explained[MAX_DEVICES]; /* positions that a known device accounts for */
    char unidentified[WHY_SIZE]; /* why another has no name */
    struct events events;        /* the backend's own that are new */
    bool refresh;                /* something has happened, so the next read is to ask for all */
};
