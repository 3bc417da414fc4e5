/* The intel backend: the order in which a GPU's sources are read, and whether it answers. */
#include "backends/intel/gpu.h"
#include "backends/process/drm.h"

#include <string.h>

static struct intel_gpu *listed[MAX_DEVICES];

/* Finding the GPUs starts Level Zero, which gets more time here than in a list. */
static void open_intel(struct fault *fault) {
    intel_find_gpus(listed, fault);
}

static uint32_t list_gpus(struct fault *fault) {
    uint32_t count = intel_find_gpus(listed, fault);
    if (count)
        drm_refresh();
    return count;
}

static void identify_gpu(struct sample *sample) {
    const struct intel_gpu *gpu = listed[sample->position];
    text_copy(sample->key, KEY_SIZE, gpu->bus);
    memcpy(sample->info, gpu->info, sizeof sample->info);
}

static void read_awake(struct intel_gpu *gpu) {
    gpu->liveness = (struct liveness){0};
    gpu->counts_engines = false;
    gpu->failure = L0_SUCCESS;
    intel_read_energy(gpu);
    if (gpu->handle) {
        intel_read_engines(gpu);
        intel_read_getters(gpu);
        intel_read_firmware(gpu);
    }
    intel_read_pcie(gpu);
    tally_report(gpu->sample);
    intel_read_health(gpu);
    intel_read_sensors(gpu);
    tally_report(gpu->sample);
    if (intel_reachable(gpu))
        liveness_judge(&gpu->liveness, "i915 or xe", gpu->sample);
    if (gpu->failure && !gpu->liveness.answered && intel_reachable(gpu))
        report_state(gpu->sample, STATE_LOST, "%s", l0_explain(gpu->failure));
    if (intel_reachable(gpu))
        intel_read_processes(gpu);
    intel_read_awake_time(gpu);
    if (intel_reachable(gpu))
        gpu->slow_due = false;
}

/* Integrated GPUs have this address, and no hwmon. */
static bool is_integrated(const struct intel_gpu *gpu) {
    if (gpu->handle)
        return gpu->integrated;
    return text_starts(gpu->bus, "0000:00:02.") && !*gpu->layout.hwmon;
}

static void read_gpu(struct sample *sample) {
    struct intel_gpu *gpu = listed[sample->position];
    gpu->reads++;
    gpu->sample = sample;
    gpu->card = intel_open_card(gpu);
    gpu->slow_due |= sample->slow_due;
    intel_survey(gpu);
    sample->shares_memory = is_integrated(gpu);
    for (unsigned tile = 0; tile < gpu->tiles; tile++)
        report_part(sample, "tile", tile, 1.0 / gpu->tiles);

    int device = sysfs_subfolder(gpu->card, "device");
    if (gpu->in_survival_mode)
        intel_result(gpu, L0_SURVIVAL_MODE);
    else if (pci_suspended(device))
        sample->state = STATE_ASLEEP;
    else
        read_awake(gpu);
    for (size_t i = 0; i < sample->part_count && !intel_reachable(gpu); i++)
        sample->parts[i].state = sample->state;
    sysfs_close(device);
    sysfs_close(gpu->card);
}

const struct backend intel_backend = {
    .pci_vendor = 0x8086,
    .open = open_intel,
    .list = list_gpus,
    .identify = identify_gpu,
    .read = read_gpu,
};
