/* Energy, from one meter that is chosen once. Power domains nest, so they are never added, and none
 * stands in for another. */
#include "backends/intel/gpu.h"

/* For so many reads a failing meter is waited for, before a lesser one is chosen. */
#define PATIENCE 3

enum origin { XE_HWMON, I915_HWMON, LEVEL_ZERO };

/* Best first; a row's number is its counter's basis, which the state file keeps. At each level
 * hwmon leads, since Level Zero's counter wraps every 262 kJ on Battlemage. */
static const struct meter {
    enum origin origin;
    bool of_tiles;
    const char *file;
    uint32_t domain;
} meters[] = {
    {XE_HWMON, false, .file = "energy1_input"},
    {LEVEL_ZERO, false, .domain = L0_POWER_CARD},
    {XE_HWMON, false, .file = "energy2_input"},
    {I915_HWMON, false, .file = "energy1_input"},
    {LEVEL_ZERO, false, .domain = L0_POWER_PACKAGE},
    {LEVEL_ZERO, false, .domain = L0_POWER_UNKNOWN},
    {I915_HWMON, true, .file = "energy1_input"},
    {LEVEL_ZERO, true, .domain = L0_POWER_PACKAGE},
    {LEVEL_ZERO, true, .domain = L0_POWER_STACK},
    {LEVEL_ZERO, true, .domain = L0_POWER_UNKNOWN},
};

static const struct component *find_domain(const struct components *domains, uint32_t type,
                                           int tile) {
    for (uint32_t i = 0; i < domains->count; i++)
        if (domains->at[i].type == type && domains->at[i].tile == tile)
            return &domains->at[i];
    return NULL;
}

static enum status read_counter(struct intel_gpu *gpu, const struct meter *meter, int tile,
                                uint64_t *energy_uj) {
    if (meter->origin != LEVEL_ZERO) {
        int64_t count = 0;
        const char *hwmon = tile == NO_PART ? gpu->layout.hwmon : gpu->layout.tile_hwmons[tile];
        enum status status = gpu->xe == (meter->origin == XE_HWMON)
                                 ? intel_file(gpu, hwmon, meter->file, &count)
                                 : STATUS_UNSUPPORTED;
        *energy_uj = count < 0 ? UINT64_MAX : (uint64_t)count;
        return status;
    }
    l0_energy counter = {0};
    const struct components *domains = intel_components(gpu, POWER_DOMAINS);
    const struct component *domain = find_domain(domains, meter->domain, tile);
    if (!domain)
        return domains->count ? STATUS_UNSUPPORTED : domains->status;
    enum status status = INTEL_CALL(gpu, zesPowerGetEnergyCounter, domain->handle, &counter);
    *energy_uj = counter.energy_uj;
    return status;
}

struct measurement {
    enum status status;
    uint64_t time_ns, energy_uj, tile_uj[MAX_TILES];
};

static struct measurement measure(struct intel_gpu *gpu, const struct meter *meter) {
    struct measurement got = {.status = STATUS_UNSUPPORTED};
    if (!meter->of_tiles)
        got.status = read_counter(gpu, meter, NO_PART, &got.energy_uj);
    for (unsigned tile = 0; meter->of_tiles && tile < gpu->tiles; tile++) {
        got.status = read_counter(gpu, meter, (int)tile, &got.tile_uj[tile]);
        if (got.status != STATUS_VALUE)
            break;
        got.energy_uj += min_u64(got.tile_uj[tile], UINT64_MAX - got.energy_uj);
    }
    got.time_ns = now_ns();
    return got;
}

/* Reads the chosen meter, or chooses. A counter at 0 is one that the card does not feed. */
static struct measurement consult(struct intel_gpu *gpu, struct meter_choice *choice,
                                  bool tiles_only) {
    struct measurement got;
    enum status worst = STATUS_UNSUPPORTED;
    if (choice->row) {
        got = measure(gpu, &meters[choice->row - 1]);
        got.status = got.status == STATUS_UNSUPPORTED ? STATUS_FAILED : got.status;
        return got;
    }
    for (uint32_t row = 1; row <= COUNT_OF(meters); row++) {
        if (tiles_only && !meters[row - 1].of_tiles)
            continue;
        got = measure(gpu, &meters[row - 1]);
        if (got.status == STATUS_VALUE && got.energy_uj && got.energy_uj != UINT64_MAX) {
            choice->row = row;
            return got;
        }
        if (got.status == STATUS_VALUE)
            got.status = got.energy_uj ? STATUS_FAILED : STATUS_UNSUPPORTED;
        worst = got.status > worst ? got.status : worst;
        if (worst == STATUS_FAILED && choice->waited < PATIENCE) {
            choice->waited++;
            break;
        }
    }
    return (struct measurement){.status = worst};
}

static void report_energy(struct sample *sample, const struct measurement *got, uint64_t energy_uj,
                          uint32_t basis) {
    report_status(sample, SERIES_ENERGY, got->status);
    if (got->status == STATUS_VALUE) {
        report_count(sample, SERIES_ENERGY, energy_uj, basis);
        sample->time_ns = got->time_ns;
    }
}

static void read_limit(struct intel_gpu *gpu) {
    static const uint32_t widest_first[] = {L0_POWER_CARD, L0_POWER_PACKAGE, L0_POWER_UNKNOWN};
    const struct components *domains = intel_components(gpu, POWER_DOMAINS);
    enum status status = STATUS_UNSUPPORTED;
    for (size_t i = 0; i < COUNT_OF(widest_first) && status == STATUS_UNSUPPORTED; i++) {
        l0_sustained_limit limit = {0};
        const struct component *domain = find_domain(domains, widest_first[i], NO_PART);
        if (domain)
            status = INTEL_CALL(gpu, zesPowerGetLimits, domain->handle, &limit, NULL, NULL);
        if (status == STATUS_VALUE && limit.enabled && limit.power_mw > 0)
            report_value(gpu->sample, SERIES_POWER_LIMIT, limit.power_mw / 1e3);
        else if (status == STATUS_VALUE)
            status = STATUS_UNSUPPORTED;
    }
    report_status(gpu->sample, SERIES_POWER_LIMIT, status);
}

void intel_read_energy(struct intel_gpu *gpu) {
    if (!group_wanted(GROUP_POWER))
        return;
    struct measurement got = consult(gpu, &gpu->meter, false);
    uint32_t row = gpu->meter.row;
    report_energy(gpu->sample, &got, got.energy_uj, row);
    if (!row || !meters[row - 1].of_tiles) {
        got = consult(gpu, &gpu->tile_meter, true);
        row = gpu->tile_meter.row;
    }
    for (size_t tile = 0; tile < gpu->sample->part_count; tile++)
        report_energy(&gpu->sample->parts[tile], &got, got.tile_uj[tile], row);
    read_limit(gpu);
}
