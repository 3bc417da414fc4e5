#include "backends/amd/gpu_metrics.h"

#include <math.h>
#include <string.h>

#define PARTITIONS 8

struct place {
    uint16_t offset;
    uint8_t width;   /* bytes; 0 if this revision lacks the metric */
    uint8_t count;   /* elements; 0 means one */
    uint16_t stride; /* if set, the array is there once for each partition */
};

#define AT(metric, ...) [METRIC_##metric] = {.offset = __VA_ARGS__}

#define DISCRETE_CLOCKS AT(GFX_CLOCK, 54, 2), AT(MEMORY_CLOCK, 58, 2), AT(FAN_RPM, 72, 2)
#define SINCE_1_1                                                                                \
    AT(TEMP_EDGE, 4, 2), AT(TEMP_HOTSPOT, 6, 2), AT(TEMP_MEMORY, 8, 2), AT(GFX_ACTIVITY, 16, 2), \
        AT(MEMORY_ACTIVITY, 18, 2), AT(MEDIA_ACTIVITY, 20, 2), AT(SOCKET_POWER, 22, 2),          \
        AT(ENERGY, 24, 8), DISCRETE_CLOCKS, AT(PCIE_WIDTH, 74, 2), AT(PCIE_SPEED, 76, 2)
#define SINCE_1_4                                                           \
    AT(TEMP_HOTSPOT, 4, 2), AT(TEMP_MEMORY, 6, 2), AT(SOCKET_POWER, 10, 2), \
        AT(GFX_ACTIVITY, 12, 2), AT(MEMORY_ACTIVITY, 14, 2)
#define LINKS(width, replays, read)                                                         \
    AT(PCIE_WIDTH, width, 2), AT(PCIE_SPEED, (width) + 2, 2), AT(PCIE_REPLAYS, replays, 8), \
        AT(XGMI_READ, read, 8, 8), AT(XGMI_WRITTEN, (read) + 64, 8, 8)
#define CLOCKS(gfx) AT(GFX_CLOCK, gfx, 2, 8), AT(MEMORY_CLOCK, (gfx) + 40, 2)
#define RESIDENCIES(ticks)                                                                   \
    AT(TICKS, ticks, 4), AT(PROCHOT_TICKS, (ticks) + 4, 4), AT(POWER_TICKS, (ticks) + 8, 4), \
        AT(CHIP_THERMAL_TICKS, (ticks) + 12, 4), AT(BOARD_THERMAL_TICKS, (ticks) + 16, 4),   \
        AT(MEMORY_THERMAL_TICKS, (ticks) + 20, 4)
#define PARTITION_ENGINES(first, size, jpegs)                       \
    AT(JPEG_ACTIVITY, (first) + 32, 2, jpegs, size),                \
        AT(MEDIA_ACTIVITY, (first) + 32 + 2 * (jpegs), 2, 4, size), \
        AT(XCC_SUM, (first) + 40 + 2 * (jpegs), 8, 8, size)
#define LOAD_SUMS(gfx) AT(GFX_SUM, gfx, 4), AT(MEMORY_SUM, (gfx) + 4, 4)
#define SINCE_1_7                                                                    \
    SINCE_1_4, AT(ENERGY, 24, 8), RESIDENCIES(40), LINKS(68, 112, 136), CLOCKS(296), \
        LOAD_SUMS(76), AT(XGMI_STATUS, 264, 2, 8)
#define SINCE_2_1                                                                                \
    AT(TEMP_EDGE, 4, 2), AT(GFX_ACTIVITY, 28, 2), AT(SOCKET_POWER, 40, 2), AT(GFX_CLOCK, 76, 2), \
        AT(MEMORY_CLOCK, 80, 2)

