#include "backends/backend.h"

static void open_intel(struct fault *fault) {
    report_fault(fault, FAULT_ABSENT, "not written yet");
}

const struct backend intel_backend = {.pci_vendor = 0x8086, .open = open_intel};
