/* A chip's readings, from DCMI. */
#include "backends/ascend/library.h"

#include <string.h>

/* Each of the two calls for traffic blocks this long. */
#define TRAFFIC_SAMPLE_MS 100

enum call { CALL_LOAD, CALL_CLOCK, CALL_TEMPERATURE, CALL_VOLTAGE, CALL_POWER };

static const struct dcmi_getter {
    enum series_id id;
    enum call call;
    int kind;
    double scale;
} getters[] = {
    {SERIES_ENGINE_VECTOR, CALL_LOAD, NPU_LOAD_VECTOR, 1},
    {SERIES_ENGINE_AI_CPU, CALL_LOAD, NPU_LOAD_AI_CPU, 1},
    {SERIES_ENGINE_CTRL_CPU, CALL_LOAD, NPU_LOAD_CTRL_CPU, 1},
    {SERIES_CLOCK_CORE, CALL_CLOCK, NPU_CLOCK_CURRENT, 1e6},
    {SERIES_TEMP_CORE, CALL_TEMPERATURE, 0, 1},
    {SERIES_VOLTAGE, CALL_VOLTAGE, 0, 0.01},
};

/* All ones in a signed field would pass for -1 degree. */
static struct figure unless_marker(struct figure figure) {
    return figure_known(figure) && figure.value == -1 ? (struct figure){STATUS_FAILED, 0} : figure;
}

static struct figure get(struct chip *chip, struct sample *sample, enum call call, int kind) {
    unsigned natural = 0;
    int integer = 0, result;
    if (call == CALL_LOAD)
        result = UNLESS_REFUSED(chip, load[kind], DCMI(chip, load, kind, &natural));
    else if (call == CALL_CLOCK)
        result = UNLESS_REFUSED(chip, clock[kind], DCMI(chip, clock_mhz, kind, &natural));
    else if (call == CALL_VOLTAGE)
        result = DCMI_ASK(chip, voltage, &natural);
    else if (call == CALL_TEMPERATURE)
        result = DCMI_ASK(chip, temperature, &integer);
    else
        result = DCMI_ASK(chip, power, &integer);
    return unless_marker(
        (struct figure){dcmi_result(chip, sample, result), (double)natural + integer});
}

static void read_load(struct chip *chip, struct sample *sample) {
    bool stand_in =
        needed(sample, SERIES_UTILIZATION) &&
        !chip_report_whole_load(chip, sample, get(chip, sample, CALL_LOAD, NPU_LOAD_WHOLE));
    if (!stand_in && !needed(sample, SERIES_ENGINE_COMPUTE))
        return;
    struct figure cores = get(chip, sample, CALL_LOAD, NPU_LOAD_AI_CORE);
    report_figure(sample, SERIES_ENGINE_COMPUTE, cores, 1);
    if (stand_in)
        report_figure(sample, SERIES_UTILIZATION, cores, 1);
}

static struct figure get_watts(struct chip *chip, struct sample *sample, bool of_card) {
    struct figure watts;
    if (of_card) {
        /* The MCU is another device, and says nothing of whether the chip is alive. */
        int deciwatts = 0;
        watts.status = dcmi_status(
            UNLESS_REFUSED(chip, card_power, DCMI_V1(card_power, chip->card, &deciwatts)));
        watts.value = deciwatts;
    } else
        watts = get(chip, sample, CALL_POWER, 0);
    watts.value /= 10;
    return chip_measured(chip, watts);
}

static void read_power(struct chip *chip, struct sample *sample) {
    if (!chip_owns_meter(chip, sample) || !needed(sample, SERIES_POWER))
        return;
    bool several = chip->first;
    struct figure watts = get_watts(chip, sample, several);
    if (watts.status == STATUS_UNSUPPORTED)
        watts = get_watts(chip, sample, !several);
    chip_report_power(chip, sample, watts);
}

