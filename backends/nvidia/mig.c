/* MIG: whether a GPU is divided, and into what. A GPU instance is a part. */
#include "backends/nvidia/gpu.h"

#include <string.h>

#define DEPENDENT_GROUPS                                                                 \
    (GROUP_BIT(GROUP_UTILIZATION) | GROUP_BIT(GROUP_ENGINES) | GROUP_BIT(GROUP_MEMORY) | \
     GROUP_BIT(GROUP_PROCESSES) | GROUP_BIT(GROUP_PROFILE))

/* While the query fails, the mode last known stands. */
static void read_mode(struct nvidia_gpu *gpu, struct sample *sample) {
    unsigned mode = UINT32_MAX, pending;
    enum status status =
        gpu_result(gpu, sample, NVML(DeviceGetMigMode, gpu->handle, &mode, &pending));
    gpu->plan.no_mig = status == STATUS_UNSUPPORTED && !gpu->mig.enabled;
    if (status != STATUS_VALUE || mode > NV_MIG_ENABLED || mode == gpu->mig.enabled)
        return;
    gpu->mig = (struct mig){.enabled = mode, .changes = gpu->mig.changes + 1};
    gpu->plan = (struct gpu_plan){0};
    gpu->gpm.earlier_ns = 0;
    gpu->window = (struct load_window){0};
    memset(gpu->kept, 0, sizeof gpu->kept);
    sample->slow_due = true;
}

static nv_result count_slots(struct nvidia_gpu *gpu) {
    unsigned slots = 0;
    nv_result result = NVML(DeviceGetMaxMigDeviceCount, gpu->handle, &slots);
    if (!result && slots > MAX_PARTS)
        report_limit("MIG slots on one GPU", MAX_PARTS, "its instances get no series");
    if (!result && (slots == 0 || slots > MAX_PARTS))
        return NV_UNKNOWN;
    gpu->mig.slots = result ? 0 : slots;
    return result;
}

/* A GPU has as many slices as it has slots for MIG devices. */
static nv_result add_part(struct mig *mig, struct sample *sample, struct mig_device *device) {
    nv_attributes attributes = {0};
    nv_result result = NVML(DeviceGetAttributes_v2, device->handle, &attributes);
    if (result)
        return result;
    if (device->id != UINT32_MAX && attributes.slices && attributes.slices <= mig->slots)
        device->part =
            report_part(sample, "mig", device->id, (double)attributes.slices / mig->slots);
    device->first = true;
    return device->part ? NV_SUCCESS : NV_UNKNOWN;
}

/* A MIG device's name ends in "MIG 3g.40gb", or "MIG 1c.3g.40gb" for a share of the instance. */
static nv_result read_profile(const struct mig_device *device) {
    char name[INFO_SIZE] = "";
    nv_result result = NVML(DeviceGetName, device->handle, name, NV_NAME_SIZE);
    const char *profile = result ? NULL : strstr(name, "MIG ");
    if (!profile)
        return result;
    const char *share = strstr(profile, "c.");
    text_copy(device->part->info[INFO_PROFILE], INFO_SIZE,
              share ? share + strlen("c.") : profile + strlen("MIG "));
    return NV_SUCCESS;
}

static nv_result read_slot(struct nvidia_gpu *gpu, struct sample *sample, unsigned slot) {
    struct mig *mig = &gpu->mig;
    struct mig_device device = {0};
    nv_result result = NVML(DeviceGetMigDeviceHandleByIndex, gpu->handle, slot, &device.handle);
    if (result == NV_NOT_FOUND)
        return NV_SUCCESS;
    if (!result)
        result = NVML(DeviceGetGpuInstanceId, device.handle, &device.id);
    for (size_t i = 0; !result && i < mig->count; i++)
        if (mig->devices[i].id == device.id)
            device.part = mig->devices[i].part;
    if (!result && !device.part)
        result = add_part(mig, sample, &device);
    if (result)
        return result;
    mig->devices[mig->count++] = device;
    if (device.first && group_wanted(GROUP_INFO))
        gpu_result(gpu, sample, read_profile(&device));
    return NV_SUCCESS;
}

void gpu_read_mig(struct nvidia_gpu *gpu, struct sample *sample) {
    struct mig *mig = &gpu->mig;
    mig->count = 0;
    if (gpu->plan.no_mig)
        return;
    read_mode(gpu, sample);
    if (!mig->enabled || !(settings.groups & DEPENDENT_GROUPS) || sample->state == STATE_LOST)
        return;
    mig->whole = mig->slots || gpu_result(gpu, sample, count_slots(gpu)) == STATUS_VALUE;
    for (unsigned slot = 0; slot < mig->slots && sample->state != STATE_LOST; slot++)
        mig->whole &= gpu_result(gpu, sample, read_slot(gpu, sample, slot)) == STATUS_VALUE;
}
