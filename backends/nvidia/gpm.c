/* GPM, the profiling counters of Hopper and later. A metric needs two samples; the earlier is the
 * last read's, so nothing sleeps and the figures cover the whole interval. */
#include "backends/nvidia/gpu.h"

#include <string.h>

/* The driver refreshes its counters no faster. */
#define SHORTEST_NS (100 * MILLISECOND_NS)

enum gpm_scope { ANYWHERE, DEVICE_ONLY, UNDER_MIG };

static const struct gpm_metric {
    unsigned id;
    enum series_id series;
    double scale;
    enum gpm_scope scope;
} metrics[] = {
    {NV_GPM_SM, SERIES_SM_ACTIVE, 1, ANYWHERE},
    {NV_GPM_OCCUPANCY, SERIES_SM_OCCUPANCY, 1, ANYWHERE},
    {NV_GPM_TENSOR, SERIES_TENSOR, 1, ANYWHERE},
    {NV_GPM_DRAM, SERIES_DRAM, 1, ANYWHERE},
    {NV_GPM_FP64, SERIES_FP64, 1, ANYWHERE},
    {NV_GPM_FP32, SERIES_FP32, 1, ANYWHERE},
    {NV_GPM_FP16, SERIES_FP16, 1, ANYWHERE},
    {NV_GPM_PCIE_RX_MIB, SERIES_PCIE_RX, 0x1p20, DEVICE_ONLY},
    {NV_GPM_PCIE_TX_MIB, SERIES_PCIE_TX, 0x1p20, DEVICE_ONLY},
    {NV_GPM_BUSY, SERIES_UTILIZATION, 1, UNDER_MIG},
};

static nv_gpm_query query;

void gpm_free(struct gpm *gpm) {
    if (gpm->earlier && nvml.GpmSampleFree)
        nvml.GpmSampleFree(gpm->earlier);
    if (gpm->later && nvml.GpmSampleFree)
        nvml.GpmSampleFree(gpm->later);
    *gpm = (struct gpm){0};
}

static bool applies(const struct gpm_metric *metric, const struct nvidia_gpu *gpu,
                    const struct sample *into) {
    return needed(into, metric->series) && (metric->scope != DEVICE_ONLY || !*into->part) &&
           (metric->scope != UNDER_MIG || gpu->mig.enabled);
}

static void report_all(const struct nvidia_gpu *gpu, struct sample *into, enum status status) {
    for (size_t i = 0; i < COUNT_OF(metrics); i++)
        if (applies(&metrics[i], gpu, into))
            report_status(into, metrics[i].series, status);
}

static nv_result compare(const struct nvidia_gpu *gpu, const struct gpm *gpm, struct sample *into) {
    const struct gpm_metric *asked[COUNT_OF(metrics)];
    unsigned count = 0;
    for (size_t i = 0; i < COUNT_OF(metrics); i++)
        if (applies(&metrics[i], gpu, into)) {
            query.metrics[count] = (nv_gpm_metric){.id = metrics[i].id, .result = NV_NOT_SUPPORTED};
            asked[count++] = &metrics[i];
        }
    query.version = NV_GPM_METRICS_VERSION;
    query.count = count;
    query.earlier = gpm->earlier;
    query.later = gpm->later;
    nv_result result = NVML(GpmMetricsGet, &query);
    for (unsigned i = 0; !result && i < count; i++) {
        const nv_gpm_metric *answer = &query.metrics[i];
        report_status(into, asked[i]->series, nvml_status(answer->result));
        if (!answer->result)
            report_value(into, asked[i]->series, answer->value * asked[i]->scale);
    }
    return result;
}

/* `device` is NULL for the whole GPU. */
static nv_result advance(const struct nvidia_gpu *gpu, const struct mig_device *device,
                         struct gpm *gpm, struct sample *into) {
    uint64_t time_ns = now_ns();
    if (gpm->earlier_ns && time_ns - gpm->earlier_ns <= SHORTEST_NS)
        return NV_NOT_SUPPORTED; /* neither a figure nor a failure */
    nv_result result = gpm->later ? NV_SUCCESS : NVML(GpmSampleAlloc, &gpm->later);
    if (!result)
        result = device ? NVML(GpmMigSampleGet, gpu->handle, device->id, gpm->later)
                        : NVML(GpmSampleGet, gpu->handle, gpm->later);
    if (result) {
        gpm->earlier_ns = 0;
        return result;
    }
    if (gpm->earlier_ns)
        result = compare(gpu, gpm, into);
    *gpm = (struct gpm){.earlier = gpm->later, .later = gpm->earlier, .earlier_ns = time_ns};
    return result;
}

/* The baseline that an instance has, or else a free place for one. */
static struct instance_gpm *baseline_of(struct nvidia_gpu *gpu, unsigned id) {
    struct instance_gpm *spare = gpu->instance_gpm;
    for (struct instance_gpm *known = spare; known < gpu->instance_gpm + MAX_PARTS; known++) {
        if (known->gpm.earlier_ns && known->id == id)
            return known;
        if (spare->gpm.earlier_ns)
            spare = known;
    }
    return spare;
}

static void drop_the_departed(struct nvidia_gpu *gpu) {
    for (size_t i = 0; i < MAX_PARTS; i++) {
        bool present = false;
        for (size_t at = 0; at < gpu->mig.count; at++)
            present |= gpu->mig.devices[at].id == gpu->instance_gpm[i].id;
        if (!present)
            gpm_free(&gpu->instance_gpm[i].gpm);
    }
}

/* An id is used again by later instances, whose counters have nothing to do with this one's. */
static nv_result advance_instance(struct nvidia_gpu *gpu, const struct mig_device *device) {
    struct instance_gpm *known = baseline_of(gpu, device->id);
    char uuid[NV_UUID_SIZE] = "";
    nv_result result = NVML(DeviceGetUUID, device->handle, uuid, sizeof uuid - 1);
    if (result || strcmp(known->uuid, uuid) != 0)
        known->gpm.earlier_ns = 0;
    known->id = device->id;
    text_copy(known->uuid, sizeof known->uuid, uuid);
    return result ? result : advance(gpu, device, &known->gpm, device->part);
}

static enum status find_support(struct nvidia_gpu *gpu, struct sample *sample) {
    nv_gpm_support support = {.version = NV_GPM_SUPPORT_VERSION};
    if (gpu->plan.has_gpm)
        return STATUS_VALUE;
    enum status status =
        gpu_result(gpu, sample, NVML(GpmQueryDeviceSupport, gpu->handle, &support));
    if (status == STATUS_VALUE && !support.supported)
        status = STATUS_UNSUPPORTED;
    gpu->plan.has_gpm = status == STATUS_VALUE;
    gpu->plan.no_gpm = status == STATUS_UNSUPPORTED;
    return status;
}

void gpu_read_gpm(struct nvidia_gpu *gpu, struct sample *sample) {
    if (!group_wanted(GROUP_PROFILE) || gpu->plan.no_gpm)
        return;
    enum status support = find_support(gpu, sample);
    if (support == STATUS_VALUE)
        report_all(gpu, sample, gpu_result(gpu, sample, advance(gpu, NULL, &gpu->gpm, sample)));
    else {
        report_all(gpu, sample, support);
        gpu->gpm.earlier_ns = 0;
    }
    drop_the_departed(gpu);
    for (size_t i = 0; i < gpu->mig.count && sample->state != STATE_LOST; i++) {
        const struct mig_device *device = &gpu->mig.devices[i];
        if (device->first && support == STATUS_VALUE)
            report_all(gpu, device->part, gpu_result(gpu, sample, advance_instance(gpu, device)));
    }
}
