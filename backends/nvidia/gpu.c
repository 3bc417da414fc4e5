#include "backends/nvidia/gpu.h"

enum status gpu_result(struct nvidia_gpu *gpu, struct sample *sample, nv_result result) {
    enum status status = nvml_status(result);
    if (result == NV_GPU_IS_LOST)
        report_state(sample, STATE_LOST, "%s", nvml_explain(result));
    else if (result == NV_RESET_REQUIRED) {
        report_state(sample, STATE_CRITICAL, "%s", nvml_explain(result));
        sample->reset_call = RESET_CALL_MADE;
    } else if (status == STATUS_FAILED)
        gpu->failure = result;
    gpu->answered |= status == STATUS_VALUE || result == NV_RESET_REQUIRED;
    return status;
}

void gpu_keep(struct nvidia_gpu *gpu, const struct sample *sample, enum series_id id) {
    const struct reading *reading = &sample->readings[id];
    bool sound_count = reading->status == STATUS_COUNT && reading->count != UINT64_MAX;
    bool sound_value = reading->status == STATUS_VALUE && series_in_range(id, reading->value);
    gpu->kept[id] = sound_count || sound_value ? *reading : (struct reading){0};
}

bool gpu_repeat(const struct nvidia_gpu *gpu, struct sample *sample, enum series_id id) {
    if (gpu->kept[id].status < STATUS_VALUE)
        return false;
    sample->readings[id] = gpu->kept[id];
    return true;
}
