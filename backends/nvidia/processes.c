/* The processes on a GPU, from NVML's three lists, and how busy each keeps it. */
#include "backends/nvidia/gpu.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* Drivers 535.43 to 535.86 write entries of this size from the _v3 calls. */
#define WIDE_ENTRY 32
/* The driver samples processes up to this far apart. */
#define SAMPLE_PERIOD_US 1000000

enum { COMPUTE, GRAPHICS, MPS };

static const struct list {
    nv_result (**v1)(nv_device, unsigned *, nv_process_v1 *);
    nv_result (**v2)(nv_device, unsigned *, nv_process *);
    nv_result (**v3)(nv_device, unsigned *, nv_process *);
} lists[] = {
#define FORMS(name) \
    { &nvml.name, &nvml.name##_v2, &nvml.name##_v3 }
    [COMPUTE] = FORMS(DeviceGetComputeRunningProcesses),
    [GRAPHICS] = FORMS(DeviceGetGraphicsRunningProcesses),
    [MPS] = FORMS(DeviceGetMPSComputeRunningProcesses),
};

static uint64_t entries[MAX_PROCESSES * (WIDE_ENTRY / sizeof(uint64_t))];
static nv_process_load loads[MAX_PROCESSES];

/* 0 if the driver's version, and so the size, is not known. */
static size_t v3_stride(void) {
    const char *version = nvml_driver_version();
    if (text_starts(version, "535.") && strtoul(version + 4, NULL, 10) < 98)
        return WIDE_ENTRY;
    return *version ? sizeof(nv_process) : 0;
}

static nv_result fetch(const struct list *list, nv_device handle, unsigned *count, size_t *stride) {
    *count = MAX_PROCESSES;
    *stride = sizeof(nv_process);
    nv_result result = NV_TRY(*list->v2, handle, count, (nv_process *)entries);
    if (nvml_unsupported(result)) {
        *count = MAX_PROCESSES;
        *stride = v3_stride();
        result = NV_TRY(*list->v3, handle, count, (nv_process *)entries);
    }
    if (result == NV_FUNCTION_NOT_FOUND) {
        *count = MAX_PROCESSES;
        *stride = sizeof(nv_process_v1);
        result = NV_TRY(*list->v1, handle, count, (nv_process_v1 *)entries);
    }
    if (*count > MAX_PROCESSES)
        report_process_limit(MAX_PROCESSES);
    return !result && (*count > MAX_PROCESSES || (*count && !*stride)) ? NV_UNKNOWN : result;
}

static const struct sample *part_of(const struct mig *mig, unsigned id) {
    for (size_t i = 0; i < mig->count; i++)
        if (mig->devices[i].id == id)
            return mig->devices[i].part;
    return NULL;
}

/* `device` is NULL for the whole GPU. */
static enum status read_list(struct nvidia_gpu *gpu, struct sample *sample, const struct list *list,
                             const struct mig_device *device) {
    unsigned count;
    size_t stride;
    enum status status = gpu_result(
        gpu, sample, fetch(list, device ? device->handle : gpu->handle, &count, &stride));
    for (size_t i = 0; status == STATUS_VALUE && i < count; i++) {
        nv_process entry = {.gpu_instance = UINT32_MAX};
        memcpy(&entry, (const char *)entries + i * stride, min_u64(stride, sizeof entry));
        double memory = (double)entry.memory;
        gpu->has_mps_clients |= list == &lists[MPS];
        report_process(sample, device ? device->part : part_of(&gpu->mig, entry.gpu_instance),
                       entry.pid,
                       series_in_range(SERIES_MEMORY_USED, memory) ? memory : (double)NAN, NAN);
    }
    return status;
}

/* Under MIG the whole GPU's lists need privilege, and those of its instances do not. */
static enum status read_source(struct nvidia_gpu *gpu, struct sample *sample,
                               const struct list *list) {
    enum status status = read_list(gpu, sample, list, NULL);
    if (status != STATUS_DENIED || !gpu->mig.count)
        return status;
    status = gpu->mig.whole ? STATUS_VALUE : STATUS_FAILED;
    for (size_t i = 0; i < gpu->mig.count && status == STATUS_VALUE; i++)
        status = read_list(gpu, sample, list, &gpu->mig.devices[i]);
    return status;
}

/* The driver leaves idle processes out, but also MPS clients, whose work it puts down to their
 * server. Some versions add samples of dead processes, or of nonsense. */
static double mean_load(const struct nvidia_gpu *gpu, uint32_t pid, unsigned count) {
    double sum = 0;
    unsigned seen = 0, sound = 0;
    for (const nv_process_load *load = loads; load < loads + count; load++) {
        seen += load->pid == pid;
        if (load->pid == pid && load->sm <= 100) {
            sum += load->sm;
            sound++;
        }
    }
    if (sound)
        return sum / sound;
    return seen || gpu->has_mps_clients ? (double)NAN : 0;
}

static void read_loads(struct nvidia_gpu *gpu, struct sample *sample, uint64_t since_us) {
    unsigned count = COUNT_OF(loads);
    nv_result result = NVML(DeviceGetProcessUtilization, gpu->handle, loads, &count, since_us);
    if (result == NV_NOT_FOUND)
        count = 0;
    else if (gpu_result(gpu, sample, result) != STATUS_VALUE || count > COUNT_OF(loads))
        return;
    for (size_t i = 0; i < sample->process_count; i++)
        sample->processes[i].utilization = mean_load(gpu, sample->processes[i].pid, count);
}

static void count_in_parts(struct sample *sample) {
    enum status status = sample->readings[SERIES_PROCESSES].status;
    for (size_t part = 0; part < sample->part_count; part++) {
        unsigned count = 0;
        for (size_t i = 0; i < sample->process_count; i++)
            count += sample->processes[i].part == (int32_t)part;
        report_status(&sample->parts[part], SERIES_PROCESSES, status);
        if (status == STATUS_VALUE)
            report_value(&sample->parts[part], SERIES_PROCESSES, count);
    }
}

void gpu_read_processes(struct nvidia_gpu *gpu, struct sample *sample) {
    if (!group_wanted(GROUP_PROCESSES))
        return;
    gpu->has_mps_clients = false;
    for (size_t i = 0; i < COUNT_OF(lists) && sample->state != STATE_LOST; i++) {
        enum status status = read_source(gpu, sample, &lists[i]);
        /* Without the compute list, the others would pass for all there is. */
        if (i == COMPUTE && status == STATUS_UNSUPPORTED)
            return;
        report_process_source(sample, status);
    }
    count_in_parts(sample);

    uint64_t now_us = clock_ns(CLOCK_REALTIME) / 1000;
    uint64_t since_us = min_u64(gpu->processes_us ? gpu->processes_us : now_us,
                                now_us - min_u64(now_us, SAMPLE_PERIOD_US));
    gpu->processes_us = now_us;
    if (sample->process_count && !gpu->mig.enabled && sample->state != STATE_LOST)
        read_loads(gpu, sample, since_us);
}
