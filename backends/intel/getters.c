/* What Level Zero gives one call at a time: memory, heat, clocks, errors and links. */
#include "backends/intel/gpu.h"

static void read_memory(struct intel_gpu *gpu, const struct component *memory) {
    l0_memory_state state = {.stype = L0_MEMORY_STATE};
    /* For an integrated GPU the driver quotes /proc/meminfo. */
    if (gpu->integrated || memory->type != L0_MEMORY_ON_DEVICE)
        return;
    enum status status = INTEL_CALL(gpu, zesMemoryGetState, memory->handle, &state);
    if (status == STATUS_VALUE && state.health == L0_MEMORY_DEGRADED)
        report_state(gpu->sample, STATE_WARNING,
                     "its memory has had many corrected errors. Plan to replace the card");
    if (status == STATUS_VALUE && state.health == L0_MEMORY_CRITICAL)
        report_state(gpu->sample, STATE_CRITICAL,
                     "part of its memory is out of use after errors. Replace the card");
    if (status == STATUS_VALUE && state.health == L0_MEMORY_REPLACE)
        report_state(gpu->sample, STATE_CRITICAL, "its memory has failed. Replace the card");

    status = known_if(status, state.size_bytes);
    tally_value(memory->tile, SERIES_MEMORY_TOTAL, status, (double)state.size_bytes);
    if (status == STATUS_VALUE && (state.free_bytes > state.size_bytes || !~state.size_bytes))
        status = STATUS_FAILED;
    /* The kernel says this to a caller without CAP_PERFMON. It always holds some memory itself. */
    if (status == STATUS_VALUE && state.free_bytes == state.size_bytes)
        status = STATUS_DENIED;
    tally_value(memory->tile, SERIES_MEMORY_USED, status,
                (double)(state.size_bytes - state.free_bytes));
}

static void read_sensor(struct intel_gpu *gpu, const struct component *sensor) {
    double celsius = 0;
    if (sensor->type != L0_SENSOR_GPU && sensor->type != L0_SENSOR_MEMORY)
        return;
    enum status status = INTEL_CALL(gpu, zesTemperatureGetState, sensor->handle, &celsius);
    tally_value(sensor->tile, sensor->type == L0_SENSOR_GPU ? SERIES_TEMP_CORE : SERIES_TEMP_MEMORY,
                known_if(status, celsius != 0), celsius);
}

static const struct {
    enum series_id series;
    uint32_t reasons;
} throttles[] = {
    {SERIES_THROTTLE_POWER,
     L0_SLOWED_BY_SUSTAINED | L0_SLOWED_BY_BURST | L0_SLOWED_BY_CURRENT | L0_SLOWED_BY_ANY_POWER},
    {SERIES_THROTTLE_THERMAL, L0_SLOWED_BY_HEAT | L0_SLOWED_BY_ANY_HEAT},
    {SERIES_THROTTLE_HARDWARE, L0_SLOWED_BY_SUPPLY},
};

static void read_clock(struct intel_gpu *gpu, const struct component *clock) {
    l0_clock_state state = {.stype = L0_CLOCK_STATE};
    bool core = clock->type == L0_CLOCK_GPU;
    if (!core && (clock->type != L0_CLOCK_MEMORY || !group_wanted(GROUP_CLOCKS)))
        return;
    enum status status = INTEL_CALL(gpu, zesFrequencyGetState, clock->handle, &state);
    tally_value(clock->tile, core ? SERIES_CLOCK_CORE : SERIES_CLOCK_MEMORY,
                known_if(status, state.actual_mhz >= 0), state.actual_mhz * 1e6);
    if (!core)
        return;
    tally_value(clock->tile, SERIES_CLOCK_CORE_MAX, known_if(STATUS_VALUE, clock->max_mhz > 0),
                clock->max_mhz * 1e6);
    if (status == STATUS_VALUE && state.volts > 0)
        tally_value(clock->tile, SERIES_VOLTAGE, status, state.volts);
    /* The driver also says "no reason" when it cannot read sysfs, so there we look ourselves. */
    for (size_t i = 0; i < COUNT_OF(throttles); i++) {
        bool slowed = state.slowed_by & throttles[i].reasons;
        tally_value(clock->tile, throttles[i].series,
                    known_if(status, ~state.slowed_by && (slowed || !*gpu->node)), slowed);
    }
}

