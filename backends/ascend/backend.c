#include "backends/backend.h"

static void open_ascend(struct fault *fault) {
    report_fault(fault, FAULT_ABSENT, "not written yet");
}

const struct backend ascend_backend = {.pci_vendor = 0x19e5, .open = open_ascend};
