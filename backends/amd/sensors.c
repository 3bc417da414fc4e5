/* The files that hold one number each. */
#include "backends/amd/card.h"

#include <errno.h>

struct file {
    const char *name;
    double scale;
    enum series_id series;
    bool zero_is_absent;
};

static const struct file memory_files[] = {
    {"mem_info_vram_used", 1, SERIES_MEMORY_USED, false},
    {"mem_info_vram_total", 1, SERIES_MEMORY_TOTAL, true},
    {"mem_info_gtt_used", 1, SERIES_GTT_USED, false},
    {"mem_info_gtt_total", 1, SERIES_GTT_TOTAL, false},
};

/* Never add pcie_bw, which sleeps for a second, or xgmi_error, which a read clears. */
static const struct file device_files[] = {
    {"gpu_busy_percent", 1, SERIES_UTILIZATION, false},
    {"mem_busy_percent", 1, SERIES_MEMORY_BANDWIDTH, false},
};

static const struct file replay_file = {"pcie_replay_count", 1, SERIES_PCIE_REPLAYS, false};

/* The driver fixes what each temperature channel means; it only hides those that a chip lacks. */
static const struct file hwmon_files[] = {
    {"temp1_input", 1e-3, SERIES_TEMP_CORE, true},
    {"temp2_input", 1e-3, SERIES_TEMP_HOTSPOT, true},
    {"temp3_input", 1e-3, SERIES_TEMP_MEMORY, true},
    {"power1_average", 1e-6, SERIES_POWER, true},
    {"power1_input", 1e-6, SERIES_POWER, true},
    {"power1_cap", 1e-6, SERIES_POWER_LIMIT, true},
    {"freq1_input", 1, SERIES_CLOCK_CORE, false},
    {"freq2_input", 1, SERIES_CLOCK_MEMORY, true},
    {"in0_input", 1e-3, SERIES_VOLTAGE, true},
    {"fan1_input", 1, SERIES_FAN_RPM, false},
    {"pwm1", 100.0 / 255, SERIES_FAN_PERCENT, false},
};

/* -ENOENT, as for a missing file, if the series is not needed. */
static int read_file(int folder, const struct file *file, struct sample *sample) {
    int64_t raw = 0;
    if (!needed(sample, file->series))
        return -ENOENT;
    int error = sysfs_number(folder, file->name, &raw);
    if (error)
        report_status(sample, file->series, sysfs_status(error));
    else if (device_series[file->series].kind == KIND_TOTAL)
        report_count(sample, file->series, raw < 0 ? UINT64_MAX : (uint64_t)raw, 0);
    else if (raw || !file->zero_is_absent)
        report_value(sample, file->series, (double)raw * file->scale);
    return error;
}

void card_read_memory(int device, struct sample *sample) {
    for (size_t i = 0; i < COUNT_OF(memory_files); i++)
        read_file(device, &memory_files[i], sample);
}

static void note_hwmon(int folder, const char *name, void *context) {
    struct amd_card *card = context;
    (void)folder;
    if (text_starts(name, "hwmon"))
        text_format(card->hwmon, sizeof card->hwmon, "hwmon/%s", name);
}

/* Its number changes when the driver is reloaded, and it appears a moment after the card. */
static int open_hwmon(struct amd_card *card, int device) {
    int hwmon = sysfs_subfolder(device, card->hwmon);
    if (hwmon < 0) {
        sysfs_each(device, "hwmon", note_hwmon, card);
        hwmon = sysfs_subfolder(device, card->hwmon);
    }
    return hwmon;
}

void card_read_sensors(struct amd_card *card, int device, struct sample *sample) {
    for (size_t i = 0; i < COUNT_OF(device_files); i++)
        card_result(card, read_file(device, &device_files[i], sample));

    int hwmon = open_hwmon(card, device);
    for (size_t i = 0; i < COUNT_OF(hwmon_files); i++)
        card_result(card, read_file(hwmon, &hwmon_files[i], sample));
    sysfs_close(hwmon);
}

/* The file counts NAKs, so it never stands in for gpu_metrics' count of replays when that fails. */
void card_read_replays(int device, struct sample *sample) {
    if (sample->readings[SERIES_PCIE_REPLAYS].status == STATUS_UNSUPPORTED)
        read_file(device, &replay_file, sample);
}
