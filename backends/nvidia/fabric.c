/* Whether a GPU has joined its NVLink fabric, without which CUDA fails with error 802. */
#include "backends/nvidia/gpu.h"

/* Each GPU passes through the earlier states when it starts. */
#define JOINS_WITHIN_S 300

/* Before driver 550 there is only the older call, which has no flags of health. */
static nv_result fetch(nv_device handle, nv_fabric *fabric) {
    *fabric = (nv_fabric){.version = NV_VERSION(nv_fabric, 2), .state = UINT8_MAX};
    nv_result result = NVML(DeviceGetGpuFabricInfoV, handle, fabric);
    if (nvml_unsupported(result)) {
        nv_fabric_v1 old = {.state = UINT8_MAX};
        result = NVML(DeviceGetGpuFabricInfo, handle, &old);
        *fabric = (nv_fabric){.status = old.status, .state = old.state};
    }
    return result;
}

/* A query that fails is no recovery, so the last answer stands. */
static void ask(struct nvidia_gpu *gpu, struct sample *sample) {
    nv_fabric fabric;
    enum status status = gpu_result(gpu, sample, fetch(gpu->handle, &fabric));
    gpu->plan.no_fabric = status == STATUS_UNSUPPORTED;
    if (status == STATUS_VALUE && fabric.state <= NV_FABRIC_COMPLETED) {
        gpu->fabric = fabric;
        gpu->fabric_known = true;
    }
    gpu->fabric_known |= gpu->plan.no_fabric;
}

static bool has_flag(const nv_fabric *fabric, unsigned shift) {
    return (fabric->health >> shift & NV_FABRIC_FLAG_MASK) == NV_FABRIC_FLAG_TRUE;
}

static void judge_completed(const nv_fabric *fabric, struct sample *sample) {
    if (fabric->status && !nvml_unsupported(fabric->status))
        report_state(sample, STATE_CRITICAL,
                     "it could not join the NVLink fabric, so no CUDA job can start. See the "
                     "fabric manager's log");
    else if (has_flag(fabric, NV_FABRIC_ROUTE_SHIFT))
        report_state(sample, STATE_WARNING,
                     "a route of its NVLink fabric is unhealthy. See the fabric manager's log");
    else if (has_flag(fabric, NV_FABRIC_DEGRADED_SHIFT))
        report_state(sample, STATE_WARNING,
                     "its NVLink fabric has lost bandwidth. See the fabric manager's log");
    else if ((fabric->health >> NV_FABRIC_SETUP_SHIFT & NV_FABRIC_SETUP_MASK) >
             NV_FABRIC_SETUP_RIGHT)
        report_state(sample, STATE_WARNING,
                     "its NVLink fabric is set up wrongly. See \"nvidia-smi -q\"");
}

/* Under MIG the driver stops asking the fabric manager, and jobs run without it. */
static bool is_waiting(const struct nvidia_gpu *gpu) {
    unsigned state = gpu->fabric.state;
    return !gpu->mig.enabled && (state == NV_FABRIC_NOT_STARTED || state == NV_FABRIC_IN_PROGRESS);
}

void gpu_read_fabric(struct nvidia_gpu *gpu, struct sample *sample) {
    if (!gpu->plan.no_fabric && (sample->slow_due || is_waiting(gpu)))
        ask(gpu, sample);
    if (gpu->fabric_known)
        report_finding(sample, FINDING_FABRIC, is_waiting(gpu), JOINS_WITHIN_S,
                       "it has not joined the NVLink fabric, so no CUDA job can start. Check that "
                       "nvidia-fabricmanager runs, in the driver's version");
    if (gpu->fabric.state == NV_FABRIC_COMPLETED && !gpu->mig.enabled)
        judge_completed(&gpu->fabric, sample);
}
