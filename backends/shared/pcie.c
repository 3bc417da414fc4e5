#include "backends/shared/pcie.h"

#include "backends/shared/pci.h"

static double generation(int device, const char *name) {
    return pci_generation(pci_link_figure(device, name));
}

static double smaller(double a, double b) {
    return a < b ? a : b;
}

static void report_known(struct sample *sample, enum series_id id, double value) {
    if (series_in_range(id, value))
        report_value(sample, id, value);
}

void pcie_read(int device, struct pcie_best *best, struct sample *sample) {
    if (!group_wanted(GROUP_LINKS) || sample->state == STATE_LOST)
        return;
    if (sample->slow_due) {
        best->lanes = smaller(pci_link_figure(device, "max_link_width"),
                              pci_link_figure(device, "../max_link_width"));
        best->generation =
            smaller(generation(device, "max_link_speed"), generation(device, "../max_link_speed"));
    }
    /* With no port above it, the device is on no real link, whatever its registers say. */
    if (best->lanes > 0) {
        report_known(sample, SERIES_PCIE_WIDTH, pci_link_figure(device, "current_link_width"));
        report_known(sample, SERIES_PCIE_GENERATION, generation(device, "current_link_speed"));
        report_known(sample, SERIES_PCIE_WIDTH_MAX, best->lanes);
        report_known(sample, SERIES_PCIE_GENERATION_MAX, best->generation);
    }
}
