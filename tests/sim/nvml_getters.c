/* The stand-in NVML: readings that take a call each. */
#include "tests/sim/nvml_sim.h"

double sim_sampled_mw(nv_device gpu) {
    return 1000 * number(gpu, "sampled", number(gpu, "watts", 100 + 560 * load(gpu)));
}

double sim_energy_mj(nv_device gpu) {
    double joules = script_text(gpu->index, "watts") ? number(gpu, "watts", 0) * script_time()
                                                     : script_joules(gpu->index, 100, 660);
    if (script_text(gpu->index, "module"))
        joules = number(gpu, "module", 0) * script_time();
    if (script_text(gpu->index, "reset"))
        joules *= uptime_s(gpu) / script_time();
    return 1000 * number(gpu, "frozen", joules + number(gpu, "joules", 0));
}

struct sizes_mib {
    double used, total, bar1_used, bar1_total, reserved;
};

/* Unless the script says otherwise, a slice of an instance has 10000 MiB, and nothing reserved. */
static struct sizes_mib sizes_of(nv_device gpu) {
    if (!gpu->slices)
        return (struct sizes_mib){
            number(gpu, "used", floor(60000 * load(gpu)) + sim_other_processes_mib(gpu)),
            number(gpu, "total", 81920), number(gpu, "bar1_used", 4),
            number(gpu, "bar1_total", 256), number(gpu, "reserved", 512)};
    double total = 10000.0 * gpu->slices;
    for (size_t slot = 0; slot < MIG_SLOTS; slot++) {
        double item[] = {NAN, 0, 0, floor(total * load(gpu)), total, 4, 32.0 * gpu->slices};
        if (sim_item(gpu, "mig", slot, item, COUNT_OF(item)) && item[0] == gpu->id)
            return (struct sizes_mib){item[3], item[4], item[5], item[6], 0};
    }
    return (struct sizes_mib){0};
}

static nv_memory_v2 memory_of(nv_device gpu, bool used_includes_reserved) {
    struct sizes_mib sizes = sizes_of(gpu);
    double total = sizes.total, reserved = sizes.reserved, used = sizes.used;
    return (nv_memory_v2){0x02000028, u64(total * MIB), u64(reserved * MIB),
                          u64((total - reserved - used) * MIB),
                          u64((used + used_includes_reserved * reserved) * MIB)};
}

nv_result nvmlDeviceGetUtilizationRates(nv_device gpu, nv_utilization *rates) {
    ENTER(gpu);
    *rates = (nv_utilization){u32(number(gpu, "utilization", 100 * load(gpu))),
                              u32(number(gpu, "bandwidth", 60 * load(gpu)))};
    return under_mig(gpu) ? 3 : 0;
}

uint64_t sim_stamp_us(nv_device gpu) {
    const char *stamps = script_text(gpu->index, "stamps");
    if (stamps && strcmp(stamps, "wall") == 0)
        return clock_ns(CLOCK_REALTIME) / 1000;
    return (uint64_t)(1e6 * number(gpu, "stamps", script_time()));
}

/* The driver keeps 72. Without a list in the script, there is one of the present load. */
nv_result nvmlDeviceGetSamples(nv_device gpu, unsigned kind, unsigned long long since_us,
                               unsigned *type, unsigned *count, nv_sample *samples) {
    ENTER(gpu);
    if (kind != 1 || under_mig(gpu))
        return 3;
    unsigned long long time_us = sim_stamp_us(gpu);
    unsigned found = 0;
    for (; found < 72 && found < *count && time_us > since_us;
         found++, time_us -= min_u64(time_us, 166667)) {
        double percent = number(gpu, "utilization", 100 * load(gpu));
        if (!sim_item(gpu, "samples", found, &percent, 1) && found)
            break;
        samples[found] = (nv_sample){time_us, {.u64 = 0x5a5a5a5a5a5a5a5a}};
        samples[found].value.u32 = u32(percent);
    }
    *type = 1;
    *count = found;
    return found ? 0 : 6;
}

nv_result nvmlDeviceGetMemoryInfo(nv_device gpu, nv_memory *memory) {
    ENTER(gpu);
    nv_memory_v2 all = memory_of(gpu, true);
    *memory = (nv_memory){all.total, all.free, all.used};
    return needs_privilege(gpu) ? 4 : 0;
}

nv_result nvmlDeviceGetBAR1MemoryInfo(nv_device gpu, nv_bar1 *bar1) {
    ENTER(gpu);
    struct sizes_mib sizes = sizes_of(gpu);
    double total = sizes.bar1_total, used = sizes.bar1_used;
    *bar1 = (nv_bar1){u64(total * MIB), u64((total - used) * MIB), u64(used * MIB)};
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
GETTER(PcieReplayCounter, unsigned, unless_reset(gpu, 7))
GETTER(CurrPcieLinkGeneration, unsigned, number(gpu, "generation", 5))
GETTER(CurrPcieLinkWidth, unsigned, number(gpu, "width", 16))
GETTER(MaxPcieLinkGeneration, unsigned, number(gpu, "max_generation", 5))
GETTER(MaxPcieLinkWidth, unsigned, number(gpu, "max_width", 16))
SELECTED(Temperature, which == 0 ? temperature(gpu) : 0)
SELECTED(ClockInfo, which == 2   ? number(gpu, "memory_clock", 2619)
                    : which == 1 ? number(gpu, "clock", 1380 + 600 * load(gpu))
                                 : 1)
SELECTED(MaxClockInfo, which == 1 ? number(gpu, "max_clock", 1980) : 1)
SELECTED(PcieThroughput, which == 0 ? 1000 : 3000)
ENGINE(Encoder, number(gpu, "encoder", 11))
ENGINE(Decoder, number(gpu, "decoder", 12))

nv_result nvmlDeviceGetFanSpeed(nv_device gpu, unsigned *percent) {
    ENTER(gpu);
    *percent = u32(number(gpu, "fan", 104));
    return number(gpu, "fans", 0) > 0 ? 0 : 3;
}

nv_result nvmlDeviceGetTotalEccErrors(nv_device gpu, unsigned kind, unsigned counter,
                                      unsigned long long *count) {
    ENTER(gpu);
    *count = u64(counter ? 9999 : kind ? 0 : unless_reset(gpu, 3));
    return 0;
}

#ifndef OLD_DRIVER

GETTER(NumGpuCores, unsigned, 16896)
GETTER(CurrentClocksEventReasons, unsigned long long, number(gpu, "reasons", 0))
ENGINE(Jpg, number(gpu, "jpeg", 13))
ENGINE(Ofa, number(gpu, "ofa", 14))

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

/* The margin is signed, so all ones would be a true reading. */
nv_result nvmlDeviceGetMarginTemperature(nv_device gpu, nv_margin *margin) {
    ENTER(gpu);
    margin->degrees =
        script_wants_ones() ? INT32_MAX : (int)number(gpu, "margin", 87 - temperature(gpu));
    return margin->version != 0x01000008 ? 25 : 0;
}

nv_result nvmlDeviceGetFanSpeedRPM(nv_device gpu, nv_fan_speed *speed) {
    ENTER(gpu);
    speed->rpm = u32(2100);
    return speed->version != 0x0100000c ? 25 : speed->fan < number(gpu, "fans", 0) ? 0 : 2;
}

#endif
