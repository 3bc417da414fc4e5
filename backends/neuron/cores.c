/* Memory and load, which the driver counts for each core. */
#include "backends/neuron/chip.h"

#include <errno.h>
#include <stdlib.h>

#define MAX_CORES 64
/* What a chip that is always busy would seem to be, were its counter in microseconds. */
#define AMBIGUOUS_PERCENT 1.1e-4

static unsigned count_cores(int chip) {
    char name[32];
    unsigned count = 0;
    while (count < MAX_CORES && text_format(name, sizeof name, "neuron_core%u", count) &&
           sysfs_exists(chip, name))
        count++;
    return count;
}

/* The sum wraps, as each counter does. */
static int sum_cores(int chip, unsigned cores, const char *counter, uint64_t most, uint64_t *sum) {
    *sum = 0;
    for (unsigned i = 0; i < cores; i++) {
        char path[128], text[32];
        uint64_t value;
        text_format(path, sizeof path, "neuron_core%u/stats/%s/total", i, counter);
        int error = sysfs_text(chip, path, text, sizeof text);
        if (error)
            return error;
        if (!text_u64(text, most, &value))
            return -EBADMSG;
        *sum += value;
    }
    return 0;
}

/* Before 2.30, a process's time is added only when it ends. */
static bool counts_time_live(const char *version) {
    char *rest;
    unsigned long major = strtoul(version, &rest, 10);
    return major > 2 || (major == 2 && *rest == '.' && strtoul(rest + 1, NULL, 10) >= 30);
}

/* AWS documents the unit as picoseconds in one place and microseconds in another. A gain that could
 * be either gives no value, so that a busy chip cannot pass for idle. */
static void read_load(struct neuron_chip *chip, int folder, unsigned cores, struct sample *sample) {
    uint64_t busy_ps;
    int error =
        sum_cores(folder, cores, "application/other_info/nc_time_in_use", UINT64_MAX, &busy_ps);
    if (error == -ENOENT) /* 2.30 */
        error = sum_cores(folder, cores, "other_info/nc_time_in_use", UINT64_MAX, &busy_ps);
    if (error) {
        report_status(sample, SERIES_UTILIZATION, sysfs_status(error));
        return;
    }
    double percent = busy_percent(&chip->busy, (struct busy_mark){busy_ps, now_ns()}, 1e-3 / cores);
    if (percent == 0 || percent > AMBIGUOUS_PERCENT)
        report_value(sample, SERIES_UTILIZATION, percent);
}

/* A counter that someone has cleared goes below zero at the next release. */
static void read_memory(int folder, unsigned cores, struct sample *sample) {
    uint64_t bytes;
    int error = sum_cores(folder, cores, "memory_usage/device_mem", UINT64_MAX / MAX_CORES, &bytes);
    if (error)
        report_status(sample, SERIES_MEMORY_USED, sysfs_status(error));
    else
        report_value(sample, SERIES_MEMORY_USED, (double)bytes);
}

void neuron_read_cores(struct neuron_chip *chip, int folder, struct sample *sample) {
    unsigned cores = count_cores(folder);
    if (!cores)
        return;
    report_value(sample, SERIES_CORES, cores);
    if (needed(sample, SERIES_MEMORY_USED))
        read_memory(folder, cores, sample);
    if (needed(sample, SERIES_UTILIZATION) && counts_time_live(sample->info[INFO_DRIVER]))
        read_load(chip, folder, cores, sample);
}
