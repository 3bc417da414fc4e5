/* The nvidia backend: which GPUs there are, and whether they answer. */
#include "backends/nvidia/gpu.h"
#include "backends/sysfs.h"

#include <stdlib.h>
#include <string.h>

#define READS_PER_PLAN 60

static struct gpu *gpus;
static unsigned gpu_count;

enum status gpu_result(struct gpu *gpu, struct sample *sample, nv_result result) {
    enum status status = nvml_status(result);
    if (result == NV_GPU_IS_LOST)
        report_state(sample, STATE_LOST, "%s", nvml_explain(result));
    else if (result == NV_RESET_REQUIRED)
        report_state(sample, STATE_CRITICAL, "%s", nvml_explain(result));
    else if (status == STATUS_FAILED)
        gpu->failure = result;
    gpu->answered |= status == STATUS_VALUE || result == NV_RESET_REQUIRED;
    return status;
}

static uint32_t list_gpus(struct fault *fault) {
    unsigned count = 0;
    nv_result result = NVML(DeviceGetCount_v2, &count);
    if (result)
        report_fault(fault, FAULT_BROKEN, "NVML cannot list its GPUs: %s", nvml_explain(result));
    else if (count > MAX_DEVICES)
        report_fault(fault, FAULT_BROKEN, "NVML lists %u GPUs; the limit is %d", count,
                     MAX_DEVICES);
    else if (count == 0)
        report_fault(fault, FAULT_ABSENT, "NVML lists no GPU. Look for NVRM in the kernel log");
    else if (count != gpu_count) {
        free(gpus);
        gpus = calloc(count, sizeof *gpus);
        gpu_count = gpus ? count : 0;
        if (!gpus)
            report_fault(fault, FAULT_BROKEN, "out of memory");
    }
    return fault->kind ? 0 : gpu_count;
}

/* The key is the PCI address as sysfs spells it; for a GPU that is not on PCI, its index. */
static nv_result find_key(struct gpu *gpu, unsigned index) {
    nv_pci pci = {0};
    nv_result result = NVML(DeviceGetPciInfo_v3, gpu->handle, &pci);
    if (nvml_unsupported(result))
        result = NVML(DeviceGetPciInfo_v2, gpu->handle, &pci);
    if (nvml_unsupported(result)) {
        text_format(gpu->key, KEY_SIZE, "index-%u", index);
        return NV_SUCCESS;
    }
    if (result)
        return result;
    const char *dot = memchr(pci.legacy_bus_id, '.', sizeof pci.legacy_bus_id - 1);
    text_format(gpu->key, KEY_SIZE, "%04x:%02x:%02x.%d", pci.domain, pci.bus, pci.device,
                dot ? dot[1] & 7 : 0);
    text_copy(gpu->info[INFO_BUS], INFO_SIZE, gpu->key);
    return NV_SUCCESS;
}

static nv_result attach(struct gpu *gpu, unsigned index) {
    *gpu = (struct gpu){0};
    nv_result result = NVML(DeviceGetHandleByIndex_v2, index, &gpu->handle);
    if (!result)
        result = find_key(gpu, index);
    if (result)
        gpu->handle = NULL;
    text_copy(gpu->info[INFO_DRIVER], INFO_SIZE, nvml.driver_version);
    return result;
}

static void find_text(struct gpu *gpu, struct sample *sample, enum info kind,
                      nv_result (*getter)(nv_device, char *, unsigned), unsigned size) {
    char text[INFO_SIZE] = "";
    if (*gpu->info[kind] || sample->state == STATE_LOST)
        return;
    enum status status = gpu_result(gpu, sample, NV_TRY(getter, gpu->handle, text, size));
    if (status == STATUS_VALUE)
        text_copy(gpu->info[kind], INFO_SIZE, text);
    if (status == STATUS_FAILED)
        gpu->identity_whole = false;
}

static bool is_suspended(const struct gpu *gpu) {
    int device = sysfs_folder("sys/bus/pci/devices/%s", gpu->key);
    bool suspended = sysfs_suspended(device);
    sysfs_close(device);
    return suspended;
}

static void identify_gpu(struct sample *sample) {
    struct gpu *gpu = &gpus[sample->position];
    nv_result result = gpu->handle ? NV_SUCCESS : attach(gpu, sample->position);
    if (result) {
        report_state(sample, STATE_LOST, "%s", nvml_explain(result));
        return;
    }
    if (is_suspended(gpu))
        sample->state = STATE_ASLEEP;
    else if (!gpu->identity_whole) {
        gpu->identity_whole = true;
        find_text(gpu, sample, INFO_MODEL, nvml.DeviceGetName, NV_NAME_SIZE);
        find_text(gpu, sample, INFO_UUID, nvml.DeviceGetUUID, NV_UUID_SIZE);
    }
    text_copy(sample->key, KEY_SIZE, gpu->key);
    memcpy(sample->info, gpu->info, sizeof sample->info);
    if (sample->state == STATE_LOST)
        gpu->handle = NULL;
}

static void read_gpu(struct sample *sample) {
    struct gpu *gpu = &gpus[sample->position];
    if (sample->state == STATE_ASLEEP)
        return;
    if (++gpu->plan.reads > READS_PER_PLAN)
        gpu->plan = (struct gpu_plan){0};
    gpu->answered = false;
    gpu->failure = NV_SUCCESS;

    gpu_read_fields(gpu, sample);
    gpu_read_getters(gpu, sample);
    gpu_read_processes(gpu, sample);

    /* Many drivers report a dead GPU as an unknown error from every call. */
    if (gpu->failure && !gpu->answered)
        report_state(sample, STATE_LOST, "%s", nvml_explain(gpu->failure));
    /* Using the handle of a lost GPU can crash the library. */
    if (sample->state == STATE_LOST)
        gpu->handle = NULL;
}

const struct backend nvidia_backend = {
    .pci_vendor = 0x10de,
    .open = nvml_open,
    .list = list_gpus,
    .identify = identify_gpu,
    .read = read_gpu,
    .close = nvml_close,
};
