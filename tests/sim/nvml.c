/* A stand-in for libnvidia-ml.so.1, with H100-like GPUs. Built with -DOLD_DRIVER, it has only the
 * calls and fields of driver 418. Numbers that NVML defines are spelt out, not taken from api.h.
 *
 * Script keys, beside function names (without "nvml") and fieldN=VALUE, fieldN=!CODE:
 *   nvidia     how many GPUs (default 2)          driver      the version text
 *   bus, domain, uuid, name                       load        0 to 1
 *   watts      the energy counter's true rate     sampled     what the power calls say
 *   joules     added to the counter               frozen      the counter stays at this
 *   limit, utilization, temperature, reasons, links, fans
 *   compute, graphics, mps     PIDs, with commas between */
#include "backends/nvidia/api.h"
#include "plugin/schema/text.h"
#include "tests/sim/script.h"

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define MIB (1ULL << 20)
#define TOTAL_BYTES (81920 * MIB)
#define RESERVED_BYTES (512 * MIB)

// NOLINTNEXTLINE(bugprone-macro-parentheses): a declarator
#define AS_PROTOTYPE(name, parameters) nv_result nvml##name parameters;
NVML_FUNCTIONS(AS_PROTOTYPE)
NVML_NEWER_FUNCTIONS(AS_PROTOTYPE)

static struct nvmlDevice_st {
    int index;
    bool poisoned;
} gpus[256];
static bool initialized;

static nv_result enter(nv_device gpu, const char *function) {
    if (gpu && gpu->poisoned) /* as real drivers do with the handle of a lost GPU */
        raise(SIGSEGV);
    nv_result result = (nv_result)script_enter(gpu ? gpu->index : NO_DEVICE, function + 4);
    if (gpu && result == 15)
        gpu->poisoned = true;
    return initialized ? result : 1;
}

#define ENTER(gpu)                           \
    nv_result result = enter(gpu, __func__); \
    if (result)                              \
    return result

static double number(nv_device gpu, const char *key, double fallback) {
    return script_number(gpu->index, key, fallback);
}

static double load(nv_device gpu) {
    return script_load_level(gpu->index);
}

static unsigned long long u64(double value) {
    return script_wants_ones() ? UINT64_MAX : (unsigned long long)(value + 0.5);
}

static unsigned u32(double value) {
    return (unsigned)u64(value);
}

static double sampled_mw(nv_device gpu) {
    return 1000 * number(gpu, "sampled", number(gpu, "watts", 100 + 560 * load(gpu)));
}

static double energy_mj(nv_device gpu) {
    double joules = script_text(gpu->index, "watts") ? number(gpu, "watts", 0) * script_time()
                                                     : script_joules(gpu->index, 100, 660);
    return 1000 * number(gpu, "frozen", joules + number(gpu, "joules", 0));
}

static unsigned long long used_bytes(nv_device gpu) {
    return (unsigned long long)(60000 * load(gpu)) * MIB;
}

nv_result nvmlInit_v2(void) {
    script_load();
    puts("a vendor's banner on stdout");
    nv_result result = (nv_result)script_enter(NO_DEVICE, "Init_v2");
    initialized = !result;
    return result;
}

nv_result nvmlShutdown(void) {
    script_load();
    ENTER(NULL);
    initialized = false;
    return 0;
}

nv_result nvmlSystemGetDriverVersion(char *version, unsigned size) {
    ENTER(NULL);
    const char *text = script_text(NO_DEVICE, "driver");
    return text_format(version, size, "%s", text ? text : "580.82.07") ? 0 : 7;
}

/* Like the real one, it keeps to the GPUs that were there when it started. */
nv_result nvmlDeviceGetCount_v2(unsigned *count) {
    static unsigned first_count;
    script_load();
    ENTER(NULL);
    *count = (unsigned)script_number(NO_DEVICE, "nvidia", 2);
    if (first_count && *count > first_count)
        *count = first_count;
    first_count = *count;
    return 0;
}

nv_result nvmlDeviceGetHandleByIndex_v2(unsigned index, nv_device *gpu) {
    gpus[index] = (struct nvmlDevice_st){(int)index, false};
    ENTER(&gpus[index]);
    *gpu = &gpus[index];
    return 0;
}

static unsigned bus(nv_device gpu) {
    return (unsigned)number(gpu, "bus", 0x3b + gpu->index);
}

