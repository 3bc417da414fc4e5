/* A chip's PCIe link. Neither DCMI nor npu-smi tells of it, so it comes from sysfs. */
#include "backends/ascend/chip.h"
#include "backends/shared/sysfs.h"

#include <stdlib.h>

/* These give 0 for what is not known. */
static double lanes(int device, const char *name) {
    int64_t count;
    return sysfs_number(device, name, &count) < 0 || count < 0 || count > 32 ? 0 : (double)count;
}

static double generation(int device, const char *name) {
    static const long whole_gt_s[] = {2, 5, 8, 16, 32, 64};
    char text[32];
    if (sysfs_text(device, name, text, sizeof text) < 0)
        return 0;
    for (size_t i = 0; i < COUNT_OF(whole_gt_s); i++)
        if (strtol(text, NULL, 10) == whole_gt_s[i])
            return (double)i + 1;
    return 0;
}

static double smaller(double a, double b) {
    return a < b ? a : b;
}

static void report_known(struct sample *sample, enum series_id id, double value) {
    if (value > 0)
        report_value(sample, id, value);
}

void chip_read_pcie(struct chip *chip, struct sample *sample) {
    if (!group_wanted(GROUP_LINKS) || !*chip->info[INFO_BUS] || sample->state == STATE_LOST)
        return;
    int device = sysfs_folder("sys/bus/pci/devices/%s", chip->info[INFO_BUS]);
    if (sample->slow_due) {
        chip->most_lanes =
            smaller(lanes(device, "max_link_width"), lanes(device, "../max_link_width"));
        chip->best_generation =
            smaller(generation(device, "max_link_speed"), generation(device, "../max_link_speed"));
    }
    /* With no port above it, the chip is on no real link, whatever its registers say. */
    if (chip->most_lanes > 0) {
        report_known(sample, SERIES_PCIE_WIDTH, lanes(device, "current_link_width"));
        report_known(sample, SERIES_PCIE_GENERATION, generation(device, "current_link_speed"));
        report_known(sample, SERIES_PCIE_WIDTH_MAX, chip->most_lanes);
        report_known(sample, SERIES_PCIE_GENERATION_MAX, chip->best_generation);
    }
    sysfs_close(device);
}