// clang-format off
static const struct table_layout {
    uint8_t format, content;
    uint16_t size;
    struct place places[METRIC_COUNT];
} layouts[] = {
    {1, 0, 80,   {AT(TEMP_EDGE, 16, 2), AT(TEMP_HOTSPOT, 18, 2), AT(TEMP_MEMORY, 20, 2),
                  AT(GFX_ACTIVITY, 28, 2), AT(MEMORY_ACTIVITY, 30, 2), AT(MEDIA_ACTIVITY, 32, 2),
                  AT(SOCKET_POWER, 34, 2), AT(ENERGY, 36, 4), DISCRETE_CLOCKS,
                  AT(PCIE_WIDTH, 74, 1), AT(PCIE_SPEED, 75, 1)}},
    {1, 1, 96,   {SINCE_1_1}},
    {1, 2, 104,  {SINCE_1_1}},
    {1, 3, 120,  {SINCE_1_1, AT(VOLTAGE, 106, 2), AT(THROTTLE_BITS, 112, 8)}},
    {1, 4, 288,  {SINCE_1_4, AT(MEDIA_ACTIVITY, 16, 2, 4), AT(ENERGY, 24, 8), LINKS(48, 88, 104),
                  CLOCKS(240)}},
    {1, 5, 360,  {SINCE_1_4, AT(MEDIA_ACTIVITY, 16, 2, 4), AT(JPEG_ACTIVITY, 24, 2, 32),
                  AT(ENERGY, 88, 8), LINKS(112, 152, 176), CLOCKS(312)}},
    {1, 6, 1664, {SINCE_1_4, AT(ENERGY, 16, 8), RESIDENCIES(32), LINKS(60, 104, 128), CLOCKS(264),
                  LOAD_SUMS(68), PARTITION_ENGINES(312, 168, 32)}},
    {1, 7, 2208, {SINCE_1_7, PARTITION_ENGINES(344, 232, 32)}},
    {1, 8, 3872, {SINCE_1_7, PARTITION_ENGINES(344, 440, 40)}},
    {2, 0, 120,  {AT(TEMP_EDGE, 16, 2), AT(GFX_ACTIVITY, 40, 2), AT(SOCKET_POWER, 44, 2),
                  AT(GFX_CLOCK, 80, 2), AT(MEMORY_CLOCK, 84, 2)}},
    {2, 1, 120,  {SINCE_2_1}},
    {2, 2, 128,  {SINCE_2_1, AT(THROTTLE_BITS, 120, 8), AT(GFX_POWER, 46, 2)}},
    {2, 3, 152,  {SINCE_2_1, AT(THROTTLE_BITS, 120, 8), AT(GFX_POWER, 46, 2)}},
    {2, 4, 168,  {SINCE_2_1, AT(THROTTLE_BITS, 120, 8), AT(GFX_POWER, 46, 2)}},
    {3, 0, 264,  {AT(TEMP_EDGE, 4, 2), AT(GFX_ACTIVITY, 42, 2), AT(SOCKET_POWER, 112, 4),
                  AT(GFX_CLOCK, 174, 2), AT(MEMORY_CLOCK, 186, 2), AT(PROCHOT_TICKS, 228, 4),
                  AT(POWER_TICKS, 232, 4), AT(FAST_POWER_TICKS, 236, 4),
                  AT(SLOW_POWER_TICKS, 240, 4), AT(CHIP_THERMAL_TICKS, 248, 4),
                  AT(BOARD_THERMAL_TICKS, 252, 4), AT(GFX_POWER, 124, 4)}},
};

