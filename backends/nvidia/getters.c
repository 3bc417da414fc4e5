/* The readings that take a call each, and those that the batch did not give. */
#include "backends/nvidia/gpu.h"

#include <math.h>

struct nvidia_getter;
typedef nv_result read_function(const struct nvidia_getter *getter, nv_device handle,
                                struct sample *sample);

/* When a reading is asked for. The last four also mean whenever slow readings are due. */
enum pace { EACH_READ, ONCE, SLOWLY, WITH_HEAT, WITH_PSTATE, WITH_VIDEO };

struct nvidia_getter {
    enum series_id first, last; /* the series that it gives */
    read_function *read;
    double scale;
    union {
        nv_result (**plain)(nv_device, unsigned *);
        nv_result (**selected)(nv_device, unsigned, unsigned *);
        nv_result (**engine)(nv_device, unsigned *, unsigned *);
    };
    unsigned selector;
    enum pace pace;     /* a row that gives several series is asked at each read */
    bool not_under_mig; /* where a driver that answers at all says 0 % */
};

static nv_result deliver(const struct nvidia_getter *getter, nv_result result, uint64_t value,
                         struct sample *sample) {
    if (!result)
        report_scaled(sample, getter->first, value, getter->scale, 0);
    return result;
}

static nv_result read_plain(const struct nvidia_getter *getter, nv_device handle,
                            struct sample *sample) {
    unsigned value = UINT32_MAX;
    nv_result result = NV_TRY(*getter->plain, handle, &value);
    if (!result && getter->first == SERIES_PSTATE && value == NV_PSTATE_UNKNOWN)
        return NV_NOT_SUPPORTED;
    return deliver(getter, result, nv_widen(value), sample);
}

static nv_result read_selected(const struct nvidia_getter *getter, nv_device handle,
                               struct sample *sample) {
    unsigned value = UINT32_MAX;
    nv_result result = NV_TRY(*getter->selected, handle, getter->selector, &value);
    return deliver(getter, result, nv_widen(value), sample);
}

static nv_result read_engine(const struct nvidia_getter *getter, nv_device handle,
                             struct sample *sample) {
    unsigned value = UINT32_MAX, period_us;
    nv_result result = NV_TRY(*getter->engine, handle, &value, &period_us);
    return deliver(getter, result, value, sample);
}

static nv_result read_energy(const struct nvidia_getter *getter, nv_device handle,
                             struct sample *sample) {
    unsigned long long energy_mj = UINT64_MAX;
    uint64_t time_ns = now_ns();
    nv_result result = NVML(DeviceGetTotalEnergyConsumption, handle, &energy_mj);
    if (!result)
        sample->time_ns = time_ns;
    return deliver(getter, result, energy_mj, sample);
}

static nv_result read_ecc(const struct nvidia_getter *getter, nv_device handle,
                          struct sample *sample) {
    unsigned long long errors = UINT64_MAX;
    nv_result result =
        NVML(DeviceGetTotalEccErrors, handle, getter->selector, NV_ECC_VOLATILE, &errors);
    return deliver(getter, result, errors, sample);
}

static nv_result read_fan_rpm(const struct nvidia_getter *getter, nv_device handle,
                              struct sample *sample) {
    nv_fan_speed speed = {.version = NV_VERSION(nv_fan_speed, 1), .rpm = UINT32_MAX};
    nv_result result = NVML(DeviceGetFanSpeedRPM, handle, &speed);
    /* Without a fan, fan 0 is an invalid index. */
    return result == NV_INVALID_ARGUMENT ? NV_NOT_SUPPORTED
                                         : deliver(getter, result, speed.rpm, sample);
}

static nv_result read_temperature(const struct nvidia_getter *getter, nv_device handle,
                                  struct sample *sample) {
    nv_temperature reading = {NV_VERSION(nv_temperature, 1), NV_SENSOR_GPU, -1};
    nv_result result = NVML(DeviceGetTemperatureV, handle, &reading);
    if (nvml_unsupported(result))
        return read_selected(getter, handle, sample);
    if (!result) /* -1 is the all-ones marker */
        report_value(sample, getter->first,
                     reading.temperature == -1 ? (double)NAN : reading.temperature);
    return result;
}

