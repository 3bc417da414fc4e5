/* The neuron backend. It never opens /dev/neuronN, which takes one of the chip's process slots. */
#include "backends/neuron/chip.h"
#include "backends/process/drm.h"
#include "backends/shared/info.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>

#define CLASS "sys/class/neuron_device"
#define PREFIX "neuron"

/* Both by the driver's number, which follows the chips' wiring. */
static struct neuron_chip chips[MAX_DEVICES];
static bool listed[MAX_DEVICES];
static uint32_t numbers[MAX_DEVICES]; /* by position */

static void consider_chip(int folder, const char *name, void *unused) {
    uint64_t number;
    struct stat node;
    (void)unused;
    if (!text_starts(name, PREFIX) || !text_u64(name + strlen(PREFIX), MAX_DEVICES - 1, &number))
        return;
    listed[number] = true;
    if (fstatat(folder, name, &node, 0) == 0 && node.st_ino != chips[number].inode)
        chips[number] = (struct neuron_chip){.inode = node.st_ino};
}

static uint32_t list_chips(struct fault *fault) {
    uint32_t count = 0;
    memset(listed, 0, sizeof listed);
    int folder = sysfs_folder(CLASS);
    int error = sysfs_each(folder, ".", consider_chip, NULL);
    sysfs_close(folder);
    for (uint32_t number = 0; number < MAX_DEVICES; number++)
        if (listed[number])
            numbers[count++] = number;
    if (count)
        drm_refresh();
    else if (error && error != -ENOENT)
        report_fault(fault, FAULT_BROKEN,
                     "cannot list %s/" CLASS ": %s. Check SysRoot and this user's permissions",
                     settings.sysroot, strerror(-error));
    else
        report_fault(fault, error ? FAULT_ABSENT : FAULT_EMPTY, "no chip under %s/" CLASS,
                     settings.sysroot);
    return count;
}

/* The serial number comes from the firmware, and each failure adds a line to the kernel log. */
static void identify_chip(struct sample *sample) {
    uint32_t number = numbers[sample->position];
    struct neuron_chip *chip = &chips[number];
    text_format(sample->key, KEY_SIZE, PREFIX "%u", number);
    text_format(sample->label, LABEL_SIZE, "%u", number);
    int folder = sysfs_folder(CLASS "/%s", sample->key);
    sysfs_text(folder, "info/architecture/device_name", sample->info[INFO_MODEL], INFO_SIZE);
    if (sample->slow_due)
        info_read(chip->serial, folder, "info/serial_number");
    sysfs_close(folder);
    text_copy(sample->info[INFO_UUID], INFO_SIZE, chip->serial);
    text_copy(sample->info[INFO_SERIAL], INFO_SIZE, chip->serial);
    sysfs_module_version("neuron", sample->info[INFO_DRIVER]);
}

/* Drivers before 2.31 have the size only in their address maps. */
static void read_memory_size(struct sample *sample) {
    static const struct {
        const char *model;
        int64_t gib;
    } sizes[] = {{"Inferentia", 8},
                 {"Inferentia2", 32},
                 {"Trainium1", 32},
                 {"Trainium2", 96},
                 {"Trainium3", 144}};
    int64_t gib = 0;
    if (!needed(sample, SERIES_MEMORY_TOTAL))
        return;
    int soc = sysfs_folder(CLASS "/neuron_soc");
    int error = sysfs_number(soc, "hbm_capacity", &gib);
    sysfs_close(soc);
    for (size_t i = 0; error == -ENOENT && i < COUNT_OF(sizes); i++)
        if (strcmp(sizes[i].model, sample->info[INFO_MODEL]) == 0)
            gib = sizes[i].gib;
    if (gib)
        report_value(sample, SERIES_MEMORY_TOTAL, (double)gib * 0x1p30);
    else
        report_status(sample, SERIES_MEMORY_TOTAL, sysfs_status(error));
}

static void read_chip(struct sample *sample) {
    int folder = sysfs_folder(CLASS "/%s", sample->key);
    neuron_read_cores(&chips[numbers[sample->position]], folder, sample);
    neuron_read_health(folder, sample);
    sysfs_close(folder);
    read_memory_size(sample);
    drm_report(sample, sample->key, false);
}

static void name_node(const struct sample *sample, name_visit *visit) {
    char node[64];
    text_format(node, sizeof node, "/dev/neuron%s", sample->label);
    visit(NULL, node);
}

/* It names no PCI vendor, since Amazon's id is also that of an instance's display and disks. */
const struct backend neuron_backend = {
    .list = list_chips,
    .identify = identify_chip,
    .read = read_chip,
    .other_names = name_node,
};
