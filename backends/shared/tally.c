#include "backends/shared/tally.h"

#include <math.h>
#include <string.h>

/* Counters are always summed. */
static const enum rule {
    HIGHEST,
    LOWEST,
    MEAN,
    SUM
} rules[SERIES_COUNT] = {
    [SERIES_ENGINE_COMPUTE] = MEAN, [SERIES_ENGINE_RENDER] = MEAN, [SERIES_ENGINE_COPY] = MEAN,
    [SERIES_ENGINE_MEDIA] = MEAN,   [SERIES_CLOCK_CORE] = MEAN,    [SERIES_CLOCK_MEMORY] = MEAN,
    [SERIES_MEMORY_USED] = SUM,     [SERIES_MEMORY_TOTAL] = SUM,   [SERIES_THERMAL_MARGIN] = LOWEST,
};

struct tally {
    uint32_t members;
    bool short_of_one;
    enum status worst; /* of those that gave nothing */
    double value;
    uint64_t count;
};

/* What is said of the device itself comes before what its tiles add up to. */
enum { OWN = MAX_TILES, ALL_TILES, SCOPES };
static struct tally tallies[SCOPES][SERIES_COUNT];

static void add(struct tally *tally, enum series_id id, enum status status, double value,
                uint64_t count) {
    if (status != STATUS_VALUE) {
        tally->short_of_one = true;
        tally->worst = status > tally->worst ? status : tally->worst;
        return;
    }
    bool beyond = rules[id] == LOWEST ? value < tally->value : value > tally->value;
    if (rules[id] == MEAN || rules[id] == SUM)
        tally->value += value;
    else if (!tally->members || beyond || isnan(value))
        tally->value = value;
    /* An all-ones marker stays one, for the plugin to reject. */
    tally->count += min_u64(count, UINT64_MAX - tally->count);
    tally->members++;
}

static void add_everywhere(int tile, enum series_id id, enum status status, double value,
                           uint64_t count) {
    if (tile != NO_PART && tile < MAX_TILES)
        add(&tallies[tile][id], id, status, value, count);
    add(&tallies[tile == NO_PART ? OWN : ALL_TILES][id], id, status, value, count);
}

void tally_value(int tile, enum series_id id, enum status status, double value) {
    add_everywhere(tile, id, status, value, 0);
}

void tally_count(int tile, enum series_id id, enum status status, uint64_t count) {
    add_everywhere(tile, id, status, 0, count);
}

static void report_scope(struct sample *sample, size_t scope) {
    for (enum series_id id = 0; id < SERIES_COUNT; id++) {
        const struct tally *tally = &tallies[scope][id];
        bool counter = device_series[id].kind == KIND_TOTAL;
        if (!tally->members || tally->worst != STATUS_UNSUPPORTED ||
            (tally->short_of_one && (counter || rules[id] == SUM)))
            report_status(sample, id, tally->worst);
        else if (counter)
            report_count(sample, id, tally->count, tally->members * 2 + (scope == OWN));
        else
            report_value(sample, id, tally->value / (rules[id] == MEAN ? tally->members : 1));
    }
}

void tally_report(struct sample *device) {
    report_scope(device, OWN);
    report_scope(device, ALL_TILES);
    for (size_t tile = 0; tile < device->part_count; tile++)
        report_scope(&device->parts[tile], tile);
    memset(tallies, 0, sizeof tallies);
}
