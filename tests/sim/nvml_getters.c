/* The stand-in NVML: readings that take a call each. */
#include "tests/sim/nvml_sim.h"

double sim_sampled_mw(nv_device gpu) {
    return 1000 * number(gpu, "sampled", number(gpu, "watts", 100 + 560 * load(gpu)));
}

double sim_energy_mj(nv_device gpu) {
    double joules = script_text(gpu->index, "watts") ? number(gpu, "watts", 0) * script_time()
                                                     : script_joules(gpu->index, 100, 660);
    return 1000 * number(gpu, "frozen", joules + number(gpu, "joules", 0));
}

/* A slice of an instance has 10000 MiB, and nothing reserved. */
static nv_memory_v2 memory_of(nv_device gpu, bool used_includes_reserved) {
    double total = gpu->slices ? 10000.0 * gpu->slices : 81920, reserved = gpu->slices ? 0 : 512;
    double used = floor((gpu->slices ? total : 60000) * load(gpu));
    return (nv_memory_v2){0x02000028, u64(total * MIB), u64(reserved * MIB),
                          u64((total - reserved - used) * MIB),
                          u64((used + used_includes_reserved * reserved) * MIB)};
}

nv_result nvmlDeviceGetUtilizationRates(nv_device gpu, nv_utilization *rates) {
    ENTER(gpu);
    *rates =
        (nv_utilization){u32(number(gpu, "utilization", 100 * load(gpu))), u32(60 * load(gpu))};
    return under_mig(gpu) ? 3 : 0;
}

nv_result nvmlDeviceGetMemoryInfo(nv_device gpu, nv_memory *memory) {
    ENTER(gpu);
    nv_memory_v2 all = memory_of(gpu, true);
    *memory = (nv_memory){all.total, all.free, all.used};
    return needs_privilege(gpu) ? 4 : 0;
}

nv_result nvmlDeviceGetBAR1MemoryInfo(nv_device gpu, nv_bar1 *bar1) {
    ENTER(gpu);
    double total = gpu->slices ? 32.0 * gpu->slices : 256;
    *bar1 = (nv_bar1){u64(total * MIB), u64((total - 4) * MIB), u64(4 * MIB)};
    return needs_privilege(gpu) ? 4 : 0;
}

/* A call that gives one number: its name, the type and the value. */
#define GETTER(name, type, value)                                                       \
    nv_result nvmlDeviceGet##name(nv_device gpu,                                        \
                                  type *out) { /* NOLINT(bugprone-macro-parentheses) */ \
        ENTER(gpu);                                                                     \
        *out = (type)u64(value);                                                        \
        return 0;                                                                       \
    }
#define SELECTED(name, value)                                                     \
    nv_result nvmlDeviceGet##name(nv_device gpu, unsigned which, unsigned *out) { \
        ENTER(gpu);                                                               \
        *out = u32(value);                                                        \
        return 0;                                                                 \
    }
#define ENGINE(name, value)                                                                      \
    nv_result nvmlDeviceGet##name##Utilization(nv_device gpu, unsigned *out, unsigned *period) { \
        ENTER(gpu);                                                                              \
        *out = u32(value);                                                                       \
        *period = 167000;                                                                        \
        return under_mig(gpu) ? 3 : 0;                                                           \
    }

GETTER(TotalEnergyConsumption, unsigned long long, sim_energy_mj(gpu))
GETTER(PowerUsage, unsigned, sim_sampled_mw(gpu))
GETTER(EnforcedPowerLimit, unsigned, 1000 * number(gpu, "limit", 700))
GETTER(PerformanceState, unsigned, number(gpu, "pstate", 0))
GETTER(CurrentClocksThrottleReasons, unsigned long long, number(gpu, "reasons", 0))
GETTER(PcieReplayCounter, unsigned, 7)
GETTER(CurrPcieLinkGeneration, unsigned, 5)
GETTER(CurrPcieLinkWidth, unsigned, 16)
SELECTED(Temperature, which == 0 ? temperature(gpu) : 0)
SELECTED(ClockInfo, which == 2 ? 2619 : which == 1 ? 1380 + 600 * load(gpu) : 1)
SELECTED(MaxClockInfo, which == 1 ? 1980 : 1)
SELECTED(PcieThroughput, which == 0 ? 1000 : 3000)
ENGINE(Encoder, 11)
ENGINE(Decoder, 12)

nv_result nvmlDeviceGetFanSpeed(nv_device gpu, unsigned *percent) {
    ENTER(gpu);
    *percent = u32(104);
    return number(gpu, "fans", 0) > 0 ? 0 : 3;
}

nv_result nvmlDeviceGetTotalEccErrors(nv_device gpu, unsigned kind, unsigned counter,
                                      unsigned long long *count) {
    ENTER(gpu);
    *count = u64(counter ? 9999 : kind ? 0 : 3);
    return 0;
}

#ifndef OLD_DRIVER

GETTER(NumGpuCores, unsigned, 16896)
GETTER(CurrentClocksEventReasons, unsigned long long, number(gpu, "reasons", 0))
ENGINE(Jpg, 13)
ENGINE(Ofa, 14)

nv_result nvmlDeviceGetMemoryInfo_v2(nv_device gpu, nv_memory_v2 *memory) {
    ENTER(gpu);
    if (memory->version != 0x02000028)
        return 25;
    *memory = memory_of(gpu, false);
    return needs_privilege(gpu) ? 4 : 0;
}

nv_result nvmlDeviceGetTemperatureV(nv_device gpu, nv_temperature *reading) {
    ENTER(gpu);
    reading->temperature = (int)u32(temperature(gpu));
    return reading->version != 0x0100000c ? 25 : reading->sensor != 0 ? 2 : 0;
}

nv_result nvmlDeviceGetFanSpeedRPM(nv_device gpu, nv_fan_speed *speed) {
    ENTER(gpu);
    speed->rpm = u32(2100);
    return speed->version != 0x0100000c ? 25 : speed->fan < number(gpu, "fans", 0) ? 0 : 2;
}

#endif