static nv_result read_margin(const struct nvidia_getter *getter, nv_device handle,
                             struct sample *sample) {
    nv_margin margin = {NV_VERSION(nv_margin, 1), INT32_MAX};
    nv_result result = NVML(DeviceGetMarginTemperature, handle, &margin);
    if (!result)
        report_value(sample, getter->first, margin.degrees);
    return result;
}

static nv_result read_throttle(const struct nvidia_getter *getter, nv_device handle,
                               struct sample *sample) {
    static const unsigned long long causes[] = {
        NV_SLOWED_BY_POWER_CAP,
        NV_SLOWED_BY_SW_THERMAL | NV_SLOWED_BY_HW_THERMAL,
        NV_SLOWED_BY_HARDWARE | NV_SLOWED_BY_HW_THERMAL | NV_SLOWED_BY_POWER_BRAKE,
    };
    unsigned long long reasons = UINT64_MAX;
    nv_result result = NVML(DeviceGetCurrentClocksEventReasons, handle, &reasons);
    if (nvml_unsupported(result))
        result = NVML(DeviceGetCurrentClocksThrottleReasons, handle, &reasons);
    for (unsigned i = 0; !result && i < COUNT_OF(causes); i++)
        report_value(sample, getter->first + i,
                     reasons == UINT64_MAX ? (double)NAN : (reasons & causes[i]) != 0);
    return result;
}

/* Blocks for the 20 ms over which it measures. */
static nv_result read_pcie_rate(const struct nvidia_getter *getter, nv_device handle,
                                struct sample *sample) {
    unsigned rate = UINT32_MAX;
    if (!group_wanted(GROUP_SAMPLED_LINKS))
        return NV_NOT_SUPPORTED;
    nv_result result = NVML(DeviceGetPcieThroughput, handle, getter->selector, &rate);
    if (!result)
        report_value(sample, getter->first, rate * getter->scale);
    return result;
}

#define ONE(series) SERIES_##series, SERIES_##series
#define PLAIN(series, scale, function) ONE(series), read_plain, scale, .plain = &nvml.function
#define ENGINE(series, function) \
    ONE(series), read_engine, 1, .engine = &nvml.function, .not_under_mig = true
#define CLOCK(series, function, clock) \
    ONE(series), read_selected, 1e6, .selected = &nvml.function, .selector = clock

