/* Learning, once, which engines, sensors and so on Level Zero has for a GPU. */
#include "backends/intel/gpu.h"

#include <stdlib.h>

#define READS_BETWEEN_TRIES 60

enum status intel_result(struct intel_gpu *gpu, l0_result result) {
    enum status status = l0_status(result);
    bool critical = result == L0_REQUIRES_RESET || result == L0_SURVIVAL_MODE;
    if (result == L0_DEVICE_LOST)
        report_state(gpu->sample, STATE_LOST, "%s", l0_explain(result));
    else if (critical)
        report_state(gpu->sample, STATE_CRITICAL, "%s", l0_explain(result));
    else if (result == L0_LOW_POWER)
        report_state(gpu->sample, STATE_ASLEEP, "%s", l0_explain(result));
    else if (status == STATUS_FAILED)
        gpu->failure = result;
    gpu->liveness.answered |= !result || critical;
    return status;
}

static void place(struct component *component, uint32_t type, bool on_tile, uint32_t tile) {
    component->type = type;
    component->tile = on_tile ? (int)min_u64(tile, MAX_TILES) : NO_PART;
}

/* Defines describe_NAME for a kind of component whose properties give only its type and tile. */
#define DESCRIBE(name, properties, structure_type, getter, type_member) \
    static l0_result describe_##name(struct component *component) {     \
        properties is = {.stype = (structure_type)};                    \
        l0_result result = L0(getter, component->handle, &is);          \
        place(component, is.type_member, is.on_tile, is.tile);          \
        return result;                                                  \
    }

DESCRIBE(engine, l0_engine_properties, L0_ENGINE_PROPERTIES, zesEngineGetProperties, type)
DESCRIBE(memory, l0_memory_properties, L0_MEMORY_PROPERTIES, zesMemoryGetProperties, location)
DESCRIBE(sensor, l0_sensor_properties, L0_SENSOR_PROPERTIES, zesTemperatureGetProperties, type)
DESCRIBE(error_set, l0_ras_properties, L0_RAS_PROPERTIES, zesRasGetProperties, type)

/* A driver that does not know the extension leaves the domain unknown. */
static l0_result describe_domain(struct component *domain) {
    l0_power_extension extension = {.stype = L0_POWER_EXTENSION};
    l0_power_properties is = {.stype = L0_POWER_PROPERTIES, .next = &extension};
    l0_result result = L0(zesPowerGetProperties, domain->handle, &is);
    if (l0_status(result) == STATUS_UNSUPPORTED || result == L0_INVALID_ARGUMENT) {
        is = (l0_power_properties){.stype = L0_POWER_PROPERTIES};
        result = L0(zesPowerGetProperties, domain->handle, &is);
    }
    place(domain, extension.domain, is.on_tile, is.tile);
    return result;
}

static l0_result describe_clock(struct component *clock) {
    l0_clock_properties is = {.stype = L0_CLOCK_PROPERTIES};
    l0_result result = L0(zesFrequencyGetProperties, clock->handle, &is);
    place(clock, is.type, is.on_tile, is.tile);
    clock->max_mhz = is.max_mhz;
    return result;
}

static l0_result describe_port(struct component *port) {
    l0_port_properties is = {.stype = L0_PORT_PROPERTIES};
    l0_result result = L0(zesFabricPortGetProperties, port->handle, &is);
    place(port, 0, is.on_tile, is.tile);
    return result;
}

static const struct component_source {
    l0_lister **lister;
    l0_result (*describe)(struct component *component);
} sources[KIND_COUNT] = {
    [ENGINES] = {&level_zero.zesDeviceEnumEngineGroups, describe_engine},
    [POWER_DOMAINS] = {&level_zero.zesDeviceEnumPowerDomains, describe_domain},
    [MEMORIES] = {&level_zero.zesDeviceEnumMemoryModules, describe_memory},
    [SENSORS] = {&level_zero.zesDeviceEnumTemperatureSensors, describe_sensor},
    [CLOCKS] = {&level_zero.zesDeviceEnumFrequencyDomains, describe_clock},
    [ERROR_SETS] = {&level_zero.zesDeviceEnumRasErrorSets, describe_error_set},
    [PORTS] = {&level_zero.zesDeviceEnumFabricPorts, describe_port},
};

/* All or none, since a sum or a mean without some of its members would be false. */
static enum status learn(struct intel_gpu *gpu, const struct component_source *source,
                         struct components *known) {
    struct handles handles = {0};
    enum status status = intel_result(gpu, l0_list(*source->lister, gpu->handle, &handles));
    if (status != STATUS_VALUE || !handles.count)
        return status == STATUS_VALUE ? STATUS_UNSUPPORTED : status;
    struct component *found = calloc(handles.count, sizeof *found);
    if (!found)
        return STATUS_FAILED;
    for (uint32_t i = 0; i < handles.count; i++) {
        found[i].handle = handles.at[i];
        status = intel_result(gpu, source->describe(&found[i]));
        if (status != STATUS_VALUE) {
            free(found);
            return status;
        }
    }
    known->at = found;
    known->count = handles.count;
    return status;
}

const struct components *intel_components(struct intel_gpu *gpu, enum kind kind) {
    struct components *known = &gpu->components[kind];
    if (gpu->handle && !known->count && gpu->reads >= known->next_try && intel_reachable(gpu)) {
        known->status = learn(gpu, &sources[kind], known);
        known->next_try = gpu->reads + (known->status == STATUS_FAILED ? 1 : READS_BETWEEN_TRIES);
    }
    return known;
}
