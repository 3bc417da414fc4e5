/* The files of i915 and xe, which give what Level Zero did not. */
#include "backends/intel/gpu.h"

#include <string.h>
#include <unistd.h>

#define READS_PER_SURVEY 6

static const struct sensor_file i915_files[] = {
    {"power1_max", 1e-6, SERIES_POWER_LIMIT, ZERO_IS_ABSENT},
    {"temp1_input", 1e-3, SERIES_TEMP_CORE, ZERO_IS_ABSENT},
    {"fan1_input", 1, SERIES_FAN_RPM, 0},
    {"in0_input", 1e-3, SERIES_VOLTAGE, ZERO_IS_ABSENT},
    {0},
};

/* A cap is the limit of a burst. */
static const struct sensor_file xe_files[] = {
    {"power1_max", 1e-6, SERIES_POWER_LIMIT, ZERO_IS_ABSENT},
    {"power2_max", 1e-6, SERIES_POWER_LIMIT, ZERO_IS_ABSENT | OTHER_QUANTITY},
    {"power1_cap", 1e-6, SERIES_POWER_LIMIT, ZERO_IS_ABSENT | OTHER_QUANTITY},
    {"power2_cap", 1e-6, SERIES_POWER_LIMIT, ZERO_IS_ABSENT | OTHER_QUANTITY},
    {"temp2_input", 1e-3, SERIES_TEMP_CORE, ZERO_IS_ABSENT},
    {"temp3_input", 1e-3, SERIES_TEMP_MEMORY, ZERO_IS_ABSENT},
    {"fan1_input", 1, SERIES_FAN_RPM, 0},
    {"in1_input", 1e-3, SERIES_VOLTAGE, ZERO_IS_ABSENT},
    {0},
};

/* In MHz. */
static const struct clock_file {
    const char *i915, *xe;
    enum series_id series;
} clock_files[] = {{"act_freq_mhz", "act_freq", SERIES_CLOCK_CORE},
                   {"RP0_freq_mhz", "rp0_freq", SERIES_CLOCK_CORE_MAX}};

static const struct {
    const char *name;
    enum series_id series;
} reasons[] = {
    {"pl1", SERIES_THROTTLE_POWER},       {"pl2", SERIES_THROTTLE_POWER},
    {"pl4", SERIES_THROTTLE_POWER},       {"vr_tdc", SERIES_THROTTLE_POWER},
    {"thermal", SERIES_THROTTLE_THERMAL}, {"vr_thermalert", SERIES_THROTTLE_THERMAL},
    {"ratl", SERIES_THROTTLE_THERMAL},    {"prochot", SERIES_THROTTLE_HARDWARE},
};

/* The card's is named after the driver; i915 has one more for each tile, "i915_gt0". */
static void note_hwmon(int folder, const char *entry, void *context) {
    struct sysfs_layout *layout = context;
    char path[FOLDER_SIZE], name[16];
    uint64_t tile;
    text_format(path, sizeof path, "%s/name", entry);
    sysfs_text(folder, path, name, sizeof name);
    if (strcmp(name, "i915") == 0 || strcmp(name, "xe") == 0)
        text_format(layout->hwmon, FOLDER_SIZE, "device/hwmon/%s/", entry);
    else if (text_starts(name, "i915_gt") && text_u64(name + 7, MAX_TILES - 1, &tile))
        text_format(layout->tile_hwmons[tile], FOLDER_SIZE, "device/hwmon/%s/", entry);
}

static bool exists(const struct intel_gpu *gpu, const char *path) {
    return sysfs_exists(gpu->card, path);
}

/* On xe a tile's first GT is its main one. On i915 a further GT is a tile only if it has a hwmon;
 * otherwise it is the video block. */
static bool find_gt(struct intel_gpu *gpu, unsigned tile) {
    char *path = gpu->layout.gts[tile];
    for (unsigned gt = tile; gt <= 2 * tile && gpu->xe; gt++)
        if (text_format(path, FOLDER_SIZE, "device/tile%u/gt%u/", tile, gt) && exists(gpu, path))
            return true;
    if (!gpu->xe && (!tile || *gpu->layout.tile_hwmons[tile] || (gpu->handle && tile < gpu->tiles)))
        if (text_format(path, FOLDER_SIZE, "gt/gt%u/", tile) && exists(gpu, path))
            return true;
    *path = '\0';
    return false;
}

/* Repeated, since hwmon appears a moment after the card and is renumbered with the driver. */
void intel_survey(struct intel_gpu *gpu) {
    if (gpu->card < 0 || gpu->reads < gpu->layout.next_survey)
        return;
    gpu->layout = (struct sysfs_layout){.next_survey = gpu->reads + READS_PER_SURVEY};
    sysfs_each(gpu->card, "device/hwmon", note_hwmon, &gpu->layout);
    unsigned tiles = 0;
    while (tiles < MAX_TILES && find_gt(gpu, tiles))
        tiles++;
    if (!gpu->handle)
        gpu->tiles = tiles > 1 ? tiles : 0;
}

