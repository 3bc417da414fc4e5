/* Decodes amdgpu's binary gpu_metrics file. Pure: it knows layouts, not what to trust. */
#pragma once

#include "plugin/schema/base.h"

/* In the table's own units. Where it has an array, this is the mean, or for xGMI the sum. */
enum amd_metric {
    METRIC_TEMP_EDGE, /* on APUs, the graphics block in 0.01 C */
    METRIC_TEMP_HOTSPOT,
    METRIC_TEMP_MEMORY,
    METRIC_GFX_ACTIVITY,
    METRIC_MEMORY_ACTIVITY,
    METRIC_MEDIA_ACTIVITY,
    METRIC_JPEG_ACTIVITY,
    METRIC_SOCKET_POWER,
    METRIC_GFX_POWER, /* of an APU, in mW */
    METRIC_ENERGY,
    METRIC_GFX_CLOCK,
    METRIC_MEMORY_CLOCK,
    METRIC_FAN_RPM,
    METRIC_VOLTAGE,
    METRIC_PCIE_WIDTH,
    METRIC_PCIE_SPEED,
    METRIC_PCIE_REPLAYS,
    METRIC_XGMI_READ,
    METRIC_XGMI_WRITTEN,
    METRIC_XGMI_STATUS, /* of each link: 1 is up and 0 is down */
    METRIC_THROTTLE_BITS,
    METRIC_TICKS,   /* this and what follows accumulate */
    METRIC_GFX_SUM, /* the load in percent, added at each tick */
    METRIC_MEMORY_SUM,
    METRIC_XCC_SUM, /* the same for each compute die, partition by partition */
    METRIC_PROCHOT_TICKS,
    METRIC_POWER_TICKS,
    METRIC_FAST_POWER_TICKS,
    METRIC_SLOW_POWER_TICKS,
    METRIC_CHIP_THERMAL_TICKS,
    METRIC_BOARD_THERMAL_TICKS,
    METRIC_MEMORY_THERMAL_TICKS,
    METRIC_COUNT
};

#define KEPT_ELEMENTS 8

struct gpu_metrics {
    uint8_t format, content;
    struct metric_value {
        uint64_t sum;     /* of the elements that are available; all ones if it overflows */
        uint32_t count;   /* of those elements; 0 if the table does not have this metric */
        uint32_t members; /* which elements they are, as bits */
        uint64_t elements[KEPT_ELEMENTS]; /* the first of them */
    } metrics[METRIC_COUNT];
};

/* What an accumulator gained, or infinity if it went back. Some are 32 bits wide, so all are taken
 * to be. */
double gpu_metrics_gain(uint64_t before, uint64_t now);

/* False for an unknown revision, or a size that is wrong for the revision or for the file. */
bool gpu_metrics_decode(const uint8_t *bytes, size_t length, struct gpu_metrics *table);
