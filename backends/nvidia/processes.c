/* The processes on a GPU, from NVML's three lists, and how busy each keeps it. */
#include "backends/nvidia/gpu.h"

#include <math.h>
#include <string.h>

/* Drivers 535.43 to 535.86 write entries of this size from the _v3 calls. */
#define WIDE_ENTRY 32
#define FULL_LOAD 90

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
    unsigned long version = nvml_driver_number();
    if (version >= 535000 && version < 535098)
        return WIDE_ENTRY;
    return version ? sizeof(nv_process) : 0;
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
        gpu->listing.others_empty &= list == &lists[COMPUTE];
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

/* A transcoder can keep its engine busy and leave the multiprocessors idle. */
static unsigned busiest_engine(const nv_process_load *load) {
    return (unsigned)max_u64(load->sm, max_u64(load->encoder, load->decoder));
}

/* The driver leaves idle processes out, but also MPS clients, whose work it puts down to their
 * server. Some versions add samples of nonsense. */
static double mean_load(const struct nvidia_gpu *gpu, uint32_t pid, unsigned count) {
    double sum = 0;
    unsigned seen = 0, sound = 0;
    for (const nv_process_load *load = loads; load < loads + count; load++) {
        seen += load->pid == pid;
        if (load->pid == pid && busiest_engine(load) <= 100) {
            sum += busiest_engine(load);
            sound++;
        }
    }
    if (sound)
        return sum / sound;
    return seen || gpu->has_mps_clients ? (double)NAN : 0;
}

static double value_of(const struct sample *sample, enum series_id id) {
    return sample->readings[id].status == STATUS_VALUE ? sample->readings[id].value : (double)NAN;
}

static uint64_t pid_sum(const struct sample *sample) {
    uint64_t sum = 0;
    for (size_t i = 0; i < sample->process_count; i++)
        sum += sample->processes[i].pid;
    return sum;
}

/* False if the loads are unknown. NVML leaves the time of a process that has ended out of the
 * others' means, or gives its work to a new one. So after a change, only the last second is asked
 * for. Without the GPU's samples there is no stamp to ask by, and the answer covers all that NVML
 * keeps. */
static bool fetch_loads(struct nvidia_gpu *gpu, struct sample *sample, unsigned *count) {
    const struct load_window *window = &gpu->window;
    bool vacant = !sample->process_count && value_of(sample, SERIES_UTILIZATION) == 0;
    bool changed = pid_sum(sample) != gpu->listing.pid_sum;
    uint64_t since_us = changed ? window->last_second_us : window->since_us;
    *count = 0;
    if (vacant || (changed && !window->next_us) || gpu->mig.enabled || sample->state == STATE_LOST)
        return false;
    unsigned found = COUNT_OF(loads);
    nv_result result = NVML(DeviceGetProcessUtilization, gpu->handle, loads, &found, since_us);
    if (result == NV_NOT_FOUND)
        return true;
    if (gpu_result(gpu, sample, result) != STATUS_VALUE || found > COUNT_OF(loads))
        return false;
    *count = found;
    for (const nv_process_load *load = loads; load < loads + found; load++)
        gpu->listing.video |= load->encoder || load->decoder;
    return true;
}

static bool is_unlisted_work(const struct sample *sample, const nv_process_load *load) {
    for (size_t i = 0; i < sample->process_count; i++)
        if (sample->processes[i].pid == load->pid)
            return false;
    return load->pid && busiest_engine(load) > 0 && busiest_engine(load) <= 100;
}

/* A process that has a load and is in no list is reported but not counted. Otherwise those that are
 * listed would pay for its work. MPS clients pay by memory, for which it has no figure. */
static void assign_loads(const struct nvidia_gpu *gpu, struct sample *sample, unsigned count) {
    bool listed = sample->readings[SERIES_PROCESSES].status == STATUS_VALUE;
    for (unsigned i = 0; listed && !gpu->has_mps_clients && i < count; i++)
        if (is_unlisted_work(sample, &loads[i]))
            report_process(sample, NULL, loads[i].pid, NAN, NAN);
    for (size_t i = 0; i < sample->process_count; i++)
        sample->processes[i].utilization = mean_load(gpu, sample->processes[i].pid, count);
}

/* The memory in use that no process in the sample accounts for. NaN if a figure is missing. */
static double spare_bytes(const struct sample *sample) {
    double bytes = value_of(sample, SERIES_MEMORY_USED);
    for (size_t i = 0; i < sample->process_count; i++)
        bytes -= sample->processes[i].memory;
    return bytes;
}

static bool load_is_explained(const struct sample *sample, unsigned count) {
    for (unsigned i = 0; i < count; i++)
        if (is_unlisted_work(sample, &loads[i]))
            return false;
    return sample->process_count || !(value_of(sample, SERIES_UTILIZATION) > 0);
}

static void read_other_lists(struct nvidia_gpu *gpu, struct sample *sample) {
    struct listing *listing = &gpu->listing;
    listing->spare_bytes = spare_bytes(sample);
    listing->others_empty = true;
    for (size_t i = GRAPHICS; i < COUNT_OF(lists) && sample->state != STATE_LOST; i++) {
        enum status status = read_source(gpu, sample, &lists[i]);
        listing->others_empty &= status == STATUS_VALUE || status == STATUS_UNSUPPORTED;
        report_process_source(sample, status);
    }
}

/* Asking for the loads takes the driver about 2 ms, and tells nothing new while one process keeps
 * the GPU full. */
static bool is_still_filled(const struct nvidia_gpu *gpu, const struct sample *sample) {
    return gpu->listing.filled && !gpu->listing.video_before && !sample->slow_due &&
           sample->process_count == 1 && pid_sum(sample) == gpu->listing.pid_sum &&
           value_of(sample, SERIES_UTILIZATION) >= FULL_LOAD;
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
    gpu->listing.video_before = gpu->listing.video;
    gpu->listing.video = false;
    enum status status = read_source(gpu, sample, &lists[COMPUTE]);
    /* Without the compute list, the others would pass for all there is. */
    if (status == STATUS_UNSUPPORTED)
        return;
    report_process_source(sample, status);

    /* Each list takes the driver's locks, and on most servers the graphics and MPS lists stay
     * empty. They are then left alone until there is a sign of a process that could be in them. */
    struct listing *listing = &gpu->listing;
    bool others_due =
        !listing->others_empty || sample->slow_due || spare_bytes(sample) != listing->spare_bytes;
    if (others_due)
        read_other_lists(gpu, sample);
    if (is_still_filled(gpu, sample)) {
        sample->processes[0].utilization = value_of(sample, SERIES_UTILIZATION);
        return;
    }
    unsigned load_count;
    bool loads_known = fetch_loads(gpu, sample, &load_count);
    if (!others_due && !load_is_explained(sample, load_count))
        read_other_lists(gpu, sample);
    listing->pid_sum = pid_sum(sample);
    count_in_parts(sample);
    if (loads_known)
        assign_loads(gpu, sample, load_count);
    listing->filled = sample->process_count == 1 && sample->processes[0].utilization >= FULL_LOAD;
}
