/* PCIe generations, and the best link that a card and its slot allow. */
#include "backends/amd/card.h"

#include <string.h>

#define MAX_BRIDGES 8

void report_pcie_speed(struct sample *sample, enum series_id id, double gigatransfers) {
    if (pci_generation(gigatransfers))
        report_value(sample, id, pci_generation(gigatransfers));
}

/* Since Vega the GPU sits behind bridges on its own board, so its own file describes an inner link.
 * This takes the least from the GPU up to the first port that is not AMD's, or else the root port.
 * It is 0 without a port above the GPU, as in many virtual machines. */
static double least_on_path(int device, const char *name) {
    double least = pci_link_figure(device, name);
    char path[3 * MAX_BRIDGES + 1] = "", vendor[16];
    unsigned ports = 0;
    for (bool amds = true; amds && ports < MAX_BRIDGES; ports++) {
        text_copy(path + strlen(path), sizeof path - strlen(path), "../");
        int port = sysfs_subfolder(device, path);
        int error = sysfs_text(port, "vendor", vendor, sizeof vendor);
        double allowed = pci_link_figure(port, name);
        sysfs_close(port);
        if (error)
            break;
        if (allowed < least)
            least = allowed;
        amds = strcmp(vendor, "0x1002") == 0 || strcmp(vendor, "0x1022") == 0;
    }
    return ports ? least : 0;
}

/* A hypervisor's port may claim less than the real link is seen to do. */
static void drop_if_exceeded(struct sample *sample, enum series_id most, enum series_id present) {
    const struct reading *now = &sample->readings[present];
    if (now->status == STATUS_VALUE && now->value > sample->readings[most].value)
        sample->readings[most] = (struct reading){0};
}

void card_read_slot(struct amd_card *card, int device, struct sample *sample) {
    if (card->is_apu || !group_wanted(GROUP_LINKS))
        return;
    if (sample->slow_due) {
        card->max_lanes = least_on_path(device, "max_link_width");
        card->max_gigatransfers = least_on_path(device, "max_link_speed");
    }
    if (series_in_range(SERIES_PCIE_WIDTH_MAX, card->max_lanes))
        report_value(sample, SERIES_PCIE_WIDTH_MAX, card->max_lanes);
    report_pcie_speed(sample, SERIES_PCIE_GENERATION_MAX, card->max_gigatransfers);
    drop_if_exceeded(sample, SERIES_PCIE_WIDTH_MAX, SERIES_PCIE_WIDTH);
    drop_if_exceeded(sample, SERIES_PCIE_GENERATION_MAX, SERIES_PCIE_GENERATION);
}
