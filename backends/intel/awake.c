/* The time that the GPU spent out of its idle state, which anyone may read. It is an upper bound on
 * the load, and stands in for it where the engines are not timed. */
#include "backends/intel/gpu.h"

/* False where the GT has no idle state, or never enters it. */
static bool read_idle_ms(const struct intel_gpu *gpu, int folder, int64_t *idle_ms) {
    /* Ivy Bridge counts its deeper states apart. */
    static const char *const deeper[] = {"rc6p_residency_ms", "rc6pp_residency_ms"};
    int64_t enabled = 1, more_ms = 0;
    if (sysfs_number(folder, gpu->xe ? "idle_residency_ms" : "rc6_residency_ms", idle_ms))
        return false;
    if (gpu->xe)
        return *idle_ms > 0;
    for (size_t i = 0; i < COUNT_OF(deeper) && !sysfs_number(folder, deeper[i], &more_ms); i++)
        *idle_ms = (int64_t)((uint64_t)*idle_ms + (uint64_t)more_ms);
    return *idle_ms > 0 && (sysfs_number(folder, "rc6_enable", &enabled) || enabled);
}

static void read_gt(struct intel_gpu *gpu, unsigned gt, const char *path, int64_t suspended_ms) {
    struct idle_mark then = gpu->idle_marks[gt], now = {.read = gpu->reads};
    int folder = sysfs_subfolder(gpu->card, path);
    bool counts = read_idle_ms(gpu, folder, &now.idle_ms);
    sysfs_close(folder);
    if (!counts)
        return;
    now.time_ns = now_ns();
    now.idle_ms = (int64_t)((uint64_t)now.idle_ms + (uint64_t)suspended_ms);
    gpu->idle_marks[gt] = now;
    if (!then.read || then.read + 1 != now.read)
        return;
    double idle =
        ((double)now.idle_ms - (double)then.idle_ms) / 1e3 / to_seconds(now.time_ns - then.time_ns);
    /* A load that has only failed for one read stays unknown, so that the two are not mixed. */
    if (gpu->sample->readings[SERIES_UTILIZATION].status >= STATUS_FAILED)
        return;
    /* i915's counter wraps after 49.7 days. */
    tally_value(NO_PART, SERIES_UTILIZATION, idle < 0 ? STATUS_FAILED : STATUS_VALUE,
                idle < 1 ? 100 * (1 - idle) : 0);
}

void intel_read_awake_time(struct intel_gpu *gpu) {
    if (gpu->counts_engines || !group_wanted(GROUP_UTILIZATION) || !intel_reachable(gpu))
        return;
    char path[FOLDER_SIZE];
    /* The counters stand still while the GPU is suspended. */
    int64_t suspended_ms = 0;
    sysfs_number(gpu->card, "device/power/runtime_suspended_time", &suspended_ms);
    for (unsigned tile = 0; tile == 0 || tile < gpu->tiles; tile++) {
        for (unsigned gt = tile; gpu->xe && gt <= 2 * tile + 1; gt++)
            if (text_format(path, sizeof path, "device/tile%u/gt%u/gtidle", tile, gt))
                read_gt(gpu, gt, path, suspended_ms);
        for (unsigned gt = 2 * tile; !gpu->xe && gt <= 2 * tile + 1; gt++)
            if (text_format(path, sizeof path, "gt/gt%u", gt))
                read_gt(gpu, gt, path, suspended_ms);
    }
    if (!gpu->xe && !*gpu->layout.gts[0]) /* before Linux 5.19 */
        read_gt(gpu, 0, "power", suspended_ms);
    tally_report(gpu->sample);
}
