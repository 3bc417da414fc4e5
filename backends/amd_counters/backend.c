#include "backends/backend.h"

static void open_counters(struct fault *fault) {
    report_fault(fault, FAULT_ABSENT, "not written yet");
}

const struct backend amd_counters_backend = {.pci_vendor = 0x1002, .open = open_counters};
