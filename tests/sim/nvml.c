/* The stand-in NVML: its lifetime, its handles and what they identify. */
#include "tests/sim/nvml_sim.h"

#include <signal.h>
#include <stdio.h>

static struct nvmlDevice_st gpus[MAX_GPUS];
static bool poisoned[MAX_GPUS], initialized;
static bool missed[MAX_GPUS]; /* it was unbound when the library started */

static bool reads_a_sensor(const char *function) {
    return strstr(function, "Temperature") || strstr(function, "PowerUsage") ||
           strstr(function, "FanSpeed");
}

nv_result sim_enter(nv_device gpu, const char *function) {
    if (gpu && poisoned[gpu->index]) /* as real drivers do with the handle of a lost GPU */
        raise(SIGSEGV);
    nv_result result = (nv_result)script_enter(gpu ? gpu->index : NO_DEVICE, function + 4);
    if (gpu && !result && script_text(gpu->index, "err") && reads_a_sensor(function))
        result = 999;
    if (gpu && result == 15)
        poisoned[gpu->index] = true;
    return initialized ? result : 1;
}

bool sim_item(nv_device gpu, const char *key, size_t nth, double *numbers, size_t count) {
    const char *at = script_text(gpu->index, key);
    for (; at && nth; nth--) {
        at = strchr(at, ',');
        at = at ? at + 1 : NULL;
    }
    if (!at || !*at)
        return false;
    for (size_t i = 0; i < count && *at && *at != ','; i++) {
        if (*at != '-' && *at != ':')
            numbers[i] = (double)strtoll(at, NULL, 10);
        at += strcspn(at, ":,");
        at += *at == ':';
    }
    return true;
}

bool sim_override(nv_device gpu, const char *kind, unsigned id, nv_result *result, double *value) {
    const char *text = script_numbered(gpu->index, kind, id);
    if (text) {
        *value = strtod(text + (*text == '!'), NULL);
        *result = *text == '!' ? (nv_result)*value : 0;
    }
    return text;
}

bool sim_instance(nv_device gpu, unsigned slot, struct nvmlDevice_st *instance) {
    double item[3] = {0};
    sim_item(gpu, "mig", slot, item, COUNT_OF(item));
    *instance =
        (struct nvmlDevice_st){gpu->index, (unsigned)item[0], (unsigned)item[1], (unsigned)item[2]};
    return instance->slices;
}

nv_result nvmlInit_v2(void) {
    script_load();
    puts("a vendor's banner on stdout");
    nv_result result = (nv_result)script_enter(NO_DEVICE, "Init_v2");
    initialized = !result;
    for (int i = 0; i < MAX_GPUS; i++)
        missed[i] = script_text(i, "unbound");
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
    for (unsigned i = (unsigned)min_u64(*count, MAX_GPUS); i--;)
        *count -= missed[i];
    if (first_count && *count > first_count)
        *count = first_count;
    first_count = *count;
    return 0;
}

nv_result nvmlDeviceGetHandleByIndex_v2(unsigned index, nv_device *gpu) {
    for (unsigned i = 0; i <= index && index + 1 < MAX_GPUS; i++)
        index += missed[i];
    gpus[index] = (struct nvmlDevice_st){.index = (int)index};
    poisoned[index] = false;
    ENTER(&gpus[index]);
    *gpu = &gpus[index];
    return 0;
}

bool sim_holds_unbound_gpu(void) {
    int count = (int)script_number(NO_DEVICE, "nvidia", 2);
    for (int i = 0; i < count && i < MAX_GPUS; i++)
        if (!missed[i] && script_text(i, "unbound"))
            return true;
    return false;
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
    char model[96], share[8] = "";
    text_copy(model, sizeof model, text ? text : "NVIDIA H100 80GB HBM3");
    for (char *plus; (plus = strchr(model, '+'));)
        *plus = ' ';
    if (!gpu->slices)
        return text_format(name, size, "%s", model) ? 0 : 7;

    unsigned sharers = 0;
    struct nvmlDevice_st other;
    for (unsigned slot = 0; slot < MIG_SLOTS; slot++)
        sharers += sim_instance(gpu, slot, &other) && other.id == gpu->id;
    if (sharers > 1)
        text_copy(share, sizeof share, "1c.");
    return text_format(name, size, "%s MIG %s%ug.%ugb", model, share, gpu->slices, 10 * gpu->slices)
               ? 0
               : 7;
}

static unsigned card_number(nv_device gpu) {
    return (unsigned)number(gpu, "uuid", number(gpu, "domain", 0) * 256 + bus(gpu));
}

nv_result nvmlDeviceGetUUID(nv_device gpu, char *uuid, unsigned size) {
    ENTER(gpu);
    unsigned serial = card_number(gpu);
    if (gpu->slices)
        return text_format(uuid, size, "MIG-%08x-%04x-%04x", serial, gpu->id, gpu->serial) ? 0 : 7;
    return text_format(uuid, size, "GPU-%08x-1111-2222-3333-444444444444", serial) ? 0 : 7;
}

/* It follows the UUID, so a card that a test moves or replaces takes its serial number along. */
nv_result nvmlDeviceGetSerial(nv_device gpu, char *serial, unsigned size) {
    ENTER(gpu);
    const char *text = script_text(gpu->index, "serial");
    if (text)
        return text_format(serial, size, "%s", text) ? 0 : 7;
    return text_format(serial, size, "1654223%06u", card_number(gpu)) ? 0 : 7;
}

nv_result nvmlDeviceGetVbiosVersion(nv_device gpu, char *version, unsigned size) {
    ENTER(gpu);
    const char *text = script_text(gpu->index, "vbios");
    return text_format(version, size, "%s", text ? text : "96.00.74.00.01") ? 0 : 7;
}

#ifndef OLD_DRIVER
nv_result nvmlDeviceGetPciInfo_v3(nv_device gpu, nv_pci *pci) {
    ENTER(gpu);
    return give_pci(gpu, pci);
}
#endif