/* The other categories count resets and the mistakes of programs and the driver. */
static void read_error_set(struct intel_gpu *gpu, const struct component *set) {
    static const size_t hardware[] = {L0_RAS_COMPUTE, L0_RAS_NON_COMPUTE, L0_RAS_CACHE};
    l0_ras_state state = {.stype = L0_RAS_STATE};
    if (set->type != L0_RAS_CORRECTABLE && set->type != L0_RAS_UNCORRECTABLE)
        return;
    enum status status = INTEL_CALL(gpu, zesRasGetState, set->handle, false, &state);
    for (size_t i = 0; i < COUNT_OF(hardware); i++)
        tally_count(set->tile,
                    set->type == L0_RAS_CORRECTABLE ? SERIES_ECC_CORRECTED : SERIES_ECC_UNCORRECTED,
                    status, state.errors[hardware[i]]);
}

static void read_port(struct intel_gpu *gpu, const struct component *port) {
    l0_port_traffic traffic = {0};
    enum status status = INTEL_CALL(gpu, zesFabricPortGetThroughput, port->handle, &traffic);
    if (status == STATUS_UNSUPPORTED)
        return;
    tally_count(port->tile, SERIES_LINK_RX, status, traffic.rx_bytes);
    tally_count(port->tile, SERIES_LINK_TX, status, traffic.tx_bytes);
}

/* Each state takes two requests to the fabric driver. */
static void read_port_states(struct intel_gpu *gpu) {
    const struct components *ports = &gpu->components[PORTS];
    for (uint32_t i = 0; i < ports->count; i++) {
        struct component *port = &ports->at[i];
        if (gpu->slow_due) {
            l0_port_state state = {.stype = L0_PORT_STATE};
            enum status status = INTEL_CALL(gpu, zesFabricPortGetState, port->handle, &state);
            port->port_status = status == STATUS_VALUE ? state.status : 0;
        }
        if (port->port_status == L0_PORT_HEALTHY || port->port_status == L0_PORT_DEGRADED)
            report_link(gpu->sample, i, true);
        if (port->port_status == L0_PORT_FAILED || port->port_status == L0_PORT_DISABLED)
            report_link(gpu->sample, i, false);
        if (port->port_status == L0_PORT_DEGRADED)
            report_state(
                gpu->sample, STATE_WARNING,
                "Xe Link %u has errors or is slowed. Reset the GPU when idle, and check the link",
                i);
    }
}

static const struct intel_getter {
    enum kind kind;
    uint32_t groups;
    enum series_id series[2]; /* which bear the news if the components cannot be listed */
    void (*read)(struct intel_gpu *gpu, const struct component *component);
} getters[] = {
    {MEMORIES, GROUP_BIT(GROUP_MEMORY), {SERIES_MEMORY_USED, SERIES_MEMORY_TOTAL}, read_memory},
    {SENSORS, GROUP_BIT(GROUP_THERMAL), {SERIES_TEMP_CORE, SERIES_TEMP_CORE}, read_sensor},
    {CLOCKS,
     GROUP_BIT(GROUP_CLOCKS) | GROUP_BIT(GROUP_THROTTLE),
     {SERIES_CLOCK_CORE, SERIES_CLOCK_CORE_MAX},
     read_clock},
    {ERROR_SETS,
     GROUP_BIT(GROUP_ERRORS),
     {SERIES_ECC_CORRECTED, SERIES_ECC_UNCORRECTED},
     read_error_set},
    {PORTS, GROUP_BIT(GROUP_LINKS), {SERIES_LINK_RX, SERIES_LINK_TX}, read_port},
};

void intel_read_getters(struct intel_gpu *gpu) {
    for (const struct intel_getter *getter = getters; getter < getters + COUNT_OF(getters);
         getter++) {
        if (!(settings.groups & getter->groups))
            continue;
        const struct components *components = intel_components(gpu, getter->kind);
        for (size_t i = 0; i < COUNT_OF(getter->series); i++)
            report_status(gpu->sample, getter->series[i], components->status);
        for (uint32_t i = 0; i < components->count; i++)
            getter->read(gpu, &components->at[i]);
    }
    if (group_wanted(GROUP_LINKS))
        read_port_states(gpu);
}
