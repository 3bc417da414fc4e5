/* One backend's share of a read: from the supervisor's outcome to states, values and alerts. */
#pragma once

#include "plugin/backend_log.h"
#include "plugin/probes/supervisor.h"
#include "plugin/storage/state_format.h"

#define KERNEL_LOG_UNTRIED (-1)

/* What a backend's read callback keeps from one read to the next. */
struct reader {
    const struct config *config;
    struct saved_state *saved;
    struct registry *registry;
    const struct registry *owners; /* of the devices, if this backend is an add-on */
    uint64_t restarts_seen;        /* of the supervisor's count */
    uint64_t stamp_ns;             /* Unix time of its own series */
    struct alert_state alerts;
    struct backend_log log;
    struct complaint unidentified;
    int kernel_log_error;        /* an errno value, or 0 while it is read; the caller sets it */
    unsigned peer_missing_reads; /* for so many reads more, a link may be down for a peer's sake */
    bool patient;                /* there may be something here worth waiting for */
    bool was_paused;
    struct read_options options; /* for the next read; the caller sets `paused` */
};

/* One read, while it is worked through. */
struct cycle {
    struct reader *reader;
    struct registry *registry;
    const struct backend_status *status;
    struct answer *answer; /* NULL if there is none this time */
    uint64_t took_ns, now_ns, unix_ns, interval_ns;
    struct device_read *reads; /* one for each device of the registry */
    struct read_context context;
    unsigned answering, unresponsive, lost;
    bool explained[MAX_DEVICES]; /* positions that a known device accounts for */
};

void reader_init(struct reader *reader, const struct config *config, struct saved_state *saved,
                 enum vendor_id vendor);
/* `now` and `unix_ns` are the same moment on the two clocks. */
void read_cycle(struct reader *reader, struct outcome *outcome, uint64_t now, uint64_t unix_ns);
