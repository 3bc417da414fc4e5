/* Readings from gpu_metrics: which of its fields to trust on which chip, and in what unit. */
#include "backends/amd/card.h"

#include <math.h>

#define ENERGY_UNIT_UJ (1e6 / 65536)
#define XGMI_UNIT_BYTES 1024

#define POWER_BITS UINT64_C(0x0000000000ff00ff) /* the power and current limits */
#define THERMAL_BITS UINT64_C(0x00000fef00000000)
#define HOTSPOT_BIT (UINT64_C(1) << 36)
#define HARDWARE_BITS UINT64_C(0x0000f00000000000) /* VRHOT and PROCHOT */
/* RDNA 3 sets the hotspot bit at idle, so it counts only when the hotspot really is hot. */
#define HOT_C 90

/* The text files win where they exist: the driver has already put them into one unit. A scale of 0
 * leaves the field out. An APU's activity is in % or in 0.01 %, depending on its firmware. */
static const struct gauge {
    enum amd_metric metric;
    enum series_id series;
    double scale, apu_scale;
    bool zero_is_absent;
} gauges[] = {
    {METRIC_TEMP_EDGE, SERIES_TEMP_CORE, 1, 0.01, true},
    {METRIC_TEMP_HOTSPOT, SERIES_TEMP_HOTSPOT, 1, 1, true},
    {METRIC_TEMP_MEMORY, SERIES_TEMP_MEMORY, 1, 1, true},
    {METRIC_GFX_ACTIVITY, SERIES_UTILIZATION, 1, 0, false},
    {METRIC_MEMORY_ACTIVITY, SERIES_MEMORY_BANDWIDTH, 1, 1, false},
    {METRIC_MEDIA_ACTIVITY, SERIES_ENGINE_MEDIA, 1, 1, false},
    {METRIC_JPEG_ACTIVITY, SERIES_ENGINE_JPEG, 1, 1, false},
    {METRIC_SOCKET_POWER, SERIES_POWER, 1, 1e-3, true},
    {METRIC_GFX_CLOCK, SERIES_CLOCK_CORE, 1e6, 1e6, true},
    {METRIC_MEMORY_CLOCK, SERIES_CLOCK_MEMORY, 1e6, 1e6, true},
    {METRIC_FAN_RPM, SERIES_FAN_RPM, 1, 1, true},
    {METRIC_VOLTAGE, SERIES_VOLTAGE, 1e-3, 1e-3, true},
    {METRIC_PCIE_WIDTH, SERIES_PCIE_WIDTH, 1, 1, true},
};

/* Fields that cannot be trusted on some chips. */
static const struct quirk {
    uint16_t pci_ids[5];
    enum amd_metric metric;
} quirks[] = {
    {{0x1636, 0x1638, 0x164c, 0x15e7}, METRIC_SOCKET_POWER}, /* Renoir: W or mW, by firmware */
    {{MI200_IDS}, METRIC_MEDIA_ACTIVITY},                    /* never measured */
};

static double scale_of(const struct gauge *gauge, const struct amd_card *card, uint8_t format) {
    for (const struct quirk *quirk = quirks; quirk < quirks + COUNT_OF(quirks); quirk++)
        for (const uint16_t *id = quirk->pci_ids; *id; id++)
            if (*id == card->sysfs.pci.id && quirk->metric == gauge->metric)
                return 0;
    return format == 1 ? gauge->scale : gauge->apu_scale;
}

static void report_gauges(const struct amd_card *card, const struct gpu_metrics *table,
                          struct sample *sample) {
    for (const struct gauge *gauge = gauges; gauge < gauges + COUNT_OF(gauges); gauge++) {
        struct metric_value value = table->metrics[gauge->metric];
        double scale = scale_of(gauge, card, table->format);
        if (value.count && scale > 0 && (value.sum || !gauge->zero_is_absent))
            report_value(sample, gauge->series, (double)value.sum / value.count * scale);
    }
    report_pcie_speed(sample, SERIES_PCIE_GENERATION,
                      (double)table->metrics[METRIC_PCIE_SPEED].sum / 10);
}

