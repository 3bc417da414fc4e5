/* The driver's verdicts that take a call each. */
#include "backends/nvidia/gpu.h"

/* Sets `finding` to what is wrong, or to NULL. Leaves it if the answer says neither. */
typedef nv_result check_function(nv_device handle, const char **finding);

static nv_result judge_flag(nv_result result, unsigned flag, const char **finding,
                            const char *text) {
    if (!result && flag <= 1)
        *finding = flag ? text : NULL;
    return result;
}

static nv_result check_sram(nv_device handle, const char **finding) {
    nv_sram_errors errors = {.version = NV_VERSION(nv_sram_errors, 1),
                             .threshold_exceeded = UINT32_MAX};
    nv_result result = NVML(DeviceGetSramEccErrorStatus, handle, &errors);
    return judge_flag(result, errors.threshold_exceeded, finding,
                      "its SRAM has had more errors than NVIDIA allows. Replace the GPU");
}

static nv_result check_unrepairable(nv_device handle, const char **finding) {
    const unsigned version = NV_VERSION(nv_unrepairable, 1);
    nv_unrepairable answer = {.versioned = {version, UINT32_MAX}};
    nv_result result = NVML(DeviceGetUnrepairableMemoryFlag_v1, handle, &answer);
    /* A library whose layout has no version writes the flag over ours. */
    unsigned flag = answer.versioned.version == version ? answer.versioned.flag : answer.flag;
    return judge_flag(result, flag, finding, "its memory cannot be repaired. Replace the GPU");
}

static nv_result check_repairs(nv_device handle, const char **finding) {
    nv_repairs repairs = {NV_VERSION(nv_repairs, 1), UINT32_MAX, UINT32_MAX};
    nv_result result = NVML(DeviceGetRepairStatus, handle, &repairs);
    return judge_flag(result, repairs.channel_pending | repairs.tpc_pending, finding,
                      "a repair of a memory channel or a TPC is pending. Reset the GPU when idle");
}

static bool fabric_flag(const nv_fabric *fabric, unsigned shift) {
    return (fabric->health >> shift & NV_FABRIC_FLAG_MASK) == NV_FABRIC_FLAG_TRUE;
}

static const char *fabric_finding(const nv_fabric *fabric) {
    /* Until then the status means nothing, and each boot passes through the earlier states. */
    if (fabric->state != NV_FABRIC_COMPLETED)
        return NULL;
    if (fabric->status && !nvml_unsupported(fabric->status))
        return "it could not join the NVLink fabric. See the fabric manager's log";
    if (fabric_flag(fabric, NV_FABRIC_ROUTE_SHIFT))
        return "a route of its NVLink fabric is unhealthy. See the fabric manager's log";
    if (fabric_flag(fabric, NV_FABRIC_DEGRADED_SHIFT))
        return "its NVLink fabric has lost bandwidth. See the fabric manager's log";
    if ((fabric->health >> NV_FABRIC_SETUP_SHIFT & NV_FABRIC_SETUP_MASK) > NV_FABRIC_SETUP_RIGHT)
        return "its NVLink fabric is set up wrongly. See \"nvidia-smi -q\"";
    return NULL;
}

static nv_result check_fabric(nv_device handle, const char **finding) {
    nv_fabric fabric = {.version = NV_VERSION(nv_fabric, 2), .state = UINT8_MAX};
    nv_result result = NVML(DeviceGetGpuFabricInfoV, handle, &fabric);
    if (!result && fabric.state <= NV_FABRIC_COMPLETED)
        *finding = fabric_finding(&fabric);
    return result;
}

static const struct health_check {
    check_function *run;
    enum state state;
} checks[] = {
    {check_sram, STATE_CRITICAL},
    {check_unrepairable, STATE_CRITICAL},
    {check_repairs, STATE_WARNING},
    {check_fabric, STATE_WARNING},
};

_Static_assert(COUNT_OF(checks) <= COUNT_OF((struct nvidia_gpu){0}.findings), "one for each row");

/* A query that fails is no recovery, so the last finding stands. */
void gpu_read_health(struct nvidia_gpu *gpu, struct sample *sample) {
    for (size_t row = 0; row < COUNT_OF(checks) && sample->state != STATE_LOST; row++) {
        const char **finding = &gpu->findings[row];
        if (sample->slow_due && !(gpu->plan.no_checks >> row & 1) &&
            gpu_result(gpu, sample, checks[row].run(gpu->handle, finding)) == STATUS_UNSUPPORTED)
            gpu->plan.no_checks |= 1U << row;
        if (*finding)
            report_state(sample, checks[row].state, "%s", *finding);
    }
}
