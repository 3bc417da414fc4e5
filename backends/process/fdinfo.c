#include "backends/process/fdinfo.h"

#include "plugin/schema/text.h"

#include <math.h>
#include <string.h>

static const struct {
    enum series_id series;
    const char *names[3];
} classes[ENGINE_CLASSES] = {
    {SERIES_ENGINE_RENDER, {"gfx", "render", "rcs"}},
    {SERIES_ENGINE_COMPUTE, {"compute", "ccs", "csd"}},
    {SERIES_ENGINE_COPY, {"dma", "copy", "bcs"}},
    {SERIES_ENGINE_MEDIA, {"video", "vcs"}},
    {SERIES_ENGINE_MEDIA, {"video-enhance", "vecs"}},
    {SERIES_ENGINE_MEDIA, {"vpe"}},
    {SERIES_ENGINE_DECODE, {"dec"}},
    {SERIES_ENGINE_ENCODE, {"enc"}},
    {SERIES_ENGINE_ENCODE, {"enc_1"}},
    {SERIES_ENGINE_JPEG, {"jpeg"}},
    {SERIES_UTILIZATION, {"bin", "vertex-tiler"}},
    {SERIES_UTILIZATION, {"tfu"}},
    {SERIES_UTILIZATION, {"fragment", "panthor", "gpu"}},
    {SERIES_UTILIZATION, {"npu", "npu-amdxdna", "amdxdna_accel_driver"}},
};

/* The best first. A kernel may give the same memory under several of them. */
static const char *const memory_keys[] = {"resident-", "memory-", "total-"};

enum pool { OWN_POOL, HOST_POOL, POOLS };

/* How the names of memory regions start. */
static const struct {
    const char *name;
    enum pool pool;
} regions[] = {{"vram", OWN_POOL},    {"local", OWN_POOL}, {"gtt", HOST_POOL},
               {"system", HOST_POOL}, {"cpu", HOST_POOL},  {"memory", HOST_POOL}};

struct parse {
    struct fdinfo *info;
    uint32_t capacities[ENGINE_CLASSES];
    double memory[POOLS][COUNT_OF(memory_keys)];
    double allocated; /* by amdxdna's own count; its standard total has some buffers twice */
    struct {
        bool given;
        uint64_t count;
    } cycles[ENGINE_CLASSES];
};

enum series_id fdinfo_series(size_t engine) {
    return classes[engine].series;
}

static bool names_engine(const char *key, const char *prefix, size_t *engine) {
    if (!text_starts(key, prefix))
        return false;
    for (*engine = 0; *engine < ENGINE_CLASSES; ++*engine)
        for (size_t i = 0; i < COUNT_OF(classes->names) && classes[*engine].names[i]; i++)
            if (strcmp(key + strlen(prefix), classes[*engine].names[i]) == 0)
                return true;
    return false;
}

/* 0 for a unit that is not known. */
static double bytes_in(const char *unit) {
    if (strcmp(unit, "KiB") == 0)
        return 0x1p10;
    if (strcmp(unit, "MiB") == 0)
        return 0x1p20;
    return *unit ? 0 : 1;
}

double fdinfo_add_bytes(double a, double b) {
    if (isnan(a))
        return b;
    return isnan(b) ? a : a + b;
}

static void take_memory(struct parse *parse, const char *key, uint64_t number, const char *unit) {
    double scale = bytes_in(unit);
    for (size_t i = 0; i < COUNT_OF(memory_keys) && scale > 0; i++) {
        if (!text_starts(key, memory_keys[i]))
            continue;
        const char *region = key + strlen(memory_keys[i]);
        for (size_t at = 0; at < COUNT_OF(regions); at++) {
            double *sum = &parse->memory[regions[at].pool][i];
            if (text_starts(region, regions[at].name))
                *sum = fdinfo_add_bytes(*sum, (double)number * scale);
        }
    }
}

static void take_number(struct parse *parse, const char *key, uint64_t number, const char *unit) {
    struct fdinfo *info = parse->info;
    size_t at;
    if (strcmp(key, "client-id") == 0) {
        info->id = number;
        info->has_id = true;
    } else if (names_engine(key, "engine-capacity-", &at))
        parse->capacities[at] = number <= UINT16_MAX ? (uint32_t)number : 0;
    else if (names_engine(key, "total-cycles-", &at))
        info->engines[at].total_cycles = number;
    else if (names_engine(key, "cycles-", &at)) {
        parse->cycles[at].given = true;
        parse->cycles[at].count = number;
    } else if (names_engine(key, "engine-", &at) && strcmp(unit, "ns") == 0) {
        info->engines[at].busy = number;
        info->engines[at].capacity = 1;
    } else
        take_memory(parse, key, number, unit);
}

static bool is_allocation(const char *key) {
    return strcmp(key, "amdxdna_accel_driver-internal-alloc") == 0 ||
           strcmp(key, "amdxdna_accel_driver-external-alloc") == 0;
}

/* msm, panfrost and panthor give cycles beside the time, but no total to divide them by. */
static void finish_engine(const struct parse *parse, size_t at) {
    struct fdinfo_engine *engine = &parse->info->engines[at];
    if (parse->cycles[at].given && (engine->total_cycles || !engine->capacity))
        *engine = (struct fdinfo_engine){1, parse->cycles[at].count, engine->total_cycles, true};
    if (engine->capacity && parse->capacities[at])
        engine->capacity = parse->capacities[at];
}

void fdinfo_parse(char *text, struct fdinfo *info) {
    struct parse parse = {
        .info = info, .memory = {{NAN, NAN, NAN}, {NAN, NAN, NAN}}, .allocated = NAN};
    *info = (struct fdinfo){.memory = NAN, .host_memory = NAN};
    while (*text) {
        char *rest = text_cut(&text, '\n');
        const char *key = text_cut(&rest, ':');
        rest += strspn(rest, " \t");
        const char *value = text_cut(&rest, ' ');
        uint64_t number;
        if (strcmp(key, "drm-pdev") == 0)
            text_copy(info->bus, sizeof info->bus, value);
        else if (strcmp(key, "drm-driver") == 0)
            info->omits_idle_engines = strcmp(value, "amdgpu") == 0;
        else if (text_starts(key, "drm-") && text_u64(value, UINT64_MAX, &number))
            take_number(&parse, key + 4, number, rest);
        else if (is_allocation(key) && text_u64(value, UINT64_MAX, &number) && bytes_in(rest) > 0)
            parse.allocated = fdinfo_add_bytes(parse.allocated, (double)number * bytes_in(rest));
    }
    for (size_t i = 0; i < ENGINE_CLASSES; i++)
        finish_engine(&parse, i);
    info->host_memory = parse.allocated;
    for (size_t i = 0; i < COUNT_OF(memory_keys) && isnan(info->memory); i++)
        info->memory = parse.memory[OWN_POOL][i];
    for (size_t i = 0; i < COUNT_OF(memory_keys) && isnan(info->host_memory); i++)
        info->host_memory = parse.memory[HOST_POOL][i];
}