/* Where a driver has no such sensor, it leaves a zero. */
static struct figure unless_zero(enum status status, double value) {
    return figure_unless_zero((struct figure){status, value}, STATUS_UNSUPPORTED);
}

/* Also finds out which memory is the main one. */
static void read_hbm(struct chip *chip, struct sample *sample) {
    bool wanted = needed(sample, SERIES_MEMORY_USED) || needed(sample, SERIES_MEMORY_BANDWIDTH) ||
                  needed(sample, SERIES_TEMP_MEMORY) || needed(sample, SERIES_CLOCK_MEMORY) ||
                  (group_wanted(GROUP_ERRORS) && chip->memory == MEMORY_UNKNOWN);
    if (!wanted)
        return;
    union npu_reply reply = {0};
    const struct npu_hbm *hbm = &reply.hbm;
    enum status status = dcmi_result(chip, sample, DCMI_ASK(chip, hbm, &reply.hbm));
    enum status size = unless_zero(status, (double)hbm->total_mib).status;
    if (size == STATUS_VALUE)
        chip->memory = MEMORY_HBM;
    else if (size == STATUS_UNSUPPORTED && chip->memory == MEMORY_UNKNOWN)
        chip->memory = MEMORY_DDR;
    if (chip->memory == MEMORY_DDR)
        return;
    if (status == STATUS_VALUE && size != STATUS_VALUE)
        status = STATUS_FAILED;
    chip_report_memory(chip, sample, MEMORY_HBM, (struct figure){status, (double)hbm->used_mib},
                       (struct figure){status, (double)hbm->total_mib});
    report_figure(sample, SERIES_MEMORY_BANDWIDTH, (struct figure){status, hbm->bandwidth_percent},
                  1);
    report_figure(sample, SERIES_TEMP_MEMORY, unless_marker(unless_zero(status, hbm->celsius)), 1);
    report_figure(sample, SERIES_CLOCK_MEMORY, unless_zero(status, hbm->clock_mhz), 1e6);
}

static void read_ddr(struct chip *chip, struct sample *sample) {
    bool is_main = chip->memory == MEMORY_DDR;
    if (is_main && needed(sample, SERIES_MEMORY_BANDWIDTH))
        report_figure(sample, SERIES_MEMORY_BANDWIDTH,
                      get(chip, sample, CALL_LOAD, NPU_LOAD_DDR_BANDWIDTH), 1);
    if (chip->memory == MEMORY_UNKNOWN ||
        !(group_wanted(GROUP_MEMORY) || (is_main && needed(sample, SERIES_CLOCK_MEMORY))))
        return;
    union npu_reply reply = {0};
    const struct npu_ddr *ddr = &reply.ddr;
    int result = UNLESS_REFUSED(chip, ddr, DCMI_V1(ddr, chip->card, chip->number, &reply.ddr));
    enum status status = dcmi_result(chip, sample, result);
    /* A marker in place of what is free makes this negative, and the plugin rejects it. */
    double used_mib = (double)ddr->total_mib - (double)ddr->free_mib;
    chip_report_memory(chip, sample, MEMORY_DDR, (struct figure){status, used_mib},
                       (struct figure){status, (double)ddr->total_mib});
    if (is_main)
        report_figure(sample, SERIES_CLOCK_MEMORY, unless_zero(status, ddr->clock_mhz), 1e6);
}

static void report_errors(struct sample *sample, enum series_id id, enum status status,
                          unsigned count) {
    if (status == STATUS_VALUE)
        report_count(sample, id, count == UINT32_MAX ? UINT64_MAX : count, 0);
    else
        report_status(sample, id, status);
}

static void ask_for_ecc(struct chip *chip, struct sample *sample) {
    union npu_reply reply = {0};
    int kind = chip->memory == MEMORY_HBM ? NPU_MEMORY_HBM : NPU_MEMORY_DDR;
    enum status status = dcmi_result(chip, sample, DCMI_ASK(chip, ecc, kind, &reply.ecc));
    chip->ecc = reply.ecc;
    chip->ecc_status = unless_zero(status, reply.ecc.enabled).status;
    chip->ecc_known = status != STATUS_FAILED;
}

