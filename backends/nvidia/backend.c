/* The nvidia backend: which GPUs there are, and whether they answer. */
#include "backends/nvidia/bus.h"
#include "backends/nvidia/cuda.h"
#include "backends/nvidia/gpu.h"

#include <stdlib.h>
#include <string.h>

#define READS_PER_PLAN 60

/* Starting either library wakes the GPUs, so while all of them sleep, sysfs is the only source. */
static enum { FROM_SYSFS, FROM_CUDA, FROM_NVML } source;
static struct nvidia_gpu *gpus;
static unsigned gpu_count, bound_at_start;

/* CUDA stands in only for an NVML that is missing. One that is broken is a fault to be told. */
static void choose_source(struct fault *fault) {
    const struct bus_list *bound = bus_list();
    if (source == FROM_SYSFS && bound->count && bound->suspended == bound->count)
        return;
    nvml_open(fault);
    if (!fault->kind) {
        cuda_close();
        source = FROM_NVML;
        bound_at_start = bound->count;
    } else if (fault->kind == FAULT_ABSENT && cuda_open(fault))
        source = FROM_CUDA;
}

static void open_nvidia(struct fault *fault) {
    cuda_prepare();
    choose_source(fault);
}

static void make_room(unsigned count) {
    for (unsigned i = 0; i < gpu_count; i++)
        gpu_release(&gpus[i]);
    free(gpus);
    gpus = count ? calloc(count, sizeof *gpus) : NULL;
    gpu_count = gpus ? count : 0;
}

static uint32_t list_from_nvml(struct fault *fault) {
    unsigned count = 0;
    nv_result result = NVML(DeviceGetCount_v2, &count);
    /* NVML keeps to the GPUs that were there when it started. */
    if (bus_count() > bound_at_start)
        report_partial();
    if (result)
        report_fault(fault, FAULT_BROKEN, "NVML cannot list its GPUs: %s", nvml_explain(result));
    else if (count > MAX_DEVICES)
        report_fault(fault, FAULT_BROKEN, "NVML lists %u GPUs; the limit is %d", count,
                     MAX_DEVICES);
    else if (count == 0)
        report_fault(fault, FAULT_ABSENT, "NVML lists no GPU. Look for NVRM in the kernel log");
    else if (count != gpu_count) {
        make_room(count);
        if (!gpus)
            report_fault(fault, FAULT_BROKEN, "out of memory");
    }
    return fault->kind ? 0 : gpu_count;
}

static uint32_t list_gpus(struct fault *fault) {
    if (source != FROM_NVML)
        choose_source(fault);
    if (fault->kind)
        return 0;
    if (source == FROM_NVML)
        return list_from_nvml(fault);
    return source == FROM_CUDA ? cuda_list(fault) : bus_list()->count;
}

/* NVML tells a GPU's address only after attaching it, which wakes it. So this goes by the order of
 * the two lists, as long as nothing speaks against it. */
static bool identify_sleeper(struct sample *sample) {
    const struct bus_list *bound = bus_list();
    const char *address = bound->addresses[sample->position];
    if (sample->position >= bound->count)
        return false;
    if (source == FROM_NVML && (bound->count != gpu_count || !bus_suspended(address)))
        return false;
    for (unsigned i = 0; i < gpu_count; i++)
        if (i != sample->position && strcmp(gpus[i].key, address) == 0)
            return false;
    text_copy(sample->key, KEY_SIZE, address);
    text_copy(sample->info[INFO_BUS], INFO_SIZE, address);
    sample->state = STATE_ASLEEP;
    return true;
}

static void identify_gpu(struct sample *sample) {
    if (source == FROM_CUDA)
        cuda_identify(sample);
    else if (source == FROM_SYSFS) {
        if (!identify_sleeper(sample))
            report_state(sample, STATE_LOST, "the kernel driver has let go of it");
    } else if (gpus[sample->position].handle || !identify_sleeper(sample))
        gpu_identify(&gpus[sample->position], sample);
}

static void read_from_nvml(struct nvidia_gpu *gpu, struct sample *sample) {
    static void (*const stages[])(struct nvidia_gpu *, struct sample *) = {
        gpu_read_mig,     gpu_read_fields, gpu_read_gpm,
        gpu_read_getters, gpu_read_memory, gpu_read_processes,
    };
    if (++gpu->plan.reads > READS_PER_PLAN)
        gpu->plan = (struct gpu_plan){0};
    gpu->answered = false;
    gpu->failure = NV_SUCCESS;
    for (size_t i = 0; i < COUNT_OF(stages) && sample->state != STATE_LOST; i++)
        stages[i](gpu, sample);

    /* Many drivers report a dead GPU as an unknown error from every call. */
    if (gpu->failure && !gpu->answered)
        report_state(sample, STATE_LOST, "%s", nvml_explain(gpu->failure));
    gpu_read_xids(gpu, sample);
    /* Using the handle of a lost GPU can crash the library. */
    if (sample->state == STATE_LOST)
        gpu->handle = NULL;
}

static void read_gpu(struct sample *sample) {
    if (sample->state == STATE_ASLEEP)
        return;
    if (source == FROM_NVML)
        read_from_nvml(&gpus[sample->position], sample);
    else
        cuda_read(sample);
}

static void close_nvidia(void) {
    cuda_close();
    make_room(0);
    if (source == FROM_NVML)
        nvml_close();
}

const struct backend nvidia_backend = {
    .pci_vendor = 0x10de,
    .open = open_nvidia,
    .list = list_gpus,
    .identify = identify_gpu,
    .read = read_gpu,
    .close = close_nvidia,
};
