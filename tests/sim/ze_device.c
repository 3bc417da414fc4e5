/* The Level Zero stand-in: starting, and the calls about a whole GPU. */
#include "tests/sim/ze.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static enum way { NOT_STARTED, CURRENT, LEGACY } way_in;
static struct l0_object driver = {.gpu = NO_DEVICE}, gpus[SIM_MAX_GPUS];
static uint32_t gpu_count;

static void insist(bool condition) {
    if (!condition)
        abort();
}

/* No call begins each round of reads, so every call looks at the script. */
l0_result sim_enter(l0_handle object, const char *function, uint32_t stype, uint32_t wanted) {
    insist(way_in != NOT_STARTED && stype == wanted);
    script_load();
    return (l0_result)script_enter(object->gpu, function);
}

double sim_number(l0_handle object, const char *key, double fallback) {
    return script_number(object->gpu, key, fallback);
}

int sim_tiles(l0_handle object) {
    return (int)sim_number(object, "tiles", 2);
}

double sim_time(l0_handle object) {
    return sim_number(object, "clock", script_time());
}

uint64_t sim_u64(double value) {
    return script_wants_ones() ? UINT64_MAX : (uint64_t)(value + 0.5);
}

l0_result sim_list(struct l0_object *objects, uint32_t total, uint32_t *count, l0_handle *handles) {
    for (uint32_t i = 0; handles && i < *count && i < total; i++)
        handles[i] = &objects[i];
    if (!*count || *count > total || script_wants_ones())
        *count = script_wants_ones() ? UINT32_MAX : total;
    return 0;
}

/* Like the real one, it keeps to the GPUs that were there when it started. */
static l0_result start(const char *function, enum way way) {
    insist(way_in == NOT_STARTED || way_in == way);
    script_load();
    l0_result result = (l0_result)script_enter(NO_DEVICE, function);
    gpu_count = (uint32_t)min_u64((uint64_t)sim_number(&driver, "intel", 0), SIM_MAX_GPUS);
    if (result || !gpu_count)
        return result ? result : 0x78000001;
    for (uint32_t i = 0; i < gpu_count; i++)
        gpus[i] = (struct l0_object){.gpu = (int)i, .tile = -1};
    way_in = way;
    return 0;
}

l0_result zesInit(uint32_t flags) {
    insist(flags == 0);
    return start(__func__, CURRENT);
}

static bool is_set(const char *variable, const char *wanted) {
    const char *value = getenv(variable);
    return value && strcmp(value, wanted) == 0;
}

l0_result zeInit(uint32_t flags) {
    insist(flags <= 1 && is_set("ZES_ENABLE_SYSMAN", "1") &&
           is_set("ZE_FLAT_DEVICE_HIERARCHY", "COMPOSITE"));
    return start(__func__, LEGACY);
}

l0_result zesDriverGet(uint32_t *count, l0_handle *drivers) {
    ENTER(&driver, way_in, CURRENT);
    return sim_list(&driver, 1, count, drivers);
}

l0_result zeDriverGet(uint32_t *count, l0_handle *drivers) {
    ENTER(&driver, way_in, LEGACY);
    return sim_list(&driver, 1, count, drivers);
}

l0_result zesDeviceGet(l0_handle parent, uint32_t *count, l0_handle *devices) {
    ENTER(parent, way_in, CURRENT);
    return sim_list(gpus, gpu_count, count, devices);
}

l0_result zeDeviceGet(l0_handle parent, uint32_t *count, l0_handle *devices) {
    ENTER(parent, way_in, LEGACY);
    return sim_list(gpus, gpu_count, count, devices);
}

l0_result zesDeviceGetProperties(l0_handle gpu, l0_device_properties *is) {
    ENTER(gpu, STYPE(is), 0x1);
    insist(STYPE(&is->core) == 0x3);
    const char *name = script_text(gpu->gpu, "name");
    is->core.type = (uint32_t)sim_number(gpu, "type", 1);
    is->core.flags |= (uint32_t)sim_number(gpu, "integrated", 0);
    is->tiles = (uint32_t)sim_u64(sim_tiles(gpu));
    for (size_t i = 0; i < sizeof is->core.uuid; i++)
        is->core.uuid[i] = (uint8_t)(i ? i : 0xa0U + gpu->gpu);
    text_copy(is->core.name, sizeof is->core.name,
              name ? name : "Intel(R) Data Center GPU Max 1550");
    text_format(is->serial, sizeof is->serial, "0x5e1a1%03x", gpu->gpu);
    if (script_text(gpu->gpu, "serial"))
        text_copy(is->serial, sizeof is->serial, script_text(gpu->gpu, "serial"));
    text_copy(is->model, sizeof is->model, "unknown");
    text_copy(is->driver, sizeof is->driver, "I915_24.6.5");
    return 0;
}

