/* One backend's share of a read: from the supervisor's outcome to states, values and alerts. */
#pragma once

#include "plugin/backend_log.h"
#include "plugin/devices/registry.h"
#include "plugin/probes/supervisor.h"

struct reader {
    const struct config *config;
    struct registry *registries, *registry; /* of all backends, and its own */
    const struct registry *owners; /* for a backend that only adds counters to their devices */
    struct ledger *ledger;         /* NULL if nobody asks who uses the devices */
    uint64_t restarts_seen;        /* of the supervisor's count */
    uint64_t sent_ns;              /* Unix time of its own series */
    struct alert_state alerts_sent;
    struct backend_log log;
    struct read_options options; /* for the next read; the caller sets `paused` */
    bool patient;                /* there may be something here worth waiting for */
    struct complaint strangers;
};

void reader_init(struct reader *reader, const struct config *config,
                 struct registry registries[VENDOR_COUNT], enum vendor_id vendor,
                 struct ledger *ledger);
/* `unix_ns` is the same moment as the alerts' now_ns. */
void read_cycle(struct reader *reader, struct outcome *outcome, uint64_t unix_ns,
                struct alerts *alerts);
