/* One backend's share of a read: from the supervisor's outcome to states, values and alerts. */
#pragma once

#include "plugin/registry.h"
#include "plugin/supervisor.h"

struct monitor {
    const struct config *config;
    struct registry *registry;
    struct wish wish;       /* for the next read; the caller sets `paused` */
    bool patient;           /* there may be something here worth waiting for */
    uint64_t restarts_seen; /* of the supervisor's count */
    struct announcer announcer;
    struct complaint trouble, strangers, denial, leak, unkillable;
    bool denied[SERIES_COUNT];
};

void monitor_init(struct monitor *monitor, const struct config *config, struct registry *registry);
void monitor_round(struct monitor *monitor, struct outcome *outcome, struct alerts *alerts);
