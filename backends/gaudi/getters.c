/* The figures that one call of libhlml gives. */
#include "backends/gaudi/card.h"

static void report(struct sample *sample, enum series_id id, enum status status, uint64_t raw,
                   double scale) {
    if (status == STATUS_VALUE)
        report_scaled(sample, id, raw, scale, 0);
    else
        report_status(sample, id, status);
}

static void read_load_and_memory(struct gaudi_card *card, struct sample *sample) {
    if (group_wanted(GROUP_UTILIZATION)) {
        hl_utilization load = {0};
        enum status status = HLML_GET(card, utilization_rates, &load);
        report(sample, SERIES_UTILIZATION, status, load.percent, 1);
    }
    if (group_wanted(GROUP_MEMORY)) {
        hl_memory memory = {0};
        enum status status = HLML_GET(card, memory_info, &memory);
        report(sample, SERIES_MEMORY_USED, status, memory.used, 1);
        report(sample, SERIES_MEMORY_TOTAL, status, memory.total, 1);
    }
}

static void read_heat_and_clocks(struct gaudi_card *card, struct sample *sample) {
    unsigned value = 0;
    if (group_wanted(GROUP_THERMAL)) {
        enum status status = HLML_GET(card, temperature, HL_TEMPERATURE_ON_CHIP, &value);
        report(sample, SERIES_TEMP_CORE, status, value, 1);
    }
    if (group_wanted(GROUP_CLOCKS)) {
        enum status status = HLML_GET(card, clock_info, HL_CLOCK_SOC, &value);
        report(sample, SERIES_CLOCK_CORE, status, value, 1e6);
        status = HLML_GET(card, max_clock_info, HL_CLOCK_SOC, &value);
        report(sample, SERIES_CLOCK_CORE_MAX, status, value, 1e6);
    }
    if (group_wanted(GROUP_THROTTLE)) {
        unsigned long long reasons = 0;
        enum status status = HLML_GET(card, current_clocks_throttle_reasons, &reasons);
        if (reasons == UINT64_MAX)
            status = STATUS_FAILED;
        report(sample, SERIES_THROTTLE_POWER, status, (reasons & HL_THROTTLE_POWER) != 0, 1);
        report(sample, SERIES_THROTTLE_THERMAL, status, (reasons & HL_THROTTLE_THERMAL) != 0, 1);
    }
}

static void read_errors(struct gaudi_card *card, struct sample *sample) {
    unsigned long long errors = 0;
    unsigned replays = 0;
    enum status status =
        HLML_GET(card, total_ecc_errors, HL_ECC_UNCORRECTED, HL_ECC_VOLATILE, &errors);
    report(sample, SERIES_ECC_UNCORRECTED, status, errors, 1);
    status = HLML_GET(card, pcie_replay_counter, &replays);
    report(sample, SERIES_PCIE_REPLAYS, status, replays == UINT32_MAX ? UINT64_MAX : replays, 1);
}

void gaudi_read_getters(struct gaudi_card *card, struct sample *sample) {
    read_load_and_memory(card, sample);
    read_heat_and_clocks(card, sample);
    if (group_wanted(GROUP_ERRORS))
        read_errors(card, sample);
}
