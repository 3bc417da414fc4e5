/* npu-smi goes on after a query of its own has failed, and prints 0 for the value. So a 0 is not
 * believed where it cannot be true, or where another output contradicts it. */
#include "backends/ascend/smi_report.h"

#include <math.h>
#include <strings.h>

unsigned smi_health(const struct smi_chip *row) {
    static const char *const words[] = {"OK", "Warning", "Alarm", "Critical"};
    unsigned health = NPU_HEALTHY;
    while (health < COUNT_OF(words) && strcasecmp(row->health, words[health]) != 0)
        health++;
    return health;
}

static bool is_zero(struct figure figure) {
    return figure_known(figure) && figure.value == 0;
}

bool smi_is_silent(const struct smi_chip *row) {
    const struct figure *figures = row->figures;
    return is_zero(figures[SMI_TEMPERATURE]) && is_zero(figures[SMI_DDR_TOTAL]) &&
           figures[SMI_HBM_TOTAL].value == 0;
}

static struct figure either(struct figure first, struct figure second) {
    return first.status >= second.status ? first : second;
}

static void report_loads(struct chip *chip, const struct figure *row, const struct smi_reply *reply,
                         struct sample *sample) {
    const struct figure *usages = reply->figures;
    /* Three loads come from one call, which gives zeros on a chip that does not support it. */
    bool hollow = row[SMI_AI_CORE].value > 0 && is_zero(usages[SMI_AI_CORE]) &&
                  is_zero(usages[SMI_VECTOR]) && is_zero(usages[SMI_WHOLE_LOAD]);
    report_figure(sample, SERIES_ENGINE_VECTOR,
                  hollow ? (struct figure){STATUS_FAILED, 0} : usages[SMI_VECTOR], 1);
    report_figure(sample, SERIES_ENGINE_AI_CPU, usages[SMI_AI_CPU], 1);
    report_figure(sample, SERIES_ENGINE_CTRL_CPU, usages[SMI_CTRL_CPU], 1);
    report_figure(sample, SERIES_MEMORY_BANDWIDTH,
                  usages[chip->memory == MEMORY_HBM ? SMI_HBM_BANDWIDTH : SMI_DDR_BANDWIDTH], 1);
    /* For a chip that is split into virtual ones, this line is left out and the table shows 0. */
    if (reply->has_chip)
        chip->is_split = usages[SMI_AI_CORE].status == STATUS_UNSUPPORTED;
    if (chip->is_split)
        return;
    struct figure cores = either(row[SMI_AI_CORE], usages[SMI_AI_CORE]);
    struct figure whole = either(row[SMI_WHOLE_LOAD], usages[SMI_WHOLE_LOAD]);
    report_figure(sample, SERIES_ENGINE_COMPUTE, cores, 1);
    if (hollow || !chip_report_whole_load(chip, sample, whole))
        report_figure(sample, SERIES_UTILIZATION, cores, 1);
}

static void report_facts(struct chip *chip, const struct smi_reply *common, struct sample *sample) {
    const struct figure *figures = common->figures;
    if (!chip->facts_known) {
        chip->cores = figure_unless_zero(figures[SMI_CORES], STATUS_FAILED);
        chip->rated_mhz = figure_unless_zero(figures[SMI_RATED_CLOCK], STATUS_FAILED);
        chip->facts_known = common->has_chip && chip->cores.status != STATUS_FAILED &&
                            chip->rated_mhz.status != STATUS_FAILED;
    }
    report_figure(sample, SERIES_CORES, chip->cores, 1);
    report_figure(sample, SERIES_CLOCK_CORE_MAX, chip->rated_mhz, 1e6);
}

static void report_power(struct chip *chip, struct figure own, struct figure card,
                         struct sample *sample) {
    if (!chip_owns_meter(chip, sample))
        return;
    own = chip_measured(chip, own);
    card = chip_measured(chip, card);
    chip->has_card_meter |= chip->first && figure_known(card);
    bool by_card = chip->has_card_meter || own.status == STATUS_UNSUPPORTED;
    chip_report_power(chip, sample, by_card ? card : own);
}

static void report_processes(const struct smi_chip *row, struct sample *sample) {
    if (!group_wanted(GROUP_PROCESSES))
        return;
    for (size_t i = 0; i < row->process_count; i++) {
        struct figure mib = row->processes[i].mib;
        report_process(sample, NULL, row->processes[i].pid,
                       figure_known(mib) && mib.value >= 0 ? mib.value * MIB : (double)NAN, NAN);
    }
    chip_end_processes(sample, row->process_list,
                       row->list_is_full ? (unsigned)row->process_count : 0);
}

static void report_health(struct chip *chip, unsigned health, const struct smi_reply *reply,
                          struct sample *sample) {
    if (reply->answered) {
        chip_report_codes(chip, health, &reply->error_codes);
        chip->codes_due = false;
    }
    /* The commands run before a read says what is due, so this is for the next one. */
    chip->codes_due |= sample->slow_due;
    chip_report_health(chip, sample, health);
}

void smi_report(struct chip *chip, const struct smi_chip *row,
                const struct smi_reply replies[QUERY_COUNT], struct sample *sample) {
    const struct figure *figures = row->figures;
    const struct smi_reply *common = &replies[QUERY_COMMON];
    report_health(chip, smi_health(row), &replies[QUERY_HEALTH], sample);
    if (smi_is_silent(row)) {
        report_state(sample, STATE_LOST, "%s", silent_chip);
        return;
    }
    report_figure(sample, SERIES_TEMP_CORE,
                  figure_unless_zero(figures[SMI_TEMPERATURE], STATUS_FAILED), 1);
    report_figure(sample, SERIES_CLOCK_CORE,
                  figure_unless_zero(common->figures[SMI_CLOCK], STATUS_FAILED), 1e6);
    chip_report_memory(chip, sample, MEMORY_HBM, figures[SMI_HBM_USED], figures[SMI_HBM_TOTAL]);
    chip_report_memory(chip, sample, MEMORY_DDR, figures[SMI_DDR_USED], figures[SMI_DDR_TOTAL]);
    report_loads(chip, figures, &replies[QUERY_USAGES], sample);
    report_facts(chip, common, sample);
    report_power(chip, figures[SMI_POWER], common->card_watts, sample);
    report_processes(row, sample);
}
