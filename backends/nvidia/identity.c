/* Attaching a GPU, and learning which one it is. */
#include "backends/nvidia/bus.h"
#include "backends/nvidia/gpu.h"
#include "backends/shared/info.h"

#include <string.h>

/* The key is the PCI address as sysfs spells it; for a GPU that is not on PCI, its index. */
static nv_result find_key(nv_device handle, unsigned index, char key[KEY_SIZE]) {
    nv_pci pci = {0};
    nv_result result = NVML(DeviceGetPciInfo_v3, handle, &pci);
    if (nvml_unsupported(result))
        result = NVML(DeviceGetPciInfo_v2, handle, &pci);
    if (nvml_unsupported(result)) {
        text_format(key, KEY_SIZE, "index-%u", index);
        return NV_SUCCESS;
    }
    const char *dot = memchr(pci.legacy_bus_id, '.', sizeof pci.legacy_bus_id - 1);
    pci_format(key, pci.domain, pci.bus, pci.device, dot ? dot[1] & 7 : 0);
    return result;
}

void gpu_release(struct nvidia_gpu *gpu) {
    listener_stop(&gpu->listener);
    gpm_free(&gpu->gpm);
    for (size_t i = 0; i < COUNT_OF(gpu->instance_gpm); i++)
        gpm_free(&gpu->instance_gpm[i].gpm);
    *gpu = (struct nvidia_gpu){0};
}

/* Of a GPU that comes back, only its events are remembered. */
static nv_result attach(struct nvidia_gpu *gpu, unsigned index) {
    nv_device handle = NULL;
    char key[KEY_SIZE];
    nv_result result = NVML(DeviceGetHandleByIndex_v2, index, &handle);
    if (!result)
        result = find_key(handle, index, key);
    if (result)
        return result;
    struct listener listener = {0};
    if (strcmp(key, gpu->key) == 0) {
        listener = gpu->listener;
        listener.worn = true;
        gpu->listener.set = NULL;
    }
    gpu_release(gpu);
    gpu->handle = handle;
    gpu->listener = listener;
    gpu->kept_stale = true;
    text_copy(gpu->key, KEY_SIZE, key);
    if (strchr(key, ':'))
        text_copy(gpu->info[INFO_BUS], INFO_SIZE, key);
    return NV_SUCCESS;
}

/* False if it is worth asking again. */
static bool find_text(struct nvidia_gpu *gpu, struct sample *sample, enum info kind,
                      nv_result (*getter)(nv_device, char *, unsigned), unsigned size) {
    char text[INFO_SIZE] = "";
    if (*gpu->info[kind] || sample->state == STATE_LOST)
        return true;
    enum status status = gpu_result(gpu, sample, NV_TRY(getter, gpu->handle, text, size));
    if (status == STATUS_VALUE)
        info_take(gpu->info[kind], text, size);
    return status == STATUS_VALUE || status == STATUS_UNSUPPORTED;
}

static void find_texts(struct nvidia_gpu *gpu, struct sample *sample) {
    bool new_plan = !gpu->plan.reads;
    if (!gpu->identity_whole || new_plan) {
        gpu->identity_whole = find_text(gpu, sample, INFO_MODEL, nvml.DeviceGetName, NV_NAME_SIZE);
        gpu->identity_whole &= find_text(gpu, sample, INFO_UUID, nvml.DeviceGetUUID, NV_UUID_SIZE);
    }
    /* A damaged InfoROM fails these for good, so they are not tried at each read. */
    if (!gpu->board_known && (new_plan || sample->slow_due)) {
        gpu->board_known =
            find_text(gpu, sample, INFO_SERIAL, nvml.DeviceGetSerial, NV_SERIAL_SIZE);
        gpu->board_known &=
            find_text(gpu, sample, INFO_FIRMWARE, nvml.DeviceGetVbiosVersion, NV_VBIOS_SIZE);
    }
}

/* A GPU that is lost keeps the identity it had, so that its last Xids still find their series. */
void gpu_identify(struct nvidia_gpu *gpu, struct sample *sample) {
    nv_result result = gpu->handle ? NV_SUCCESS : attach(gpu, sample->position);
    if (result)
        report_state(sample, STATE_LOST, "%s", nvml_explain(result));
    else if (bus_suspended(gpu->key)) {
        sample->state = STATE_ASLEEP;
        gpu->gpm.earlier_ns = 0;
        gpu->kept_stale = true;
    } else
        find_texts(gpu, sample);
    if (*gpu->key) {
        text_copy(sample->key, KEY_SIZE, gpu->key);
        memcpy(sample->info, gpu->info, sizeof sample->info);
        text_copy(sample->info[INFO_DRIVER], INFO_SIZE, nvml_driver_version());
    }
    if (sample->state == STATE_LOST) {
        gpu->handle = NULL;
        gpu_explain_loss(gpu, sample);
    }
}
