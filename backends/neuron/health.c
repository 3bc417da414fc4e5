/* ECC errors, and the components that the firmware calls unhealthy. */
#include "backends/neuron/chip.h"

#include <errno.h>
#include <string.h>

/* Driver 2.31 moved these folders. */
static int open_either(int chip, const char *newer, const char *older) {
    int folder = sysfs_subfolder(chip, newer);
    return folder == -ENOENT ? sysfs_subfolder(chip, older) : folder;
}

/* The basis says which files were there, so that sums of different ones are never compared. */
static void report_sum(int folder, const char *const *files, enum series_id id,
                       struct sample *sample) {
    uint64_t sum = 0;
    uint32_t present = 0;
    for (unsigned i = 0; files[i] && needed(sample, id); i++) {
        int64_t count = 0;
        int error = sysfs_number(folder, files[i], &count);
        if (error == -ENOENT)
            continue;
        if (error || count < 0 || count > UINT32_MAX) {
            report_status(sample, id, error == -EACCES ? STATUS_DENIED : STATUS_FAILED);
            return;
        }
        /* The driver adds up the low 16 bits of some registers, even if they read all ones. */
        if (id == SERIES_ECC_UNCORRECTED && count && count % UINT16_MAX == 0) {
            report_status(sample, id, STATUS_FAILED);
            report_state(
                sample, STATE_UNRESPONSIVE,
                "it does not answer on PCIe. Look in the kernel log; stop and start the instance");
            return;
        }
        sum += (uint64_t)count;
        present |= 1U << i;
    }
    if (present)
        report_count(sample, id, sum, present);
}

static bool is_zero(int counters, const char *name) {
    int64_t count = 0;
    return sysfs_number(counters, name, &count) == 0 && !count;
}

/* A memory is listed for corrected errors too, which do no harm. */
static bool is_harmless(const char *component, int counters) {
    if (strcmp(component, "hbm") == 0)
        return is_zero(counters, "mem_ecc_uncorrected") &&
               is_zero(counters, "mem_ecc_repairable_uncorrected");
    return strcmp(component, "sram") == 0 && is_zero(counters, "sram_ecc_uncorrected");
}

static void judge(char *components, int counters, struct sample *sample) {
    while (*components) {
        const char *component = text_cut(&components, ',');
        if (strcmp(component, "device_unreachable") == 0)
            report_state(sample, STATE_LOST, "the driver cannot reach it. Look in the kernel log");
        else if (text_made_of(component, LOWER_CASE "_") && !is_harmless(component, counters))
            report_state(sample, STATE_WARNING,
                         "its firmware calls %s unhealthy. Look in the kernel log; if it lasts, "
                         "stop and start the instance",
                         component);
    }
}

void neuron_read_health(int folder, struct sample *sample) {
    static const char *const corrected[] = {"mem_ecc_corrected", "sram_ecc_corrected", NULL};
    static const char *const uncorrected[] = {
        "mem_ecc_uncorrected", "mem_ecc_repairable_uncorrected", "sram_ecc_uncorrected", NULL};
    int counters = open_either(folder, "health_status/ecc_counters", "stats/hardware");
    report_sum(counters, corrected, SERIES_ECC_CORRECTED, sample);
    report_sum(counters, uncorrected, SERIES_ECC_UNCORRECTED, sample);

    char components[256];
    int health = open_either(folder, "health_status", "stats/hardware/health_status");
    sysfs_text(health, "unhealthy_components", components, sizeof components);
    sysfs_close(health);
    judge(components, counters, sample);
    sysfs_close(counters);
}
