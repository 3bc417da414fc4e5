#include "cli/data/flags.h"

#define MONTH_S (INT64_C(30) * 86400)

void errors_count(const struct folder *folder, enum series_id id, int64_t time,
                  struct accelerator *device) {
    struct rrd rrd;
    if (!folder_rrd(folder, "", device_series[id].name, &rrd))
        return;
    struct bucket rate = rrd_span(&rrd, RRD_AVERAGE, time - RECENT_S, time);
    rrd_release(&rrd);
    device->errors[id] = whole_errors(rate.value * rate.known_s);
}

double pcie_width_before(const struct folder *folder, int64_t time) {
    struct rrd rrd;
    if (!folder_rrd(folder, "", device_series[SERIES_PCIE_WIDTH].name, &rrd))
        return UNKNOWN;
    double widest = rrd_span(&rrd, RRD_MAX, time - MONTH_S, time).value;
    rrd_release(&rrd);
    if (isnan(widest) || !folder_rrd(folder, "", device_series[SERIES_PCIE_WIDTH_MAX].name, &rrd))
        return widest;
    rrd_release(&rrd);
    return fmin(widest, rrd.last);
}

/* Drivers narrow an idle link to save power, and the load is a mean that outlasts the work. So the
 * link must have been narrow for two readings. */
static bool is_narrowed(const struct folder *folder, const struct accelerator *device) {
    double width = device->values[SERIES_PCIE_WIDTH];
    struct rrd rrd;
    if (!(device->values[SERIES_UTILIZATION] >= BUSY_PERCENT && width < WIDEST_PCIE) ||
        !folder_rrd(folder, "", device_series[SERIES_PCIE_WIDTH].name, &rrd))
        return false;
    double lately =
        rrd_span(&rrd, RRD_MAX, device->updated - 2 * device->step_s, device->updated).value;
    rrd_release(&rrd);
    return fmax(width, lately) < pcie_width_before(folder, device->updated) - 0.5;
}

void flags_raise(const struct folder *folder, struct accelerator *device) {
    const double *values = device->values;
    bool *flags = device->flags;
    flags[FLAG_ECC] = values[SERIES_ECC_SINCE_LOAD] >= 0.5;
    flags[FLAG_XID] = device->errors[SERIES_XID] > 0;
    flags[FLAG_RESET] = device->errors[SERIES_RESETS] > 0;
    flags[FLAG_LINK] = values[SERIES_LINKS_DOWN] >= 0.5;
    flags[FLAG_PCIE] = is_narrowed(folder, device);
    flags[FLAG_BRAKED] = values[SERIES_THROTTLE_HARDWARE] >= 0.5;
    flags[FLAG_HOT] = values[SERIES_THROTTLE_THERMAL] >= 0.5;
    flags[FLAG_POWER_CAP] = values[SERIES_THROTTLE_POWER] >= 0.5 && !device->stale;
}
