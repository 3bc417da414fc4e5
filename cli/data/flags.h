/* Trouble that shows in a device's series, whatever its state. */
#pragma once

#include "cli/data/snapshot.h"

/* An Xid or a reset is flagged for this long. */
#define RECENT_S 3600
/* No device has more lanes, so a link of this width needs no look at its past. */
#define WIDEST_PCIE 16

/* Whether the series is a total of errors, which people count and do not want as a rate. */
static inline bool counts_errors(enum series_id id) {
    return device_series[id].kind == KIND_TOTAL && device_series[id].group == GROUP_ERRORS;
}

/* The whole errors in a sum of rows. The newest may lie partly in a row that is not yet written. */
static inline double whole_errors(double sum) {
    return sum > 0 ? fmax(1, round(sum)) : sum;
}

/* Sets `errors[id]` from the RECENT_S before `time`. */
void errors_count(const struct folder *folder, enum series_id id, int64_t time,
                  struct accelerator *device);

/* The widest that the PCIe link was in the month before `time`, though no wider than its slot now
 * allows. Many a link is narrow by design, so the slot alone says nothing. */
double pcie_width_before(const struct folder *folder, int64_t time);

/* Sets `flags` from the values and errors that were loaded. */
void flags_raise(const struct folder *folder, struct accelerator *device);