enum status intel_file(struct intel_gpu *gpu, const char *start, const char *end, int64_t *value) {
    char path[2 * FOLDER_SIZE];
    if (!*start)
        return STATUS_UNSUPPORTED;
    if (!intel_reachable(gpu))
        return STATUS_FAILED;
    text_format(path, sizeof path, "%s%s", start, end);
    return liveness_note(&gpu->liveness, sysfs_number(gpu->card, path, value));
}

static void read_clocks(struct intel_gpu *gpu, int tile) {
    char start[FOLDER_SIZE + 8];
    const char *gt = gpu->layout.gts[tile];
    /* Before Linux 5.19, i915 had these in the card's folder only. */
    if (*gt)
        text_format(start, sizeof start, "%s%s", gt, gpu->xe ? "freq0/" : "rps_");
    else
        text_copy(start, sizeof start, gpu->tiles ? "" : "gt_");
    for (size_t i = 0; i < COUNT_OF(clock_files); i++) {
        const struct clock_file *file = &clock_files[i];
        int64_t mhz = 0;
        if (!needed(gpu->sample, file->series))
            continue;
        enum status status = intel_file(gpu, start, gpu->xe ? file->xe : file->i915, &mhz);
        if (status == STATUS_VALUE && !mhz && file->series == SERIES_CLOCK_CORE_MAX)
            status = STATUS_UNSUPPORTED;
        tally_value(tile, file->series, status, (double)mhz * 1e6);
    }
}

/* One file says whether there is any reason, which spares reading the others. */
static void read_throttle(struct intel_gpu *gpu, int tile) {
    char start[FOLDER_SIZE + 24];
    const char *gt = gpu->layout.gts[tile];
    int64_t slowed = 0;
    enum status any =
        intel_file(gpu, gt, gpu->xe ? "freq0/throttle/status" : "throttle_reason_status", &slowed);
    text_format(start, sizeof start, "%s%s", gt,
                gpu->xe ? "freq0/throttle/reason_" : "throttle_reason_");
    for (size_t i = 0; i < COUNT_OF(reasons); i++) {
        int64_t holds = 0;
        enum status status =
            any == STATUS_VALUE && slowed ? intel_file(gpu, start, reasons[i].name, &holds) : any;
        tally_value(tile, reasons[i].series, status, (double)holds);
    }
}

/* The limits come from the driver's memory or its firmware, and say nothing of whether the GPU
 * answers. One that fails keeps its last value. */
static void read_rating(struct intel_gpu *gpu, int hwmon) {
    static const char *const files[] = {"power1_crit", "power2_crit", "power1_rated_max",
                                        "power2_rated_max"};
    bool due = gpu->slow_due && needed(gpu->sample, SERIES_POWER_LIMIT);
    for (size_t i = 0; due && i < COUNT_OF(files); i++) {
        int64_t microwatts = 0;
        if (!sysfs_number(hwmon, files[i], &microwatts) && microwatts > 0) {
            gpu->rated_w = (double)microwatts / 1e6;
            break;
        }
    }
    gpu->sample->rated_w = gpu->rated_w;
}

/* Level Zero's maximum is the temperature of a shutdown, and so gives no margin. */
static void read_margin(struct intel_gpu *gpu, int hwmon) {
    static const struct {
        const char *limit, *input;
    } files[COUNT_OF(gpu->critical_mc)] = {{"temp2_crit", "temp2_input"},
                                           {"temp3_crit", "temp3_input"}};
    for (size_t i = 0; i < COUNT_OF(files); i++) {
        int64_t limit_mc = 0, now_mc = 0;
        if (gpu->slow_due && !sysfs_number(hwmon, files[i].limit, &limit_mc))
            gpu->critical_mc[i] = limit_mc;
        if (gpu->critical_mc[i] <= 0)
            continue;
        enum status status = intel_file(gpu, gpu->layout.hwmon, files[i].input, &now_mc);
        tally_value(NO_PART, SERIES_THERMAL_MARGIN, known_if(status, now_mc),
                    ((double)gpu->critical_mc[i] - (double)now_mc) / 1e3);
    }
}

void intel_read_sensors(struct intel_gpu *gpu) {
    if (!*gpu->node)
        return;
    int hwmon = sysfs_subfolder(gpu->card, gpu->layout.hwmon);
    if (intel_reachable(gpu)) {
        sensors_read(hwmon, gpu->xe ? xe_files : i915_files, gpu->sample, &gpu->liveness);
        read_rating(gpu, hwmon);
        if (gpu->xe && group_wanted(GROUP_THERMAL))
            read_margin(gpu, hwmon);
    }
    sysfs_close(hwmon);
    for (int tile = 0; tile == 0 || tile < (int)gpu->tiles; tile++) {
        read_clocks(gpu, tile);
        if (group_wanted(GROUP_THROTTLE))
            read_throttle(gpu, tile);
    }
}
