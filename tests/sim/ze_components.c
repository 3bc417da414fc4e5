/* The Level Zero stand-in: a GPU's engines, power domains, memory, sensors, clocks, error sets and
 * ports. A second tile does half the work of the first, and is a little cooler and slower. */
#include "tests/sim/ze.h"

#include <math.h>
#include <string.h>

enum kind { ENGINES, DOMAINS, MEMORIES, SENSORS, CLOCKS, ERROR_SETS, PORTS, KINDS };

struct list {
    uint32_t count;
    struct l0_object at[64];
};

static struct list *empty_list(l0_handle gpu, enum kind kind) {
    static struct list lists[SIM_MAX_GPUS][KINDS];
    lists[gpu->gpu][kind].count = 0;
    return &lists[gpu->gpu][kind];
}

static void add(struct list *list, l0_handle gpu, int tile, uint32_t type, double weight) {
    if (list->count < COUNT_OF(list->at))
        list->at[list->count++] = (struct l0_object){gpu->gpu, tile, type, weight};
}

static void add_to_tiles(struct list *list, l0_handle gpu, uint32_t type, double weight) {
    for (int tile = sim_tiles(gpu) ? 0 : -1; tile < sim_tiles(gpu); tile++)
        add(list, gpu, tile, type, tile > 0 ? weight / 2 : weight);
}

static l0_result give(struct list *list, l0_handle gpu, uint32_t *count, l0_handle *handles) {
    l0_result result = sim_list(list->at, list->count, count, handles);
    *count = (uint32_t)sim_number(gpu, "claims", *count);
    return result;
}

/* Lists one component of each type for each tile. */
#define LISTER(name, kind, ...)                                          \
    l0_result name(l0_handle gpu, uint32_t *count, l0_handle *handles) { \
        static const uint32_t types[] = {__VA_ARGS__};                   \
        ENTER(gpu, 0, 0);                                                \
        struct list *list = empty_list(gpu, kind);                       \
        for (size_t i = 0; i < COUNT_OF(types); i++)                     \
            add_to_tiles(list, gpu, types[i], 1);                        \
        return give(list, gpu, count, handles);                          \
    }

LISTER(zesDeviceEnumMemoryModules, MEMORIES, 0)
LISTER(zesDeviceEnumTemperatureSensors, SENSORS, 0, 1, 2, 4)
LISTER(zesDeviceEnumFrequencyDomains, CLOCKS, 0, 1, 2)
LISTER(zesDeviceEnumRasErrorSets, ERROR_SETS, 0, 1)
LISTER(zesDeviceEnumFabricPorts, PORTS, 0, 1, 2)

#define DESCRIBE(object, is, wanted)     \
    ENTER(object, STYPE(is), wanted);    \
    (is)->on_tile = (object)->tile >= 0; \
    (is)->tile = (is)->on_tile ? (uint32_t)(object)->tile : 0

static double load(l0_handle object) {
    return script_load_level(object->gpu) * object->weight;
}

static double busy_seconds(l0_handle object) {
    double seconds = script_text(object->gpu, "clock")
                         ? script_load_level(object->gpu) * sim_time(object)
                         : script_joules(object->gpu, 0, 1);
    return sim_number(object, "busy", seconds);
}

static double real(double value) {
    return script_wants_ones() ? (double)NAN : value;
}

/* Groups 0 and 1 are busier than any engine, so that a reader who counts them is found out. The
 * video engine is both 6 and 7. */
l0_result zesDeviceEnumEngineGroups(l0_handle gpu, uint32_t *count, l0_handle *handles) {
    static const struct {
        uint32_t type;
        double weight;
    } engines[] = {{0, 1.1}, {1, 1.1}, {4, 1},   {4, 1},   {4, 0.8}, {4, 0.4},
                   {5, 0.2}, {6, 0.6}, {7, 0.6}, {8, 0.4}, {8, 0},   {9, 0}};
    ENTER(gpu, 0, 0);
    struct list *list = empty_list(gpu, ENGINES);
    for (size_t i = 0; i < COUNT_OF(engines); i++)
        add_to_tiles(list, gpu, engines[i].type, engines[i].weight);
    if (script_text(gpu->gpu, "codec"))
        add_to_tiles(list, gpu, 14, 0.6);
    return give(list, gpu, count, handles);
}

l0_result zesEngineGetProperties(l0_handle engine, l0_engine_properties *is) {
    DESCRIBE(engine, is, 0x5);
    is->type = engine->type;
    return 0;
}

/* In ticks of 19.2 MHz, as on xe. */
l0_result zesEngineGetActivity(l0_handle engine, l0_engine_stats *stats) {
    ENTER(engine, 0, 0);
    stats->active = sim_u64(19.2e6 * engine->weight * busy_seconds(engine));
    stats->elapsed = sim_u64(19.2e6 * sim_time(engine));
    return 0;
}

/* The memory's domain, 4, comes first, for a reader who takes the first. */
l0_result zesDeviceEnumPowerDomains(l0_handle gpu, uint32_t *count, l0_handle *handles) {
    ENTER(gpu, 0, 0);
    const char *domains = script_text(gpu->gpu, "domains");
    struct list *list = empty_list(gpu, DOMAINS);
    add(list, gpu, -1, 4, 0.2);
    for (int tile = 0; (!domains || strstr(domains, "tiles")) && tile < sim_tiles(gpu); tile++)
        add(list, gpu, tile, 2, tile ? 0.4 : 0.5);
    if (!domains || strstr(domains, "package"))
        add(list, gpu, -1, 2, 1);
    if (domains && strstr(domains, "card"))
        add(list, gpu, -1, 1, 1.1);
    if (domains && strstr(domains, "unknown"))
        add(list, gpu, -1, 0, 1);
    return give(list, gpu, count, handles);
}

