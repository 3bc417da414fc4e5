/* The PCIe link of a device that sits straight on its port, from sysfs. */
#pragma once

#include "backends/backend.h"

/* The best that a device and its port allow; 0 if unknown. */
struct pcie_best {
    double lanes, generation;
};

/* `best` is renewed when slow readings are due. */
void pcie_read(int device, struct pcie_best *best, struct sample *sample);