static void read_ecc(struct chip *chip, struct sample *sample) {
    if (!group_wanted(GROUP_ERRORS) || chip->memory == MEMORY_UNKNOWN)
        return;
    if (sample->slow_due || !chip->ecc_known)
        ask_for_ecc(chip, sample);
    const struct npu_ecc *ecc = &chip->ecc;
    enum status status = chip->ecc_status;
    report_errors(sample, SERIES_ECC_CORRECTED, status, ecc->corrected);
    report_errors(sample, SERIES_ECC_UNCORRECTED, status, ecc->uncorrected);
    /* The library leaves zeros here for the 310, the 310B and a 310P that is an SoC. */
    const char *family = strstr(chip->info[INFO_MODEL], "310");
    if (*chip->info[INFO_MODEL] && (!family || (family[3] == 'P' && *chip->info[INFO_BUS])))
        report_figure(
            sample, SERIES_RETIRED_PAGES,
            (struct figure){status, (double)ecc->pages_corrected + ecc->pages_uncorrected}, 1);
}

static void read_traffic(struct chip *chip, struct sample *sample) {
    if (!group_wanted(GROUP_SAMPLED_LINKS) || !group_wanted(GROUP_LINKS))
        return;
    union npu_reply reply = {0};
    const struct npu_pcie_traffic *pcie = &reply.pcie;
    reply.pcie.sample_ms = TRAFFIC_SAMPLE_MS;
    enum status status = dcmi_result(chip, sample, DCMI_ASK(chip, pcie_traffic, &reply.pcie));
    double rx = (double)pcie->rx_posted.mean + pcie->rx_unposted.mean + pcie->rx_completions.mean;
    double tx = (double)pcie->tx_posted.mean + pcie->tx_unposted.mean + pcie->tx_completions.mean;
    report_figure(sample, SERIES_PCIE_RX, (struct figure){status, rx}, 1000 * MIB);
    report_figure(sample, SERIES_PCIE_TX, (struct figure){status, tx}, 1000 * MIB);

    reply = (union npu_reply){0};
    reply.hccs.sample_ms = TRAFFIC_SAMPLE_MS;
    int result = UNLESS_REFUSED(chip, hccs_traffic,
                                DCMI_V1(hccs_traffic, chip->card, chip->number, &reply.hccs));
    status = dcmi_result(chip, sample, result);
    report_figure(sample, SERIES_LINK_RX, (struct figure){status, reply.hccs.rx_gib_s}, 1024 * MIB);
    report_figure(sample, SERIES_LINK_TX, (struct figure){status, reply.hccs.tx_gib_s}, 1024 * MIB);
}

void dcmi_read_getters(struct chip *chip, struct sample *sample) {
    read_load(chip, sample);
    read_power(chip, sample);
    for (const struct dcmi_getter *row = getters; row < getters + COUNT_OF(getters); row++)
        if (needed(sample, row->id))
            report_figure(sample, row->id, get(chip, sample, row->call, row->kind), row->scale);
    if (needed(sample, SERIES_CLOCK_CORE_MAX) &&
        !(figure_known(chip->rated_mhz) &&
          series_in_range(SERIES_CLOCK_CORE_MAX, chip->rated_mhz.value * 1e6)))
        chip->rated_mhz = get(chip, sample, CALL_CLOCK, NPU_CLOCK_RATED);
    report_figure(sample, SERIES_CLOCK_CORE_MAX, chip->rated_mhz, 1e6);
    report_figure(sample, SERIES_CORES, chip->cores, 1);
    read_hbm(chip, sample);
    read_ddr(chip, sample);
    read_ecc(chip, sample);
    read_traffic(chip, sample);
}
