/* The ascend backend: libdcmi, or npu-smi where there is no such library. */
#include "backends/ascend/dcmi.h"
#include "backends/ascend/smi.h"

static bool by_command;

static const char *or_else(const char *text, const char *fallback) {
    return *text ? text : fallback;
}

static void open_source(struct fault *fault) {
    dcmi_open(fault);
    if (fault->kind != FAULT_ABSENT)
        return;
    by_command = smi_find();
    if (by_command)
        *fault = (struct fault){0};
    else
        report_fault(fault, FAULT_ABSENT,
                     "library %s not found, nor command %s. If this host has Ascend NPUs, install "
                     "their driver, or set Library or Command to its path",
                     or_else(option("Library"), "libdcmi.so"),
                     or_else(option("Command"), "npu-smi"));
}

static uint32_t list_chips(struct fault *fault) {
    return by_command ? smi_list(fault) : dcmi_list(fault);
}

static void identify_chip(struct sample *sample) {
    (by_command ? smi_identify : dcmi_identify)(sample);
}

static void read_chip(struct sample *sample) {
    (by_command ? smi_read : dcmi_read)(sample);
}

/* The device plugin for Kubernetes goes by the physical id. */
static void name_chip(const struct sample *sample, name_visit *visit) {
    char name[48];
    struct figure id = (by_command ? smi_physical_id : dcmi_physical_id)(sample->position);
    if (figure_known(id) && text_format(name, sizeof name, "ascend-physical:%.0f", id.value))
        visit(NULL, name);
}

/* DCMI has no call to shut it down. */
const struct backend ascend_backend = {
    .pci_vendor = 0x19e5,
    .open = open_source,
    .list = list_chips,
    .identify = identify_chip,
    .read = read_chip,
    .other_names = name_chip,
};