static void report_total(struct sample *sample, enum series_id id, struct metric_value value,
                         double scale, uint32_t source) {
    if (value.count)
        report_scaled(sample, id, value.sum, scale, source + value.members - 1);
}

static void report_counters(const struct amd_card *card, const struct gpu_metrics *table,
                            struct sample *sample) {
    const struct metric_value *metrics = table->metrics;
    /* Elsewhere its unit is unknown, or it stands still. It is 0 on a die without a meter. */
    bool unit_known = table->format == 1 && (table->content >= 4 || card_is_mi200(card));
    if (unit_known && metrics[METRIC_ENERGY].sum)
        report_total(sample, SERIES_ENERGY, metrics[METRIC_ENERGY], ENERGY_UNIT_UJ, 0);
    /* Not the same count as pcie_replay_count's, hence a basis of its own. */
    report_total(sample, SERIES_PCIE_REPLAYS, metrics[METRIC_PCIE_REPLAYS], 1, 1);
    report_total(sample, SERIES_LINK_RX, metrics[METRIC_XGMI_READ], XGMI_UNIT_BYTES, 0);
    report_total(sample, SERIES_LINK_TX, metrics[METRIC_XGMI_WRITTEN], XGMI_UNIT_BYTES, 0);
}

/* The driver leaves out a link that is disabled. */
static void report_links(const struct metric_value *status, struct sample *sample) {
    size_t element = 0;
    for (unsigned link = 0; link < KEPT_ELEMENTS; link++) {
        if (!(status->members >> link & 1))
            continue;
        uint64_t value = status->elements[element++];
        if (value <= 1)
            report_link(sample, link, value == 1);
    }
}

static void report_throttle_bits(const struct gpu_metrics *table, struct sample *sample) {
    if (!table->metrics[METRIC_THROTTLE_BITS].count)
        return;
    uint64_t bits = table->metrics[METRIC_THROTTLE_BITS].sum;
    double hotspot_c = (double)table->metrics[METRIC_TEMP_HOTSPOT].sum;
    bool hot = hotspot_c >= HOT_C && series_in_range(SERIES_TEMP_HOTSPOT, hotspot_c);
    report_value(sample, SERIES_THROTTLE_POWER, (bits & POWER_BITS) != 0);
    report_value(sample, SERIES_THROTTLE_THERMAL,
                 (bits & (THERMAL_BITS | (hot ? HOTSPOT_BIT : 0))) != 0);
    report_value(sample, SERIES_THROTTLE_HARDWARE, (bits & HARDWARE_BITS) != 0);
}

/* The most that any of some accumulators gained; negative if the tables have none of them, and
 * infinite if one went back. */
static double gain(const struct gpu_metrics *before, const struct gpu_metrics *now,
                   enum amd_metric first, enum amd_metric last) {
    double most = -1;
    for (enum amd_metric metric = first; metric <= last; metric++) {
        double ticks = gpu_metrics_gain(before->metrics[metric].sum, now->metrics[metric].sum);
        if (before->metrics[metric].count && now->metrics[metric].count && ticks > most)
            most = ticks;
    }
    return most;
}

static void report_residencies(const struct gpu_metrics *before, const struct gpu_metrics *now,
                               struct sample *sample) {
    static const struct {
        enum amd_metric first, last;
        enum series_id flag, time;
    } causes[] = {
        {METRIC_POWER_TICKS, METRIC_SLOW_POWER_TICKS, SERIES_THROTTLE_POWER, SERIES_TIME_POWER},
        {METRIC_CHIP_THERMAL_TICKS, METRIC_MEMORY_THERMAL_TICKS, SERIES_THROTTLE_THERMAL,
         SERIES_TIME_THERMAL},
        {METRIC_PROCHOT_TICKS, METRIC_PROCHOT_TICKS, SERIES_THROTTLE_HARDWARE,
         SERIES_TIME_HARDWARE},
    };
    double ticks = gain(before, now, METRIC_TICKS, METRIC_TICKS);
    bool clocked = ticks >= 0; /* APUs do not say how many ticks have passed */
    for (size_t i = 0; i < COUNT_OF(causes); i++) {
        double held = gain(before, now, causes[i].first, causes[i].last);
        if (held < 0)
            continue;
        if (isinf(held) || isinf(ticks) || (clocked && (ticks < 1 || held > ticks))) {
            report_status(sample, causes[i].flag, STATUS_FAILED);
            continue;
        }
        report_value(sample, causes[i].flag, held > 0);
        if (clocked)
            report_value(sample, causes[i].time, 1000 * held / ticks);
    }
}