static const char *const firmwares[][2] = {
    {"OptionROM", "OPROM CODE VERSION:14_OPROM DATA VERSION:14"},
    {"GSC", "PVC2_1.23374"},
    {"PSC", "unknown"}};

l0_result zesDeviceEnumFirmwares(l0_handle gpu, uint32_t *count, l0_handle *handles) {
    static struct l0_object objects[SIM_MAX_GPUS][COUNT_OF(firmwares)];
    ENTER(gpu, 0, 0);
    for (uint32_t i = 0; i < COUNT_OF(firmwares); i++)
        objects[gpu->gpu][i] = (struct l0_object){.gpu = gpu->gpu, .tile = -1, .type = i};
    return sim_list(objects[gpu->gpu], COUNT_OF(firmwares), count, handles);
}

l0_result zesFirmwareGetProperties(l0_handle firmware, l0_firmware_properties *is) {
    ENTER(firmware, STYPE(is), 0x8);
    text_copy(is->name, sizeof is->name, firmwares[firmware->type][0]);
    text_copy(is->version, sizeof is->version, firmwares[firmware->type][1]);
    return 0;
}

l0_result zesDeviceGetState(l0_handle gpu, l0_device_state *state) {
    ENTER(gpu, state->stype, 0x15);
    l0_state_extension *extension;
    memcpy(&extension, &state->next, sizeof(void *)); /* the header calls it const */
    if (extension && sim_number(gpu, "flags", 1) < 0)
        return 0x78000004;
    if (extension) {
        insist(STYPE(extension) == 0x20018);
        extension->flags = (uint32_t)sim_u64(sim_number(gpu, "flags", 1));
    }
    state->reset |= (uint32_t)sim_u64(sim_number(gpu, "reset", 0));
    return 0;
}

l0_result zesDevicePciGetProperties(l0_handle gpu, l0_pci_properties *is) {
    ENTER(gpu, STYPE(is), 0x2);
    is->bus = (uint32_t)sim_u64(sim_number(gpu, "bus", 0x9a + gpu->gpu));
    is->max_speed = (l0_pci_speed){(int32_t)sim_u64(5), (int32_t)sim_u64(16), -1};
    is->counts_bytes = is->counts_replays = !sim_number(gpu, "integrated", 0);
    return 0;
}

l0_result zesDevicePciGetState(l0_handle gpu, l0_pci_state *state) {
    ENTER(gpu, STYPE(state), 0x17);
    state->speed = (l0_pci_speed){(int32_t)sim_u64(5), (int32_t)sim_u64(16), -1};
    return 0;
}

l0_result zesDevicePciGetStats(l0_handle gpu, l0_pci_stats *stats) {
    ENTER(gpu, 0, 0);
    *stats = (l0_pci_stats){.replays = sim_u64(3),
                            .rx_bytes = sim_u64(2e9 * sim_time(gpu)),
                            .tx_bytes = sim_u64(5e8 * sim_time(gpu))};
    return 0;
}

/* The caller is a client too. Each of the others has a GiB more than the one before. */
l0_result zesDeviceProcessesGetState(l0_handle gpu, uint32_t *count, l0_process *processes) {
    ENTER(gpu, 0, 0);
    char list[256] = "";
    if (script_text(gpu->gpu, "clients"))
        text_copy(list, sizeof list, script_text(gpu->gpu, "clients"));
    else if (script_text(gpu->gpu, "lively"))
        text_format(list, sizeof list, "%d,1", getppid());
    uint32_t room = *count;
    char *rest = list;
    *count = 0;
    for (long pid = getpid(); pid; pid = strtol(text_cut(&rest, ','), NULL, 10), ++*count)
        if (processes && *count < room) {
            insist(STYPE(&processes[*count]) == 0x16);
            processes[*count].pid = (uint32_t)pid;
            processes[*count].memory_bytes = sim_u64(*count * 0x1p30);
        }
    return room && room < *count ? 0x78000008 : 0;
}
