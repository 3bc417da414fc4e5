/* The nvidia backend: which GPUs there are, and whether they answer. */
#include "backends/nvidia/bus.h"
#include "backends/nvidia/cuda.h"
#include "backends/nvidia/gpu.h"
#include "backends/nvidia/names.h"
#include "backends/nvidia/unbind.h"
#include "backends/shared/cards.h"

#include <stdlib.h>
#include <string.h>

#define READS_PER_PLAN 60
#define ALL_GIVEN_AWAY "every NVIDIA GPU is kept for virtual machines"

/* Starting either library wakes the GPUs, so while all of them sleep, sysfs is the only source. */
static enum { FROM_SYSFS, FROM_CUDA, FROM_NVML } source;
static struct nvidia_gpu *gpus;
static unsigned gpu_count, bound_at_start;

/* Both libraries list the GPU of an Orin, with next to no readings. */
static bool has_only_a_jetson(const struct bus_list *bound) {
    struct bound_device gpu;
    return !bound->count && bound_list("platform", "gk20a", &gpu, 1);
}

/* CUDA stands in only for an NVML that is missing. One that is broken is a fault to be told. */
static void choose_source(struct fault *fault) {
    const struct bus_list *bound = bus_list();
    if (source == FROM_SYSFS && bound->count && bound->suspended == bound->count)
        return;
    if (has_only_a_jetson(bound)) {
        report_fault(fault, FAULT_ABSENT, "this host's GPU is read by the jetson backend");
        return;
    }
    nvml_open(fault);
    if (!fault->kind) {
        cuda_close();
        source = FROM_NVML;
        bound_at_start = bound->count;
        unbind_listen();
    } else if (fault->kind == FAULT_ABSENT && cuda_open(fault))
        source = FROM_CUDA;
    else if (fault->kind == FAULT_BROKEN && !bound->count && bus_is_given_away())
        report_fault(fault, FAULT_ABSENT, ALL_GIVEN_AWAY);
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
    /* First of all, since the events would die with a probe that hangs in a later call. */
    for (unsigned i = 0; i < gpu_count; i++)
        if (gpus[i].listener.set && !bus_suspended(gpus[i].key))
            gpu_drain_events(&gpus[i]);

    uint32_t bound = bus_count();
    if (unbind_has_begun(bound))
        report_letting_go();
    /* NVML keeps to the GPUs that were there when it started. */
    if (bound > bound_at_start)
        report_partial();

    unsigned count = 0;
    nv_result result = NVML(DeviceGetCount_v2, &count);
    if (result)
        report_fault(fault, FAULT_BROKEN, "NVML cannot list its GPUs: %s", nvml_explain(result));
    else if (count > MAX_DEVICES)
        report_fault(fault, FAULT_BROKEN,
                     "NVML lists %u GPUs; the limit is %d. Try another version of the driver",
                     count, MAX_DEVICES);
    else if (count == 0 && bus_is_given_away())
        report_fault(fault, FAULT_ABSENT, ALL_GIVEN_AWAY);
    else if (count == 0)
        report_fault(fault, FAULT_EMPTY, "NVML lists no GPU. Look for NVRM in the kernel log");
    else if (count != gpu_count) {
        make_room(count);
        if (!gpus)
            report_fault(fault, FAULT_BROKEN,
                         "out of memory. Free some, or raise collectd's limit");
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
    if (source == FROM_SYSFS)
        return bus_list()->count;
    if (unbind_has_begun(bus_count()))
        report_letting_go();
    return cuda_list(fault);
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
            report_state(sample, STATE_LOST,
                         "the kernel driver has let go of it. Look for NVRM in the kernel log");
    } else if (gpus[sample->position].handle || !identify_sleeper(sample))
        gpu_identify(&gpus[sample->position], sample);
}

static void begin_read(struct nvidia_gpu *gpu, struct sample *sample) {
    sample->slow_due |= gpu->kept_stale;
    gpu->kept_stale = false;
    if (++gpu->plan.reads > READS_PER_PLAN && sample->slow_due)
        gpu->plan = (struct gpu_plan){0};
    gpu->answered = false;
    gpu->failure = NV_SUCCESS;
}

static bool reads_zero(const struct sample *sample, enum series_id id) {
    return sample->readings[id].status == STATUS_VALUE && sample->readings[id].value == 0;
}

/* Takes back what NVML gave without an error, but is not true of this GPU. */
static void withdraw_false_readings(struct nvidia_gpu *gpu, struct sample *sample) {
    struct reading *readings = sample->readings;
    /* A GPU that answers is on, so these zeros stand for sensors that were not read. */
    if (reads_zero(sample, SERIES_TEMP_CORE) && reads_zero(sample, SERIES_POWER)) {
        readings[SERIES_TEMP_CORE].status = readings[SERIES_POWER].status = STATUS_FAILED;
        if (readings[SERIES_THERMAL_MARGIN].status == STATUS_VALUE)
            readings[SERIES_THERMAL_MARGIN].status = STATUS_FAILED;
    }
    /* Without the module's counter, the plugin integrates the GPU's own watts. */
    const struct reading *module = &readings[SERIES_POWER_MODULE];
    gpu->in_module |=
        module->status == STATUS_VALUE && series_in_range(SERIES_POWER_MODULE, module->value);
    if (gpu->in_module && readings[SERIES_POWER].status != STATUS_UNSUPPORTED)
        readings[SERIES_ENERGY] = (struct reading){0};
}

static void read_from_nvml(struct nvidia_gpu *gpu, struct sample *sample) {
    static void (*const stages[])(struct nvidia_gpu *, struct sample *) = {
        gpu_listen,      gpu_read_mig,       gpu_read_fields,  gpu_read_links,
        gpu_read_health, gpu_read_fabric,    gpu_read_gpm,     gpu_read_load,
        gpu_read_memory, gpu_read_processes, gpu_read_getters,
    };
    begin_read(gpu, sample);
    for (size_t i = 0; i < COUNT_OF(stages) && sample->state != STATE_LOST; i++)
        stages[i](gpu, sample);
    gpu_judge_sensors(sample);
    withdraw_false_readings(gpu, sample);

    /* Many drivers report a dead GPU as an unknown error from every call. */
    if (gpu->failure && !gpu->answered)
        report_state(sample, STATE_LOST, "%s", nvml_explain(gpu->failure));
    if (sample->state == STATE_LOST) {
        gpu_explain_loss(gpu, sample);
        gpu->handle = NULL; /* using the handle of a lost GPU can crash the library */
    }
}

static void read_gpu(struct sample *sample) {
    if (sample->state == STATE_ASLEEP)
        return;
    if (source == FROM_NVML)
        read_from_nvml(&gpus[sample->position], sample);
    else
        cuda_read(sample);
}

static void name_gpu(const struct sample *sample, name_visit *visit) {
    names_from_proc(sample, visit);
    if (source == FROM_NVML && sample->part_count)
        names_of_instances(&gpus[sample->position], sample, visit);
}

static void close_nvidia(void) {
    cuda_close();
    make_room(0);
    unbind_stop_listening();
    if (source == FROM_NVML)
        nvml_close();
}

const struct backend nvidia_backend = {
    .pci_vendor = NVIDIA_VENDOR,
    .open = open_nvidia,
    .list = list_gpus,
    .identify = identify_gpu,
    .read = read_gpu,
    .other_names = name_gpu,
    .close = close_nvidia,
};
