/* How busy a whole GPU was. */
#include "backends/nvidia/gpu.h"

/* Several times what the driver keeps. */
#define MAX_SAMPLES 512

/* Reports nothing unless there are samples and all are sound. */
static void read_mean(struct nvidia_gpu *gpu, struct sample *sample) {
    static nv_sample samples[MAX_SAMPLES];
    unsigned type = NV_TYPE_U32, count = MAX_SAMPLES;
    nv_result result = NVML(DeviceGetSamples, gpu->handle, NV_SAMPLES_UTILIZATION, gpu->since_us,
                            &type, &count, samples);
    if (result == NV_NOT_FOUND)
        return;
    gpu->plan.no_samples = gpu_result(gpu, sample, result) == STATUS_UNSUPPORTED;
    if (result || count > MAX_SAMPLES)
        return;
    double sum = 0;
    unsigned fresh = 0;
    for (const nv_sample *at = samples; at < samples + count; at++) {
        if (at->time_us <= gpu->since_us)
            continue;
        if (at->value.u32 > 100)
            return;
        sum += at->value.u32;
        fresh++;
    }
    if (fresh)
        report_value(sample, SERIES_UTILIZATION, sum / fresh);
}

/* These cover the last second at most. */
static void read_rates(struct nvidia_gpu *gpu, struct sample *sample) {
    nv_utilization rates = {UINT32_MAX, UINT32_MAX};
    enum status status =
        gpu_result(gpu, sample, NVML(DeviceGetUtilizationRates, gpu->handle, &rates));
    gpu->plan.no_rates = status == STATUS_UNSUPPORTED;
    report_status(sample, SERIES_UTILIZATION, status);
    report_status(sample, SERIES_MEMORY_BANDWIDTH, status);
    if (status == STATUS_VALUE) {
        report_value(sample, SERIES_UTILIZATION, rates.gpu);
        report_value(sample, SERIES_MEMORY_BANDWIDTH, rates.memory);
    }
}

void gpu_read_load(struct nvidia_gpu *gpu, struct sample *sample) {
    /* Under MIG, a driver that answers at all says 0 %. */
    if (!group_wanted(GROUP_UTILIZATION) || gpu->mig.enabled)
        return;
    if (!gpu->plan.no_samples)
        read_mean(gpu, sample);
    if (!gpu->plan.no_rates && sample->state != STATE_LOST)
        read_rates(gpu, sample);
}
