/* What the log says of a backend: each cause once, and once more when it clears. */
#pragma once

#include "plugin/complaint.h"
#include "plugin/schema/vendor.h"
#include "plugin/status.h"

struct backend_log {
    struct complaint trouble, denial, leak, unkillable, slowness, kernel;
    unsigned slow_reads, quick_reads; /* in a row */
    bool denied[SERIES_COUNT];
    struct notices notices;
};

/* At each read. `expected` is false on a host that has shown no sign of this vendor. */
void backend_log_status(struct backend_log *log, enum vendor_id vendor,
                        const struct backend_status *status, bool expected);
/* For each answer. `error` is 0 while the kernel log is being read. */
void backend_log_kernel(struct backend_log *log, enum vendor_id vendor, int error);
/* For each answer. `slow` if it took longer than an interval. */
void backend_log_pace(struct backend_log *log, enum vendor_id vendor, bool slow);
/* At a read that had an answer, in which these series were denied. Destroys its notices. */
void backend_log_answer(struct backend_log *log, enum vendor_id vendor,
                        const struct backend_status *status, struct answer *answer,
                        const bool denied[SERIES_COUNT]);
