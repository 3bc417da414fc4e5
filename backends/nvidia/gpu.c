#include "backends/nvidia/gpu.h"

enum status gpu_result(struct nvidia_gpu *gpu, struct sample *sample, nv_result result) {
    enum status status = nvml_status(result);
    if (result == NV_GPU_IS_LOST)
        report_state(sample, STATE_LOST, "%s", nvml_explain(result));
    else if (result == NV_RESET_REQUIRED)
        report_state(sample, STATE_CRITICAL, "%s", nvml_explain(result));
    else if (status == STATUS_FAILED)
        gpu->failure = result;
    gpu->answered |= status == STATUS_VALUE || result == NV_RESET_REQUIRED;
    return status;
}
