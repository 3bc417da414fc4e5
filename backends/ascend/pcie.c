/* A chip's PCIe link. Neither DCMI nor npu-smi tells of it, so it comes from sysfs. */
#include "backends/ascend/chip.h"
#include "backends/shared/sysfs.h"

void chip_read_pcie(struct chip *chip, struct sample *sample) {
    if (!group_wanted(GROUP_LINKS) || !*chip->info[INFO_BUS])
        return;
    int device = sysfs_folder("sys/bus/pci/devices/%s", chip->info[INFO_BUS]);
    pcie_read(device, &chip->best_link, sample);
    sysfs_close(device);
}