static nv_result give_pci(nv_device gpu, nv_pci *pci) {
    *pci = (nv_pci){.domain = (unsigned)number(gpu, "domain", 0), .bus = bus(gpu)};
    text_format(pci->legacy_bus_id, 16, "%04X:%02X:00.0", pci->domain, pci->bus);
    text_format(pci->bus_id, 32, "%08X:%02X:00.0", pci->domain, pci->bus);
    return 0;
}

nv_result nvmlDeviceGetPciInfo_v2(nv_device gpu, nv_pci *pci) {
    ENTER(gpu);
    return give_pci(gpu, pci);
}

nv_result nvmlDeviceGetName(nv_device gpu, char *name, unsigned size) {
    ENTER(gpu);
    const char *text = script_text(gpu->index, "name");
    return text_format(name, size, "%s", text ? text : "NVIDIA H100 80GB HBM3") ? 0 : 7;
}

nv_result nvmlDeviceGetUUID(nv_device gpu, char *uuid, unsigned size) {
    ENTER(gpu);
    unsigned serial = (unsigned)number(gpu, "uuid", number(gpu, "domain", 0) * 256 + bus(gpu));
    return text_format(uuid, size, "GPU-%08x-1111-2222-3333-444444444444", serial) ? 0 : 7;
}

nv_result nvmlDeviceGetUtilizationRates(nv_device gpu, nv_utilization *rates) {
    ENTER(gpu);
    *rates =
        (nv_utilization){u32(number(gpu, "utilization", 100 * load(gpu))), u32(60 * load(gpu))};
    return 0;
}

nv_result nvmlDeviceGetMemoryInfo(nv_device gpu, nv_memory *memory) {
    ENTER(gpu);
    unsigned long long used = used_bytes(gpu) + RESERVED_BYTES;
    *memory = (nv_memory){u64(TOTAL_BYTES), u64((double)(TOTAL_BYTES - used)), u64((double)used)};
    return 0;
}

nv_result nvmlDeviceGetBAR1MemoryInfo(nv_device gpu, nv_bar1 *bar1) {
    ENTER(gpu);
    *bar1 = (nv_bar1){u64(256 * MIB), u64(252 * MIB), u64(4 * MIB)};
    return 0;
}

/* A call that gives one number: its name, the type, the value, and any other parameters. */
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
        return 0;                                                                                \
    }

#define TEMPERATURE number(gpu, "temperature", 35 + 40 * load(gpu))

GETTER(TotalEnergyConsumption, unsigned long long, energy_mj(gpu))
GETTER(PowerUsage, unsigned, sampled_mw(gpu))
GETTER(EnforcedPowerLimit, unsigned, 1000 * number(gpu, "limit", 700))
GETTER(PerformanceState, unsigned, number(gpu, "pstate", 0))
GETTER(CurrentClocksThrottleReasons, unsigned long long, number(gpu, "reasons", 0))
GETTER(PcieReplayCounter, unsigned, 7)
GETTER(CurrPcieLinkGeneration, unsigned, 5)
GETTER(CurrPcieLinkWidth, unsigned, 16)
SELECTED(Temperature, which == 0 ? TEMPERATURE : 0)
SELECTED(ClockInfo, which == 2 ? 2619 : which == 0 ? 1380 + 600 * load(gpu) : 1)
SELECTED(MaxClockInfo, which == 0 ? 1980 : 1)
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

static nv_result list_processes(nv_device gpu, const char *key, unsigned *count, void *entries,
                                size_t stride) {
    const char *text = script_text(gpu->index, key);
    unsigned found = 0;
    for (char *end; text && *text; text = end + (*end == ','), found++) {
        nv_process process = {(unsigned)strtoul(text, &end, 10), 100 * MIB, UINT32_MAX, UINT32_MAX};
        if (found < *count)
            memcpy(memset((char *)entries + found * stride, 0x5a, stride), &process,
                   min_u64(stride, sizeof process));
    }
    nv_result result = found > *count ? 7 : 0;
    *count = found;
    return result;
}

#define LIST(name, suffix, key, type, stride)                                               \
    nv_result nvmlDeviceGet##name##RunningProcesses##suffix(nv_device gpu, unsigned *count, \
                                                            type entries[]) {               \
        ENTER(gpu);                                                                         \
        return list_processes(gpu, key, count, entries, stride);                            \
    }

LIST(Compute, , "compute", nv_process_v1, 16)
LIST(Graphics, , "graphics", nv_process_v1, 16)

