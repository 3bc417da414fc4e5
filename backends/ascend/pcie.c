/* A chip's PCIe link. Neither DCMI nor npu-smi tells of it, so it comes from sysfs. */
#include "backends/ascend/chip.h"
#include "backends/shared/pci.h"

static double generation(int device, const char *name) {
    return pci_generation(pci_link_figure(device, name));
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
        chip->most_lanes = smaller(pci_link_figure(device, "max_link_width"),
                                   pci_link_figure(device, "../max_link_width"));
        chip->best_generation =
            smaller(generation(device, "max_link_speed"), generation(device, "../max_link_speed"));
    }
    /* With no port above it, the chip is on no real link, whatever its registers say. */
    if (chip->most_lanes > 0) {
        report_known(sample, SERIES_PCIE_WIDTH, pci_link_figure(device, "current_link_width"));
        report_known(sample, SERIES_PCIE_GENERATION, generation(device, "current_link_speed"));
        report_known(sample, SERIES_PCIE_WIDTH_MAX, chip->most_lanes);
        report_known(sample, SERIES_PCIE_GENERATION_MAX, chip->best_generation);
    }
    sysfs_close(device);
}
