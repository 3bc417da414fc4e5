/* A stand-in for libcuda.so.1, which sees the GPUs of the stand-in NVML.
 *
 * Script keys, beside function names (with "cu"): nvidia, bus, domain, uuid, name, load and mig, as
 * in nvml_sim.h; and
 *   integrated    1 for a GPU that has no memory of its own
 *   mode          the compute mode; 3 is exclusive */
#include "backends/nvidia/cuda_api.h"
#include "plugin/schema/text.h"
#include "tests/sim/script.h"

#include <stdlib.h>
#include <string.h>

#define MIB ((size_t)1 << 20)
#define TOTAL_MIB 81408

// NOLINTNEXTLINE(bugprone-macro-parentheses): a declarator
#define AS_PROTOTYPE(name, parameters) cu_result cu##name parameters;
CUDA_FUNCTIONS(AS_PROTOTYPE)

static struct CUctx_st { int references; } contexts[256];
static cu_context current;
static bool initialized;

/* Beside NVML, no call marks the start of a round. */
static cu_result enter(int device, const char *function) {
    script_load();
    cu_result result = (cu_result)script_enter(device, function);
    return initialized ? result : 3;
}

#define ENTER(device)                           \
    cu_result result = enter(device, __func__); \
    if (result)                                 \
    return result

static int count_visible(void) {
    return getenv("CUDA_VISIBLE_DEVICES") ? 0 : (int)script_number(NO_DEVICE, "nvidia", 2);
}

static unsigned address(cu_device device) {
    return (unsigned)(script_number(device, "domain", 0) * 256 +
                      script_number(device, "bus", 0x3b + device));
}

static size_t bytes(size_t mib) {
    return script_wants_ones() ? SIZE_MAX : mib * MIB;
}

cu_result cuInit(unsigned flags) {
    script_load();
    cu_result result = (cu_result)script_enter(NO_DEVICE, __func__);
    if (!result)
        result = flags ? 1 : count_visible() ? 0 : 100;
    initialized = !result;
    return result;
}

cu_result cuDeviceGetCount(int *count) {
    ENTER(NO_DEVICE);
    *count = script_wants_ones() ? -1 : count_visible();
    return 0;
}

cu_result cuDeviceGet(cu_device *device, int ordinal) {
    ENTER(ordinal);
    *device = ordinal;
    return ordinal < count_visible() ? 0 : 101;
}

cu_result cuDeviceGetName(char *name, int size, cu_device device) {
    ENTER(device);
    const char *text = script_text(device, "name");
    text_format(name, (size_t)size, "%s%s", text ? text : "NVIDIA H100 80GB HBM3",
                script_text(device, "mig") ? " MIG 1g.10gb" : "");
    return 0;
}

cu_result cuDeviceGetPCIBusId(char *text, int size, cu_device device) {
    ENTER(device);
    text_format(text, (size_t)size, "%04X:%02X:00.0", address(device) >> 8, address(device) & 255);
    return 0;
}

static cu_result give_uuid(cu_uuid *uuid, cu_device device) {
    unsigned serial = (unsigned)script_number(device, "uuid", address(device));
    *uuid = (cu_uuid){"\0\0\0\0\x11\x11\x22\x22\x33\x33\x44\x44\x44\x44\x44\x44"};
    for (int i = 0; i < 4; i++)
        uuid->bytes[i] = (char)(serial >> (24 - 8 * i));
    return 0;
}

cu_result cuDeviceGetUuid(cu_uuid *uuid, cu_device device) {
    ENTER(device);
    return give_uuid(uuid, device);
}

cu_result cuDeviceGetUuid_v2(cu_uuid *uuid, cu_device device) {
    ENTER(device);
    return give_uuid(uuid, device);
}

cu_result cuDeviceGetAttribute(int *value, unsigned attribute, cu_device device) {
    ENTER(device);
    *value = script_wants_ones()
                 ? -1
                 : (int)script_number(device, attribute == 18 ? "integrated" : "mode", 0);
    return attribute == 18 || attribute == 20 ? 0 : 1;
}

cu_result cuDeviceTotalMem_v2(size_t *total, cu_device device) {
    ENTER(device);
    *total = bytes(script_text(device, "mig") ? 10000 : TOTAL_MIB);
    return 0;
}

cu_result cuDevicePrimaryCtxRetain(cu_context *context, cu_device device) {
    ENTER(device);
    *context = &contexts[device];
    contexts[device].references++;
    return 0;
}

cu_result cuDevicePrimaryCtxRelease_v2(cu_device device) {
    ENTER(device);
    if (contexts[device].references-- == 0)
        abort();
    return 0;
}

cu_result cuCtxSetCurrent(cu_context context) {
    ENTER(context ? (int)(context - contexts) : NO_DEVICE);
    current = context;
    return 0;
}

cu_result cuMemGetInfo_v2(size_t *free_bytes, size_t *total) {
    if (!current || !current->references)
        return 201;
    int device = (int)(current - contexts);
    ENTER(device);
    *total = bytes(TOTAL_MIB);
    *free_bytes = bytes(TOTAL_MIB - (size_t)(60000 * script_load_level(device)));
    return 0;
}
