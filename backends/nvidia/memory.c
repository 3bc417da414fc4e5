/* The memory of a GPU and of its MIG instances. */
#include "backends/nvidia/cuda.h"
#include "backends/nvidia/gpu.h"
#include "backends/shared/sysfs.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static double host_bytes(void) {
    char text[2 * SYSFS_PAGE], value[48];
    int proc = sysfs_folder("proc");
    sysfs_text(proc, "meminfo", text, sizeof text);
    sysfs_close(proc);
    return sysfs_line(text, "MemTotal:", value, sizeof value) ? 1024 * strtod(value, NULL)
                                                              : (double)NAN;
}

/* NVML has no call that says so, and some drivers answer with the host's own figures. */
static bool memory_is_hosts(const char *model, double total_bytes) {
    static const char *const integrated[] = {"Tegra", "Orin", "Thor", "GB10"};
    for (size_t i = 0; i < COUNT_OF(integrated); i++) {
        const char *at = strstr(model, integrated[i]);
        if (at && strspn(at + strlen(integrated[i]), DIGITS) == 0)
            return true;
    }
    return fabs(total_bytes - host_bytes()) < 0x1p20;
}

/* Only the newer call tells reserved memory apart: for the older, `version` comes out as 0. */
static nv_result fetch(nv_device handle, nv_memory_v2 *memory) {
    *memory = (nv_memory_v2){.version = NV_VERSION(nv_memory_v2, 2)};
    nv_result result = NVML(DeviceGetMemoryInfo_v2, handle, memory);
    if (nvml_unsupported(result)) {
        nv_memory old = {0};
        result = NVML(DeviceGetMemoryInfo, handle, &old);
        *memory = (nv_memory_v2){.total = old.total, .free = old.free};
    }
    return result;
}

static void report_memory(struct sample *sample, enum status status, const nv_memory_v2 *memory) {
    report_status(sample, SERIES_MEMORY_USED, status);
    report_status(sample, SERIES_MEMORY_TOTAL, status);
    if (status != STATUS_VALUE)
        return;
    /* nvml.h disagrees with itself on whether `used` includes `reserved`. */
    double total = (double)memory->total;
    double used = total - (double)memory->free - (double)memory->reserved;
    report_value(sample, SERIES_MEMORY_USED,
                 series_in_range(SERIES_MEMORY_TOTAL, total) ? used : (double)NAN);
    report_value(sample, SERIES_MEMORY_TOTAL, total);
    if (memory->version)
        report_value(sample, SERIES_MEMORY_RESERVED, (double)memory->reserved);
}

static enum status read_bar1(struct nvidia_gpu *gpu, struct sample *sample, nv_device handle,
                             struct sample *into) {
    nv_bar1 bar1 = {UINT64_MAX, UINT64_MAX, UINT64_MAX};
    if (sample->state == STATE_LOST)
        return STATUS_FAILED;
    enum status status = gpu_result(gpu, sample, NVML(DeviceGetBAR1MemoryInfo, handle, &bar1));
    report_status(into, SERIES_BAR1_USED, status);
    report_status(into, SERIES_BAR1_TOTAL, status);
    if (status == STATUS_VALUE) {
        report_value(into, SERIES_BAR1_USED, (double)bar1.used);
        report_value(into, SERIES_BAR1_TOTAL, (double)bar1.total);
    }
    return status;
}

static void read_whole(struct nvidia_gpu *gpu, struct sample *sample) {
    nv_memory_v2 memory;
    enum status status = gpu_result(gpu, sample, fetch(gpu->handle, &memory));
    double total = status == STATUS_VALUE ? (double)memory.total : (double)NAN;
    if (!gpu->memory_judged) {
        gpu->memory_is_hosts = memory_is_hosts(gpu->info[INFO_MODEL], total);
        gpu->memory_judged = gpu->identity_whole && series_in_range(SERIES_MEMORY_TOTAL, total);
    }
    gpu->plan.no_memory = status == STATUS_UNSUPPORTED || gpu->memory_is_hosts;
    if (!gpu->memory_is_hosts)
        report_memory(sample, status, &memory);
}

/* The bytes in use in all of them; NaN unless each is known. */
static double read_instances(struct nvidia_gpu *gpu, struct sample *sample) {
    double used = gpu->mig.whole && gpu->mig.count ? 0 : (double)NAN;
    for (size_t i = 0; i < gpu->mig.count && sample->state != STATE_LOST; i++) {
        const struct mig_device *device = &gpu->mig.devices[i];
        const struct reading *reading = &device->part->readings[SERIES_MEMORY_USED];
        nv_memory_v2 memory;
        if (!device->first)
            continue;
        report_memory(device->part, gpu_result(gpu, sample, fetch(device->handle, &memory)),
                      &memory);
        read_bar1(gpu, sample, device->handle, device->part);
        used += reading->status == STATUS_VALUE ? reading->value : (double)NAN;
    }
    return sample->state == STATE_LOST ? (double)NAN : used;
}

static void read_whole_bar1(struct nvidia_gpu *gpu, struct sample *sample) {
    if (!sample->slow_due && gpu_repeat(gpu, sample, SERIES_BAR1_USED) &&
        gpu_repeat(gpu, sample, SERIES_BAR1_TOTAL))
        return;
    gpu->plan.no_bar1 = read_bar1(gpu, sample, gpu->handle, sample) == STATUS_UNSUPPORTED;
    gpu_keep(gpu, sample, SERIES_BAR1_USED);
    gpu_keep(gpu, sample, SERIES_BAR1_TOTAL);
}

void gpu_read_memory(struct nvidia_gpu *gpu, struct sample *sample) {
    if (!group_wanted(GROUP_MEMORY))
        return;
    if (!gpu->plan.no_memory)
        read_whole(gpu, sample);
    if (!gpu->plan.no_bar1)
        read_whole_bar1(gpu, sample);
    if (gpu->mig.enabled) {
        /* Only a privileged caller gets the figures of the whole GPU. */
        double used = read_instances(gpu, sample);
        if (!isnan(used) && sample->readings[SERIES_MEMORY_USED].status != STATUS_FAILED)
            report_value(sample, SERIES_MEMORY_USED, used);
    } else if (gpu->plan.no_memory && !gpu->memory_is_hosts && sample->state != STATE_LOST)
        cuda_add_memory(sample);
}
