/* The driver's verdicts that take a call each, and what failing sensors say of a GPU. */
#include "backends/nvidia/gpu.h"

/* Sets `verdict` to what is wrong, or to NULL. Leaves it if the answer says neither. */
typedef nv_result check_function(nv_device handle, const char **verdict);

static nv_result judge_flag(nv_result result, unsigned flag, const char **verdict,
                            const char *text) {
    if (!result && flag <= 1)
        *verdict = flag ? text : NULL;
    return result;
}

static nv_result check_sram(nv_device handle, const char **verdict) {
    nv_sram_errors errors = {.version = NV_VERSION(nv_sram_errors, 1),
                             .threshold_exceeded = UINT32_MAX};
    nv_result result = NVML(DeviceGetSramEccErrorStatus, handle, &errors);
    return judge_flag(result, errors.threshold_exceeded, verdict,
                      "its SRAM has had more errors than NVIDIA allows. Replace the GPU");
}

static nv_result check_unrepairable(nv_device handle, const char **verdict) {
    const unsigned version = NV_VERSION(nv_unrepairable, 1);
    nv_unrepairable answer = {.versioned = {version, UINT32_MAX}};
    nv_result result = NVML(DeviceGetUnrepairableMemoryFlag_v1, handle, &answer);
    /* A library whose layout has no version writes the flag over ours. */
    unsigned flag = answer.versioned.version == version ? answer.versioned.flag : answer.flag;
    return judge_flag(result, flag, verdict, "its memory cannot be repaired. Replace the GPU");
}

static nv_result check_repairs(nv_device handle, const char **verdict) {
    nv_repairs repairs = {NV_VERSION(nv_repairs, 1), UINT32_MAX, UINT32_MAX};
    nv_result result = NVML(DeviceGetRepairStatus, handle, &repairs);
    return judge_flag(result, repairs.channel_pending | repairs.tpc_pending, verdict,
                      "a repair of a memory channel or a TPC is pending. Reset the GPU when idle");
}

static const struct health_check {
    check_function *run;
    enum state state;
} checks[] = {
    {check_sram, STATE_CRITICAL},
    {check_unrepairable, STATE_CRITICAL},
    {check_repairs, STATE_WARNING},
};

_Static_assert(COUNT_OF(checks) <= COUNT_OF((struct nvidia_gpu){0}.verdicts), "one for each row");

/* A query that fails is no recovery, so the last verdict stands. */
void gpu_read_health(struct nvidia_gpu *gpu, struct sample *sample) {
    for (size_t row = 0; row < COUNT_OF(checks) && sample->state != STATE_LOST; row++) {
        const char **verdict = &gpu->verdicts[row];
        if (sample->slow_due && !(gpu->plan.no_checks >> row & 1) &&
            gpu_result(gpu, sample, checks[row].run(gpu->handle, verdict)) == STATUS_UNSUPPORTED)
            gpu->plan.no_checks |= 1U << row;
        if (*verdict)
            report_state(sample, checks[row].state, "%s", *verdict);
    }
}

/* nvidia-smi shows these as ERR!. One sensor alone fails on sound GPUs too, most often the fan. */
void gpu_judge_sensors(struct sample *sample) {
    enum status heat = sample->readings[SERIES_TEMP_CORE].status,
                power = sample->readings[SERIES_POWER].status,
                fan = sample->readings[SERIES_FAN_PERCENT].status;
    bool answers = heat == STATUS_VALUE || power == STATUS_VALUE;
    int failures = (heat == STATUS_FAILED) + (power == STATUS_FAILED) + (fan == STATUS_FAILED);
    if (answers || failures >= 2)
        report_finding(
            sample, FINDING_SENSORS, !answers, 0,
            "its sensors answer with errors, which nvidia-smi shows as ERR!. Reset the GPU, "
            "and look for NVRM in the kernel log");
}
