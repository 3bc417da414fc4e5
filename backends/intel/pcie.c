/* The PCIe link. Most cards have a switch inside, and the GPU's own files in sysfs show the link
 * behind it, always 2.5 GT/s x1. */
#include "backends/intel/gpu.h"

#define INTEL_VENDOR 0x8086

static void ask_level_zero(struct intel_gpu *gpu) {
    l0_pci_state state = {.stype = L0_PCI_STATE};
    l0_pci_stats stats = {0};
    if (group_wanted(GROUP_LINKS) && !gpu->integrated) {
        enum status status = INTEL_CALL(gpu, zesDevicePciGetState, gpu->handle, &state);
        tally_value(NO_PART, SERIES_PCIE_GENERATION, known_if(status, state.speed.generation > 0),
                    state.speed.generation);
        tally_value(NO_PART, SERIES_PCIE_WIDTH, known_if(status, state.speed.width > 0),
                    state.speed.width);
    }
    /* A counter that the card lacks reads 0. */
    if (!(gpu->counts_bytes && group_wanted(GROUP_LINKS)) &&
        !(gpu->counts_replays && group_wanted(GROUP_ERRORS)))
        return;
    enum status status = INTEL_CALL(gpu, zesDevicePciGetStats, gpu->handle, &stats);
    if (gpu->counts_bytes) {
        tally_count(NO_PART, SERIES_PCIE_RX, status, stats.rx_bytes);
        tally_count(NO_PART, SERIES_PCIE_TX, status, stats.tx_bytes);
    }
    if (gpu->counts_replays)
        tally_count(NO_PART, SERIES_PCIE_REPLAYS, status, stats.replays);
}

/* The most that the port in this folder can do; 0 for what it does not say. */
static l0_pci_speed port_speed(int card, const char *folder) {
    int port = sysfs_subfolder(card, folder);
    l0_pci_speed speed = {.generation = pci_generation(pci_link_figure(port, "max_link_speed")),
                          .width = (int32_t)pci_link_figure(port, "max_link_width")};
    sysfs_close(port);
    return speed;
}

static bool is_intels(int card, const char *folder) {
    struct pci_device bridge;
    pci_read(card, folder, &bridge);
    return bridge.vendor == INTEL_VENDOR;
}

/* Level Zero's maximum is the card's alone, so the slot has to come from sysfs. */
static void learn_max_speed(struct intel_gpu *gpu) {
    bool has_switch = is_intels(gpu->card, "device/..") && is_intels(gpu->card, "device/../..");
    l0_pci_speed card = has_switch ? port_speed(gpu->card, "device/../..") : gpu->card_speed;
    l0_pci_speed slot = port_speed(gpu->card, has_switch ? "device/../../.." : "device/..");
    gpu->max_speed.generation =
        card.generation < slot.generation ? card.generation : slot.generation;
    gpu->max_speed.width = card.width < slot.width ? card.width : slot.width;
}

void intel_read_pcie(struct intel_gpu *gpu) {
    if (gpu->handle)
        ask_level_zero(gpu);
    if (!group_wanted(GROUP_LINKS) || gpu->sample->shares_memory || !intel_reachable(gpu))
        return;
    if (gpu->slow_due)
        learn_max_speed(gpu);
    if (gpu->max_speed.generation > 0)
        report_value(gpu->sample, SERIES_PCIE_GENERATION_MAX, gpu->max_speed.generation);
    if (gpu->max_speed.width > 0)
        report_value(gpu->sample, SERIES_PCIE_WIDTH_MAX, gpu->max_speed.width);
}
