/* The files that hold one number each. */
#include "backends/amd/card.h"

#include <math.h>

static const struct sensor_file memory_files[] = {
    {"mem_info_vram_used", 1, SERIES_MEMORY_USED, 0},
    {"mem_info_vram_total", 1, SERIES_MEMORY_TOTAL, ZERO_IS_ABSENT},
    {"mem_info_gtt_used", 1, SERIES_GTT_USED, 0},
    {"mem_info_gtt_total", 1, SERIES_GTT_TOTAL, 0},
    {0},
};

/* Never add pcie_bw, which sleeps for a second, or xgmi_error, which a read clears. */
static const struct sensor_file device_files[] = {
    {"gpu_busy_percent", 1, SERIES_UTILIZATION, 0},
    {"mem_busy_percent", 1, SERIES_MEMORY_BANDWIDTH, 0},
    {0},
};

static const struct sensor_file replay_files[] = {{"pcie_replay_count", 1, SERIES_PCIE_REPLAYS, 0},
                                                  {0}};

/* The driver fixes what each temperature channel means; it only hides those that a chip lacks. */
static const struct sensor_file hwmon_files[] = {
    {"temp1_input", 1e-3, SERIES_TEMP_CORE, ZERO_IS_ABSENT},
    {"temp2_input", 1e-3, SERIES_TEMP_HOTSPOT, ZERO_IS_ABSENT},
    {"temp3_input", 1e-3, SERIES_TEMP_MEMORY, ZERO_IS_ABSENT},
    {"power1_average", 1e-6, SERIES_POWER, ZERO_IS_ABSENT},
    {"power1_input", 1e-6, SERIES_POWER, ZERO_IS_ABSENT},
    {"power1_cap", 1e-6, SERIES_POWER_LIMIT, ZERO_IS_ABSENT | CACHED},
    {"freq1_input", 1, SERIES_CLOCK_CORE, 0},
    {"freq2_input", 1, SERIES_CLOCK_MEMORY, ZERO_IS_ABSENT},
    {"in0_input", 1e-3, SERIES_VOLTAGE, ZERO_IS_ABSENT},
    {"fan1_input", 1, SERIES_FAN_RPM, 0},
    {"pwm1", 100.0 / 255, SERIES_FAN_PERCENT, 0},
    {0},
};

void card_read_memory(int device, struct sample *sample) {
    sensors_read(device, memory_files, sample, NULL);
}

void card_read_sensors(struct amd_card *card, int device, struct sample *sample) {
    sensors_read(device, device_files, sample, &card->liveness);
    hwmon_read(device, hwmon_files, sample, &card->liveness);
}

/* The firmware slows the card down when any of these reaches its limit. */
static const struct {
    const char *limit;
    enum series_id series;
} channels[] = {
    {"temp1_crit", SERIES_TEMP_CORE},
    {"temp2_crit", SERIES_TEMP_HOTSPOT},
    {"temp3_crit", SERIES_TEMP_MEMORY},
};

enum { EDGE, HOTSPOT };

static void read_slowdown_limits(struct amd_card *card, int device) {
    int hwmon = hwmon_open(device);
    for (size_t i = 0; i < COUNT_OF(channels); i++) {
        int64_t millidegrees;
        if (!sysfs_number(hwmon, channels[i].limit, &millidegrees))
            card->slowdown_c[i] = (double)millidegrees / 1000;
    }
    sysfs_close(hwmon);
    if (card_is_mi200(card)) /* the driver leaves a default there */
        card->slowdown_c[EDGE] = 0;
}

void card_read_margin(struct amd_card *card, int device, struct sample *sample) {
    if (sample->slow_due && needed(sample, SERIES_THERMAL_MARGIN))
        read_slowdown_limits(card, device);
    /* On the chips that have no hotspot sensor, the edge's limit is where they shut down. */
    if (card->slowdown_c[HOTSPOT] <= 0)
        return;
    double margin = INFINITY;
    for (size_t i = 0; i < COUNT_OF(channels); i++) {
        const struct reading *now = &sample->readings[channels[i].series];
        if (card->slowdown_c[i] <= 0 || now->status == STATUS_UNSUPPORTED)
            continue;
        if (now->status != STATUS_VALUE || !series_in_range(channels[i].series, now->value)) {
            report_status(sample, SERIES_THERMAL_MARGIN, STATUS_FAILED);
            return;
        }
        if (card->slowdown_c[i] - now->value < margin)
            margin = card->slowdown_c[i] - now->value;
    }
    if (!isinf(margin))
        report_value(sample, SERIES_THERMAL_MARGIN, margin);
}

/* The file counts NAKs, so it never stands in for gpu_metrics' count of replays when that fails. */
void card_read_replays(int device, struct sample *sample) {
    if (sample->readings[SERIES_PCIE_REPLAYS].status == STATUS_UNSUPPORTED)
        sensors_read(device, replay_files, sample, NULL);
}
