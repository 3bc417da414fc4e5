#include "backends/ascend/chip.h"

#include <string.h>

/* An idle chip shows up to about 4 GiB in use. */
#define DRIVERS_OWN_MIB 5120

const char dead_card[] = "a card failed to start, and the driver lists it as -1. Look in the "
                         "kernel log; it may need a reset";

const char silent_chip[] =
    "npu-smi shows only zeros for it. Look in the kernel log; it may need a reset";

void chip_set_key(struct chip *chip, const char *bus) {
    text_copy(chip->info[INFO_BUS], INFO_SIZE, bus);
    if (*bus)
        text_format(chip->key, KEY_SIZE, "%s_%d", bus, chip->number);
    else
        text_format(chip->key, KEY_SIZE, "card%d_%d", chip->card, chip->number);
}

void chip_identify(const struct chip *chip, struct sample *sample) {
    if (*chip->problem) {
        report_state(sample, STATE_LOST, "%s", chip->problem);
        return;
    }
    text_format(sample->label, LABEL_SIZE, "%d_%d", chip->card, chip->number);
    text_copy(sample->key, KEY_SIZE, chip->key);
    memcpy(sample->info, chip->info, sizeof sample->info);
}

void report_figure(struct sample *sample, enum series_id id, struct figure figure, double scale) {
    if (figure_known(figure))
        report_value(sample, id, figure.value * scale);
    else
        report_status(sample, id, figure.status);
}

bool chip_report_whole_load(struct chip *chip, struct sample *sample, struct figure percent) {
    chip->has_whole_load |= figure_known(percent);
    if (chip->has_whole_load)
        report_figure(sample, SERIES_UTILIZATION, percent, 1);
    return chip->has_whole_load;
}

void chip_report_memory(const struct chip *chip, struct sample *sample, enum main_memory pool,
                        struct figure used, struct figure total) {
    bool second = pool == MEMORY_DDR && chip->memory == MEMORY_HBM;
    if (figure_known(total) && total.value == 0)
        used.status = total.status = second ? STATUS_UNSUPPORTED : STATUS_FAILED;
    else if (figure_known(total) && !series_in_range(SERIES_MEMORY_TOTAL, total.value * MIB))
        used.status = STATUS_FAILED; /* DDR's is computed from the total */
    report_figure(sample, second ? SERIES_DDR_USED : SERIES_MEMORY_USED, used, MIB);
    report_figure(sample, second ? SERIES_DDR_TOTAL : SERIES_MEMORY_TOTAL, total, MIB);
}

static bool processes_explain_memory(const struct sample *sample) {
    const struct reading *used = &sample->readings[SERIES_MEMORY_USED];
    double listed = 0;
    for (size_t i = 0; i < sample->process_count; i++)
        listed += sample->processes[i].memory;
    return used->status == STATUS_VALUE && used->value - listed <= DRIVERS_OWN_MIB * MIB;
}

/* Jobs run workers in powers of two, so lists of just the limit are common. Energy is shared by
 * memory, so such a list bills the right users unless memory is missing from it. */
void chip_end_processes(struct sample *sample, enum status status, unsigned limit) {
    if (limit && !processes_explain_memory(sample)) {
        report_process_limit(limit);
        status = STATUS_FAILED;
    }
    report_process_source(sample, status);
}

bool chip_owns_meter(const struct chip *chip, struct sample *sample) {
    if (chip->first && chip->first != chip)
        text_copy(sample->meter, KEY_SIZE, chip->first->key);
    return !chip->first || chip->first == chip;
}

void chip_report_power(const struct chip *chip, struct sample *sample, struct figure watts) {
    report_figure(sample, SERIES_POWER, watts, 1);
    if (chip->first)
        report_figure(sample, SERIES_POWER_MODULE, watts, 1);
}

/* The 310 gives its rating. Until the model is known, any chip may be one. */
static bool is_rating(const struct chip *chip, double watts) {
    const char *model = chip->info[INFO_MODEL], *family = strstr(model, "310");
    return watts == 12.8 && (!*model || (family && !family[3]));
}

struct figure chip_measured(const struct chip *chip, struct figure watts) {
    if (!figure_known(watts))
        return watts;
    if (watts.value == 0 || is_rating(chip, watts.value))
        watts.status = STATUS_UNSUPPORTED;
    /* The MCU's markers, which would pass for about 3.3 kW, and all ones in the chip's 16 bits. */
    if (watts.value == 0x7ffd / 10.0 || watts.value == 0x7fff / 10.0 ||
        watts.value == 0xffff / 10.0)
        watts.status = STATUS_FAILED;
    return watts;
}