static const struct nvidia_getter getters[] = {
    {ONE(ENERGY), read_energy, .scale = 1e3},
    {PLAIN(POWER, 1e-3, DeviceGetPowerUsage)},
    {PLAIN(POWER_LIMIT, 1e-3, DeviceGetEnforcedPowerLimit)},
    {ENGINE(ENGINE_ENCODE, DeviceGetEncoderUtilization), .pace = WITH_VIDEO},
    {ENGINE(ENGINE_DECODE, DeviceGetDecoderUtilization), .pace = WITH_VIDEO},
    {ENGINE(ENGINE_JPEG, DeviceGetJpgUtilization), .pace = SLOWLY},
    {ENGINE(ENGINE_OFA, DeviceGetOfaUtilization), .pace = SLOWLY},
    {ONE(TEMP_CORE), read_temperature, 1, .selected = &nvml.DeviceGetTemperature,
     .selector = NV_SENSOR_GPU},
    {ONE(THERMAL_MARGIN), read_margin, .scale = 1, .pace = WITH_HEAT},
    {PLAIN(FAN_PERCENT, 1, DeviceGetFanSpeed)},
    {ONE(FAN_RPM), read_fan_rpm, .scale = 1},
    {PLAIN(PSTATE, 1, DeviceGetPerformanceState)}, /* before the rows that follow it */
    {CLOCK(CLOCK_CORE, DeviceGetClockInfo, NV_CLOCK_SM)},
    {CLOCK(CLOCK_MEMORY, DeviceGetClockInfo, NV_CLOCK_MEMORY), .pace = WITH_PSTATE},
    {CLOCK(CLOCK_CORE_MAX, DeviceGetMaxClockInfo, NV_CLOCK_SM), .pace = ONCE},
    {PLAIN(CORES, 1, DeviceGetNumGpuCores), .pace = ONCE},
    {SERIES_THROTTLE_POWER, SERIES_THROTTLE_HARDWARE, read_throttle, .scale = 1},
    {ONE(ECC_CORRECTED), read_ecc, 1, .selector = NV_ECC_CORRECTED},
    {ONE(ECC_UNCORRECTED), read_ecc, 1, .selector = NV_ECC_UNCORRECTED},
    {PLAIN(PCIE_REPLAYS, 1, DeviceGetPcieReplayCounter)},
    {PLAIN(PCIE_GENERATION, 1, DeviceGetCurrPcieLinkGeneration), .pace = WITH_PSTATE},
    {PLAIN(PCIE_WIDTH, 1, DeviceGetCurrPcieLinkWidth), .pace = WITH_PSTATE},
    {PLAIN(PCIE_GENERATION_MAX, 1, DeviceGetMaxPcieLinkGeneration), .pace = ONCE},
    {PLAIN(PCIE_WIDTH_MAX, 1, DeviceGetMaxPcieLinkWidth), .pace = ONCE},
    {ONE(PCIE_RX), read_pcie_rate, 1024, .selector = NV_PCIE_RX},
    {ONE(PCIE_TX), read_pcie_rate, 1024, .selector = NV_PCIE_TX},
};

_Static_assert(COUNT_OF(getters) <= 64, "gpu_plan.unsupported has a bit for each row");

static bool is_steady(const struct nvidia_gpu *gpu, const struct sample *sample,
                      enum series_id id) {
    const struct reading *now = &sample->readings[id], *before = &gpu->kept[id];
    return now->status == STATUS_VALUE && before->status == STATUS_VALUE &&
           now->value == before->value;
}

static bool is_due(enum pace pace, const struct nvidia_gpu *gpu, const struct sample *sample) {
    switch (pace) {
    case ONCE:
        return false;
    case SLOWLY:
        return sample->slow_due;
    case WITH_HEAT:
        return sample->slow_due || !is_steady(gpu, sample, SERIES_TEMP_CORE) ||
               !is_steady(gpu, sample, SERIES_TEMP_MEMORY);
    case WITH_PSTATE:
        return sample->slow_due || !is_steady(gpu, sample, SERIES_PSTATE);
    case WITH_VIDEO:
        return sample->slow_due || gpu->listing.video || gpu->listing.video_before;
    default:
        return true;
    }
}

void gpu_read_getters(struct nvidia_gpu *gpu, struct sample *sample) {
    for (size_t row = 0; row < COUNT_OF(getters) && sample->state != STATE_LOST; row++) {
        const struct nvidia_getter *getter = &getters[row];
        if (!needed(sample, getter->first) || gpu->plan.unsupported >> row & 1 ||
            (getter->not_under_mig && gpu->mig.enabled))
            continue;
        if (!is_due(getter->pace, gpu, sample) && gpu_repeat(gpu, sample, getter->first))
            continue;

        enum status status = gpu_result(gpu, sample, getter->read(getter, gpu->handle, sample));
        if (status == STATUS_UNSUPPORTED)
            gpu->plan.unsupported |= UINT64_C(1) << row;
        for (enum series_id id = getter->first; id <= getter->last; id++)
            report_status(sample, id, status);
        if (getter->pace != EACH_READ)
            gpu_keep(gpu, sample, getter->first);
    }
    gpu_keep(gpu, sample, SERIES_PSTATE);
    gpu_keep(gpu, sample, SERIES_TEMP_CORE);
    gpu_keep(gpu, sample, SERIES_TEMP_MEMORY);
}
