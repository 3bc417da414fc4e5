/* The rails that a module's INA3221 chips measure. Only their labels are the same everywhere. */
#include "backends/jetson/jetson.h"
#include "backends/shared/sysfs.h"

#include <string.h>

#define CHANNELS 3 /* those after them are shunt voltages and sums */

static const struct rail {
    const char *label;
    enum series_id series;
    const char *also_feeds;
} rails[] = {
    {"POM_5V_GPU", SERIES_POWER, NULL},
    {"VDD_GPU", SERIES_POWER, NULL},
    {"VDD_SYS_GPU", SERIES_POWER, NULL},
    {"GPU", SERIES_POWER, NULL},
    {"VDD_CPU_GPU", SERIES_POWER, "the CPU"},
    {"VDD_CPU_GPU_CV", SERIES_POWER, "the CPU and the vision accelerators"},
    {"VDD_GPU_SOC", SERIES_POWER, "the SoC's other engines"},
    {"POM_5V_IN", SERIES_POWER_MODULE, NULL},
    {"VDD_IN", SERIES_POWER_MODULE, NULL},
};

/* NULL unless the file names a rail that is still needed, since each reading is an I2C transfer. */
static const struct rail *find_rail(int chip, const char *file, const struct sample *sample) {
    char label[32];
    sysfs_text(chip, file, label, sizeof label);
    for (const struct rail *rail = rails; rail < rails + COUNT_OF(rails); rail++)
        if (strcmp(rail->label, label) == 0 && needed(sample, rail->series))
            return rail;
    return NULL;
}

static void report_rail(struct sample *sample, const struct rail *rail, int error, double watts) {
    if (error) {
        report_status(sample, rail->series, sysfs_status(error));
        return;
    }
    report_value(sample, rail->series, watts);
    if (rail->also_feeds)
        report_notice("the GPU's rail %s also feeds %s. Its power, and the energy that users and "
                      "jobs are charged, include that",
                      rail->label, rail->also_feeds);
}

/* L4T 34 and later. */
static void read_hwmon(int folder, const char *name, void *sample) {
    static const char *const files[CHANNELS][3] = {{"in1_label", "in1_input", "curr1_input"},
                                                   {"in2_label", "in2_input", "curr2_input"},
                                                   {"in3_label", "in3_input", "curr3_input"}};
    char kind[16];
    int chip = sysfs_subfolder(folder, name);
    sysfs_text(chip, "name", kind, sizeof kind);
    for (size_t i = 0; i < CHANNELS && strcmp(kind, "ina3221") == 0; i++) {
        const struct rail *rail = find_rail(chip, files[i][0], sample);
        if (!rail)
            continue;
        int64_t millivolts = 0, milliamperes = 0;
        int error = sysfs_number(chip, files[i][1], &millivolts);
        if (!error)
            error = sysfs_number(chip, files[i][2], &milliamperes);
        report_rail(sample, rail, error, (double)millivolts * (double)milliamperes / 1e6);
    }
    sysfs_close(chip);
}

/* L4T 32. */
static void read_iio(int folder, const char *name, void *sample) {
    static const char *const files[CHANNELS][2] = {{"rail_name_0", "in_power0_input"},
                                                   {"rail_name_1", "in_power1_input"},
                                                   {"rail_name_2", "in_power2_input"}};
    if (!text_starts(name, "iio:device"))
        return;
    int chip = sysfs_subfolder(folder, name);
    for (size_t i = 0; i < CHANNELS; i++) {
        const struct rail *rail = find_rail(chip, files[i][0], sample);
        if (!rail)
            continue;
        int64_t milliwatts = 0;
        int error = sysfs_number(chip, files[i][1], &milliwatts);
        report_rail(sample, rail, error, (double)milliwatts / 1e3);
    }
    sysfs_close(chip);
}

static void read_i2c_device(int folder, const char *name, void *sample) {
    sysfs_each(folder, name, read_iio, sample);
}

void jetson_read_power(struct sample *sample) {
    if (!group_wanted(GROUP_POWER))
        return;
    int sys = sysfs_folder("sys");
    sysfs_each(sys, "class/hwmon", read_hwmon, sample);
    sysfs_each(sys, "bus/i2c/drivers/ina3221x", read_i2c_device, sample);
    sysfs_close(sys);
}
