/* How busy a whole GPU was. */
#include "backends/nvidia/gpu.h"

/* Several times what the driver keeps. */
#define MAX_SAMPLES 512

static nv_sample samples[MAX_SAMPLES];

static uint64_t newest_stamp(unsigned count) {
    uint64_t newest_us = 0;
    for (const nv_sample *at = samples; at < samples + count; at++)
        newest_us = max_u64(newest_us, at->time_us);
    return newest_us;
}

/* Reports nothing unless there are samples and all are sound. */
static void report_mean(struct sample *sample, unsigned count, uint64_t since_us) {
    double sum = 0;
    unsigned fresh = 0;
    for (const nv_sample *at = samples; at < samples + count; at++) {
        if (at->time_us <= since_us)
            continue;
        if (at->value.u32 > 100)
            return;
        sum += at->value.u32;
        fresh++;
    }
    if (fresh)
        report_value(sample, SERIES_UTILIZATION, sum / fresh);
}

static void read_mean(struct nvidia_gpu *gpu, struct sample *sample) {
    struct load_window *window = &gpu->gpu_window;
    unsigned type = NV_TYPE_U32, count = MAX_SAMPLES;
    window_advance(window);
    nv_result result = NVML(DeviceGetSamples, gpu->handle, NV_SAMPLES_UTILIZATION, window->since_us,
                            &type, &count, samples);
    if (result != NV_NOT_FOUND)
        gpu->plan.no_samples = gpu_result(gpu, sample, result) == STATUS_UNSUPPORTED;
    uint64_t newest_us = result || count > MAX_SAMPLES ? 0 : newest_stamp(count);
    /* An idle GPU is sampled too, so without a new sample the driver's clock may have gone back. */
    if (newest_us <= window->since_us)
        *window = (struct load_window){0};
    else if (!window->started)
        window_start(window, newest_us);
    else {
        window_note(window, newest_us);
        report_mean(sample, count, window->since_us);
    }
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