/* Revision 1.9 is a list of records, each named by an attribute id. */
static const struct {
    uint16_t id;
    enum amd_metric metric;
} attributes[] = {
    {0,  METRIC_TEMP_HOTSPOT},       {1,  METRIC_TEMP_MEMORY},         {3,  METRIC_SOCKET_POWER},
    {4,  METRIC_GFX_ACTIVITY},       {5,  METRIC_MEMORY_ACTIVITY},     {7,  METRIC_ENERGY},
    {9,  METRIC_TICKS},              {10, METRIC_PROCHOT_TICKS},       {11, METRIC_POWER_TICKS},
    {12, METRIC_CHIP_THERMAL_TICKS}, {13, METRIC_BOARD_THERMAL_TICKS}, {14, METRIC_MEMORY_THERMAL_TICKS},
    {16, METRIC_PCIE_WIDTH},         {17, METRIC_PCIE_SPEED},          {25, METRIC_PCIE_REPLAYS},
    {29, METRIC_XGMI_READ},          {30, METRIC_XGMI_WRITTEN},        {33, METRIC_GFX_CLOCK},
    {37, METRIC_MEMORY_CLOCK},       {41, METRIC_JPEG_ACTIVITY},       {42, METRIC_MEDIA_ACTIVITY},
    {20, METRIC_GFX_SUM},            {21, METRIC_MEMORY_SUM},          {31, METRIC_XGMI_STATUS},
    {43, METRIC_XCC_SUM},
};
// clang-format on

static uint64_t little_endian(const uint8_t *bytes, size_t width) {
    uint64_t value = 0;
    while (width--)
        value = value << 8 | bytes[width];
    return value;
}

/* The driver fills the table with ones first, so that is how an absent element reads. */
static void add_elements(struct metric_value *metric, const uint8_t *bytes, size_t width,
                         size_t count) {
    for (size_t i = 0; i < count; i++) {
        uint64_t value = little_endian(bytes + i * width, width);
        if (value == UINT64_MAX >> (64 - 8 * width))
            continue;
        if (__builtin_add_overflow(metric->sum, value, &metric->sum))
            metric->sum = UINT64_MAX;
        if (metric->count < KEPT_ELEMENTS)
            metric->elements[metric->count] = value;
        metric->count++;
        metric->members |= UINT32_C(1) << i % 32;
    }
}

static void decode_fixed(const uint8_t *bytes, const struct table_layout *layout,
                         struct gpu_metrics *table) {
    for (enum amd_metric metric = 0; metric < METRIC_COUNT; metric++) {
        struct place place = layout->places[metric];
        for (size_t part = 0; place.width && part < (place.stride ? PARTITIONS : 1); part++)
            add_elements(&table->metrics[metric], bytes + place.offset + part * place.stride,
                         place.width, place.count ? place.count : 1);
    }
}

static void decode_records(const uint8_t *bytes, size_t length, struct gpu_metrics *table) {
    size_t at = 8;
    for (uint64_t left = little_endian(bytes + 4, 4); left && at + 8 <= length; left--) {
        uint64_t descriptor = little_endian(bytes + at, 8);
        size_t count = descriptor & 0x3ff, id = descriptor >> 10 & 0x3ff;
        size_t type = descriptor >> 20 & 0xf, width = (size_t)1 << type / 2;
        at += 8;
        if (type > 7 || count * width > length - at)
            return;
        for (size_t i = 0; i < COUNT_OF(attributes); i++)
            if (attributes[i].id == id)
                add_elements(&table->metrics[attributes[i].metric], bytes + at, width, count);
        at += count * width;
    }
}

double gpu_metrics_gain(uint64_t before, uint64_t now) {
    uint32_t gain = (uint32_t)(now - before);
    return gain > INT32_MAX ? (double)INFINITY : gain;
}

bool gpu_metrics_decode(const uint8_t *bytes, size_t length, struct gpu_metrics *table) {
    memset(table, 0, sizeof *table);
    if (length < 8)
        return false;
    size_t size = little_endian(bytes, 2);
    table->format = bytes[2];
    table->content = bytes[3];
    if (table->format == 1 && table->content == 9) {
        decode_records(bytes, length, table);
        return true;
    }
    for (const struct table_layout *layout = layouts; layout < layouts + COUNT_OF(layouts);
         layout++) {
        if (layout->format != table->format || layout->content != table->content)
            continue;
        if (size != layout->size || length < size)
            return false;
        decode_fixed(bytes, layout, table);
        return true;
    }
    return false;
}