l0_result zesPowerGetProperties(l0_handle domain, l0_power_properties *is) {
    DESCRIBE(domain, is, 0xd);
    l0_power_extension *extension = is->next;
    if (extension && extension->stype == 0x28 && !extension->default_limit)
        extension->domain = domain->type;
    return 0;
}

l0_result zesPowerGetEnergyCounter(l0_handle domain, l0_energy *counter) {
    ENTER(domain, 0, 0);
    double joules = script_text(domain->gpu, "watts")
                        ? sim_number(domain, "watts", 0) * sim_time(domain)
                        : 100 * sim_time(domain) + 480 * busy_seconds(domain);
    counter->energy_uj = sim_u64(1e6 * (domain->weight * joules + sim_number(domain, "joules", 0)));
    counter->time_us = sim_u64(1e6 * sim_time(domain));
    return sim_number(domain, "dead", -1) == domain->type ? 0x7ffffffe : 0;
}

l0_result zesPowerGetLimits(l0_handle domain, l0_sustained_limit *sustained, l0_burst_limit *burst,
                            l0_peak_limit *peak) {
    (void)burst, (void)peak;
    ENTER(domain, 0, 0);
    *sustained =
        (l0_sustained_limit){1, (int32_t)sim_u64(1e3 * sim_number(domain, "limit", 600)), -1};
    return domain->tile < 0 && domain->type != 4 ? 0 : 0x78000003;
}

l0_result zesMemoryGetProperties(l0_handle memory, l0_memory_properties *is) {
    DESCRIBE(memory, is, 0xb);
    is->location = (uint32_t)sim_number(memory, "location", 1);
    return 0;
}

l0_result zesMemoryGetState(l0_handle memory, l0_memory_state *state) {
    ENTER(memory, STYPE(state), 0x1e);
    double used = 0x1p30 + 0.75 * SIM_TILE_BYTES * load(memory);
    state->health = (uint32_t)sim_u64(sim_number(memory, "health", 1));
    state->size_bytes = sim_u64(SIM_TILE_BYTES);
    state->free_bytes = sim_u64(sim_number(memory, "free", SIM_TILE_BYTES - used));
    return 0;
}

l0_result zesTemperatureGetProperties(l0_handle sensor, l0_sensor_properties *is) {
    DESCRIBE(sensor, is, 0x14);
    is->type = sensor->type;
    return 0;
}

l0_result zesTemperatureGetState(l0_handle sensor, double *celsius) {
    static const double above_gpu[] = {9, 0, -6, 0, -15};
    ENTER(sensor, 0, 0);
    *celsius =
        real(sim_number(sensor, "temperature", 40 + 40 * load(sensor) + above_gpu[sensor->type]));
    return 0;
}

l0_result zesFrequencyGetProperties(l0_handle clock, l0_clock_properties *is) {
    DESCRIBE(clock, is, 0x9);
    is->type = clock->type;
    is->max_mhz = real(clock->type ? 3200 : 1600);
    return 0;
}

l0_result zesFrequencyGetState(l0_handle clock, l0_clock_state *state) {
    ENTER(clock, STYPE(state), 0x1b);
    double mhz[] = {1200 + 400 * load(clock), 3200, 300};
    state->actual_mhz = real(sim_number(clock, "mhz", mhz[clock->type]));
    state->request_mhz = 1600;
    state->volts = real(clock->type ? -1 : 0.85);
    state->slowed_by = (uint32_t)sim_u64(sim_number(clock, "reasons", load(clock) > 0.92));
    return 0;
}

l0_result zesRasGetProperties(l0_handle set, l0_ras_properties *is) {
    DESCRIBE(set, is, 0xf);
    is->type = set->type;
    return 0;
}

/* It adds to what the caller's structure holds, as Intel's does. Corrected errors are 1, 2 and 4
 * in the three hardware categories; resets and the like are in the hundreds. */
l0_result zesRasGetState(l0_handle set, uint8_t clear, l0_ras_state *state) {
    static const double corrected[] = {100, 200, 400, 1, 2, 4, 800};
    ENTER(set, STYPE(state) + clear, 0x22);
    for (size_t i = 0; i < COUNT_OF(corrected); i++)
        state->errors[i] += sim_u64(!set->type ? corrected[i]
                                    : i == 4   ? sim_number(set, "errors", 0)
                                               : 0);
    return 0;
}

l0_result zesFabricPortGetProperties(l0_handle port, l0_port_properties *is) {
    DESCRIBE(port, is, 0x6);
    return 0;
}

l0_result zesFabricPortGetState(l0_handle port, l0_port_state *state) {
    ENTER(port, STYPE(state), 0x19);
    char key[16];
    text_format(key, sizeof key, "port%u", 2 * port->type + (port->tile > 0));
    state->status = (uint32_t)sim_u64(sim_number(port, key, 1));
    return 0;
}

l0_result zesFabricPortGetThroughput(l0_handle port, l0_port_traffic *traffic) {
    ENTER(port, 0, 0);
    traffic->rx_bytes = sim_u64(4e9 * port->weight * busy_seconds(port));
    traffic->tx_bytes = sim_u64(2e9 * port->weight * busy_seconds(port));
    return 0;
}