static bool table_needed(const struct sample *sample) {
    bool any = group_wanted(GROUP_THROTTLE) || group_wanted(GROUP_ERRORS) ||
               group_wanted(GROUP_POWER) || group_wanted(GROUP_LINKS) ||
               group_wanted(GROUP_PROCESSES);
    for (size_t i = 0; i < COUNT_OF(gauges); i++)
        any |= needed(sample, gauges[i].series);
    return any;
}

static void report_table(const struct amd_card *card, const struct gpu_metrics *table,
                         struct sample *sample) {
    report_gauges(card, table, sample);
    report_counters(card, table, sample);
    report_links(&table->metrics[METRIC_XGMI_STATUS], sample);
    report_throttle_bits(table, sample);
    report_residencies(&card->previous, table, sample);
}

/* What the last good table gave is what has failed now. */
static void report_failure(const struct amd_card *card, enum status status, struct sample *sample) {
    struct sample before = {0};
    report_table(card, &card->previous, &before);
    for (enum series_id id = 0; id < SERIES_COUNT; id++)
        if (before.readings[id].status != STATUS_UNSUPPORTED)
            report_status(sample, id, status);
}

/* The driver writes zeros there, where it would leave all ones for a reading that is missing. */
static bool lacks_meter(const struct gpu_metrics *table) {
    struct metric_value power = table->metrics[METRIC_SOCKET_POWER];
    return power.count && !power.sum && !table->metrics[METRIC_ENERGY].sum;
}

void card_read_table(struct amd_card *card, int device, struct sample *sample) {
    uint8_t bytes[SYSFS_PAGE];
    card->table_status = STATUS_UNSUPPORTED;
    if (!table_needed(sample))
        return;
    ssize_t length = sysfs_bytes(device, "gpu_metrics", bytes, sizeof bytes);
    sample->time_ns = now_ns();
    card->table_status = liveness_note(&card->liveness, length < 0 ? (int)length : 0);
    if (length >= 0 && !gpu_metrics_decode(bytes, (size_t)length, &card->table))
        card->table_status = STATUS_FAILED;
}

void card_report_table(struct amd_card *card, struct sample *sample) {
    if (card->table_status != STATUS_VALUE) {
        report_failure(card, card->table_status, sample);
        return;
    }
    report_table(card, &card->table, sample);
    card->previous = card->table;
    card->second_die = card_has_two_dies(card) && lacks_meter(&card->table);
}

/* Only Van Gogh and Strix meter their graphics apart; elsewhere it shares a rail with the CPU. */
static bool has_own_rail(const struct amd_card *card) {
    bool van_gogh = card->sysfs.pci.id == 0x163f || card->sysfs.pci.id == 0x1435;
    return card->previous.metrics[METRIC_GFX_POWER].count &&
           (van_gogh || card->previous.format == 3);
}

/* An APU's meter covers its CPU too, and an MI250's its other die. */
void card_report_module(const struct amd_card *card, struct sample *sample) {
    if (!group_wanted(GROUP_POWER) || !(card->is_apu || card_has_two_dies(card)))
        return;
    sample->readings[SERIES_POWER_MODULE] = sample->readings[SERIES_POWER];
    if (has_own_rail(card))
        sample->readings[SERIES_POWER] =
            (struct reading){card->table_status,
                             .value = (double)card->previous.metrics[METRIC_GFX_POWER].sum / 1000};
}
