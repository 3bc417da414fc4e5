/* How busy a whole GPU was. */
#include "backends/nvidia/gpu.h"

/* Several times what the driver keeps. */
#define MAX_SAMPLES 512
#define SECOND_US 1000000
/* The driver samples up to a second apart, so reads that follow each other more closely share their
 * samples. This is a little less, so that reads which are meant to be a second apart do not. */
#define SHORTEST_NS (950 * MILLISECOND_NS)

static nv_sample samples[MAX_SAMPLES];

/* Gives the newest stamp, or 0 without a sample. */
static uint64_t fetch_samples(struct nvidia_gpu *gpu, struct sample *sample, uint64_t since_us,
                              unsigned *count) {
    unsigned type = NV_TYPE_U32;
    *count = MAX_SAMPLES;
    nv_result result = NVML(DeviceGetSamples, gpu->handle, NV_SAMPLES_UTILIZATION, since_us, &type,
                            count, samples);
    if (result != NV_NOT_FOUND)
        gpu->plan.no_samples = gpu_result(gpu, sample, result) == STATUS_UNSUPPORTED;
    if (result || *count > MAX_SAMPLES)
        return 0;
    uint64_t newest_us = 0;
    for (const nv_sample *at = samples; at < samples + *count; at++)
        newest_us = max_u64(newest_us, at->time_us);
    return newest_us;
}

static uint64_t second_before(uint64_t stamp_us) {
    return stamp_us - min_u64(stamp_us, SECOND_US);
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

/* False without a new sample. An idle GPU is sampled too, so its clock may then have gone back. */
static bool read_mean(struct nvidia_gpu *gpu, struct sample *sample) {
    struct load_window *window = &gpu->window;
    bool moves_on = now_ns() - window->next_ns >= SHORTEST_NS;
    if (moves_on) {
        window->since_us = window->next_us;
        window->next_ns = now_ns();
    }
    unsigned count;
    uint64_t newest_us = fetch_samples(gpu, sample, window->since_us, &count);
    if (newest_us <= window->since_us)
        return false;
    if (moves_on)
        window->next_us = newest_us;
    window->last_second_us = max_u64(window->since_us, second_before(newest_us));
    report_mean(sample, count, window->since_us);
    return true;
}

/* The driver's whole history is of unknown length, so only its last second counts. */
static void start_window(struct nvidia_gpu *gpu, struct sample *sample) {
    unsigned count;
    uint64_t newest_us = 0;
    if (!gpu->plan.no_samples && sample->state != STATE_LOST)
        newest_us = fetch_samples(gpu, sample, 0, &count);
    gpu->window = (struct load_window){second_before(newest_us), second_before(newest_us),
                                       newest_us, now_ns()};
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
    if (!gpu->window.next_us || !read_mean(gpu, sample))
        start_window(gpu, sample);
    if (!gpu->plan.no_rates && sample->state != STATE_LOST)
        read_rates(gpu, sample);
}