/* NVML_SUCCESS, or the code for this field. */
static nv_result field_value(nv_device gpu, const nv_field *field, double *value) {
    unsigned links = (unsigned)number(gpu, "links", 18);
    const struct {
        unsigned id;
        bool supported;
        double value;
    } known[] = {
        {3, true, 3},
        {4, true, 0},
        {74, true, 5e9},
        {75, true, 0},
        {82, true, TEMPERATURE + 5},
        {83, true, energy_mj(gpu)},
        {91, true, links},
        {94, true, 7},
#ifndef OLD_DRIVER
        {138, links && field->scope == UINT32_MAX, 1000 * script_time()},
        {139, links && field->scope == UINT32_MAX, 2000 * script_time()},
        {142, true, 2},
        {143, true, 1},
        {144, true, 0},
        {145, true, 0},
        {161, field->scope < links, 1},
        {162, field->scope < links, 0},
        {163, field->scope < links, 2},
        {185, true, sampled_mw(gpu)},
        {186, true, sampled_mw(gpu) + 1000},
        {190, true, 1000 * number(gpu, "limit", 700)},
        {230, true, 0},
#endif
    };
    char key[16];
    text_format(key, sizeof key, "field%u", field->id);
    const char *text = script_text(gpu->index, key);
    if (text) {
        *value = strtod(text + (*text == '!'), NULL);
        return *text == '!' ? (nv_result)*value : 0;
    }
    for (size_t i = 0; i < COUNT_OF(known); i++)
        if (known[i].id == field->id && known[i].supported) {
            *value = known[i].value;
            return 0;
        }
    return field->id > 200 ? 2 : 3;
}

nv_result nvmlDeviceGetFieldValues(nv_device gpu, int count, nv_field *fields) {
    ENTER(gpu);
    for (nv_field *field = fields; field < fields + count; field++) {
        double value = 0;
        field->result = field_value(gpu, field, &value);
        /* A narrow value leaves the rest of the union as it was. */
        field->value.u64 = 0x5a5a5a5a5a5a5a5a;
        field->type =
            field->id == 82 || field->id == 91 || (field->id >= 185 && field->id <= 190) ? 1 : 3;
        if (field->type == 1)
            field->value.u32 = u32(value);
        else
            field->value.u64 = u64(value);
    }
    return 0;
}

#ifndef OLD_DRIVER

GETTER(NumGpuCores, unsigned, 16896)
GETTER(CurrentClocksEventReasons, unsigned long long, number(gpu, "reasons", 0))
ENGINE(Jpg, 13)
ENGINE(Ofa, 14)

#define V3_STRIDE (size_t) script_number(NO_DEVICE, "stride", 24)
LIST(MPSCompute, , "mps", nv_process_v1, 16)
LIST(Compute, _v2, "compute", nv_process, 24)
LIST(Graphics, _v2, "graphics", nv_process, 24)
LIST(MPSCompute, _v2, "mps", nv_process, 24)
LIST(Compute, _v3, "compute", nv_process, V3_STRIDE)
LIST(Graphics, _v3, "graphics", nv_process, V3_STRIDE)
LIST(MPSCompute, _v3, "mps", nv_process, V3_STRIDE)

nv_result nvmlDeviceGetPciInfo_v3(nv_device gpu, nv_pci *pci) {
    ENTER(gpu);
    return give_pci(gpu, pci);
}

nv_result nvmlDeviceGetMemoryInfo_v2(nv_device gpu, nv_memory_v2 *memory) {
    ENTER(gpu);
    if (memory->version != 0x02000028)
        return 25;
    double free_bytes = (double)(TOTAL_BYTES - RESERVED_BYTES - used_bytes(gpu));
    *memory = (nv_memory_v2){memory->version, u64(TOTAL_BYTES), u64(RESERVED_BYTES),
                             u64(free_bytes), u64((double)used_bytes(gpu))};
    return 0;
}

nv_result nvmlDeviceGetTemperatureV(nv_device gpu, nv_temperature *reading) {
    ENTER(gpu);
    reading->temperature = (int)u32(TEMPERATURE);
    return reading->version != 0x0100000c ? 25 : reading->sensor != 0 ? 2 : 0;
}

nv_result nvmlDeviceGetFanSpeedRPM(nv_device gpu, nv_fan_speed *speed) {
    ENTER(gpu);
    speed->rpm = u32(2100);
    return speed->version != 0x0100000c ? 25 : speed->fan < number(gpu, "fans", 0) ? 0 : 2;
}

#endif
