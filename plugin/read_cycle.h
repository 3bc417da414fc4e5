/* One backend's share of a read: from the supervisor's outcome to states, values and alerts. */
#pragma once

#include "plugin/backend_log.h"
#include "plugin/probes/supervisor.h"
#include "plugin/storage/state.h"

#define KERNEL_LOG_UNTRIED (-1)

/* What a backend's read callback keeps from one read to the next. */
struct reader {
    const struct config *config;
    struct saved_state *saved;
    struct registry *registry;
    const struct registry *owners; /* of the devices, if this backend is an add-on */
    uint64_t restarts_seen;        /* of the supervisor's count */
    uint64_t stamp_ns;             /* Unix time of its own series */
    struct backend_log log;
    int kernel_log_error;        /* an errno value, or 0 while it is read; the caller sets it */
    bool patient;                /* there may be something here worth waiting for */
    struct read_options options; /* for the next read; the caller sets `paused` */
};

void reader_init(struct reader *reader, const struct config *config, struct saved_state *saved,
                 enum vendor_id vendor);
/* `now` and `unix_ns` are the same moment on the two clocks. */
void read_cycle(struct reader *reader, struct outcome *outcome, uint64_t now, uint64_t unix_ns);
