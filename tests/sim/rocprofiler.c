/* A stand-in for librocprofiler-sdk 1.0, or 0.6 under OLD_DRIVER. It refuses what the real one
 * refuses, and logs that as the call "misuse". Structs are laid out by the offsets of the vendor's
 * headers, not by the backend's declarations. In the script, functions go without "rocprofiler_".
 *
 * Readings: gpus (1), partitions (1), arch (gfx942), gfx (90402), domain (0), version (minor + 100
 * * major), definitions (a table's path), channels, a block's name (its slots), total_slots (of all
 * blocks together), tagged (records carry the GPU in their handles), no_records. */
#include "plugin/schema/text.h"
#include "tests/sim/rocprofiler_metrics.h"
#include "tests/sim/script.h"

#include <stdlib.h>
#include <string.h>

#ifdef OLD_DRIVER
#define VERSION 6
#define AGENT_SIZE 296
#define rocprofiler_create_counter_config rocprofiler_create_profile_config
#define rocprofiler_destroy_counter_config rocprofiler_destroy_profile_config
#else
#define VERSION 100
#define AGENT_SIZE 312
#endif

#define MAX_AGENTS 64
#define MAX_CONFIGS 8192
#define FIRST_AGENT 7000
#define PUT(bytes, offset, type, value) \
    memcpy((char *)(bytes) + (offset), &(type){value}, sizeof(type))
/* A declaration too, since no header has these. */
#define API(name, ...)                        \
    uint32_t rocprofiler_##name(__VA_ARGS__); \
    uint32_t rocprofiler_##name(__VA_ARGS__)
#define ENTER(gpu) (uint32_t) script_enter(gpu, __func__ + strlen("rocprofiler_"))

enum {
    CONTEXT_NOT_FOUND = 2,
    BUFFER_NOT_FOUND = 3,
    AGENT_NOT_FOUND = 7,
    COUNTER_NOT_FOUND = 8,
    CONTEXT_ERROR = 9,
    CONTEXT_ID_NOT_ZERO = 13,
    CONFIGURATION_LOCKED = 16,
    INCOMPATIBLE_ABI = 18,
    INVALID_ARGUMENT = 19,
    HSA_NOT_LOADED = 22,
    OUT_OF_RESOURCES = 29,
    PROFILE_NOT_FOUND = 30,
    AGENT_MISMATCH = 36,
    EXCEEDS_HW_LIMIT = 38,
};

/* A struct of one 64-bit handle is passed as that number is. */
typedef uint32_t set_config(uint64_t context, uint64_t config);
typedef void on_start(uint64_t context, uint64_t agent, set_config *set, void *data);

static enum { FRESH, INITIALIZING, CONFIGURED, RUNNING } stage;
static int agent_count;
static size_t context_count, config_count;

static struct config {
    int gpu;
    bool alive, has[MAX_METRICS];
} configs[MAX_CONFIGS];

static struct context {
    int gpu;
    bool active, starting;
    on_start *callback;
    void *data;
    const struct config *config;
    double started_s;
    uint64_t last_config;
} contexts[MAX_AGENTS + 1];

static uint32_t misuse(uint32_t status) {
    script_enter(NO_DEVICE, "misuse");
    return status;
}

static int gpu_of(uint64_t agent) {
    return agent - FIRST_AGENT < (uint64_t)agent_count ? (int)(agent - FIRST_AGENT) : NO_DEVICE;
}

static struct context *context_of(uint64_t handle) {
    return handle && handle <= context_count ? &contexts[handle] : NULL;
}

static const char *arch(void) {
    static char name[16];
    const char *chosen = script_text(NO_DEVICE, "arch");
    text_copy(name, sizeof name, chosen ? chosen : "gfx942");
    return name;
}

API(get_version, uint32_t *major, uint32_t *minor, uint32_t *patch) {
    script_load();
    uint32_t version = (uint32_t)script_number(NO_DEVICE, "version", VERSION);
    *major = version / 100;
    *minor = version % 100;
    *patch = 0;
    return ENTER(NO_DEVICE);
}

const char *rocprofiler_get_status_string(uint32_t status);
const char *rocprofiler_get_status_string(uint32_t status) {
    return status == EXCEEDS_HW_LIMIT ? "too much for the hardware" : status < 41 ? "error" : NULL;
}

API(force_configure, void *(*configure)(uint32_t, const char *, uint32_t, void *)) {
    uint32_t status = stage == FRESH ? ENTER(NO_DEVICE) : misuse(CONFIGURATION_LOCKED);
    if (status)
        return status;
    metrics_load(script_text(NO_DEVICE, "definitions"), arch());
    uint64_t client[3] = {0}, size;
    const char *tool = configure(10000, "1.0.0", 0, client);
    int (*initialize)(void (*)(uint64_t), void *);
    void *data;
    memcpy(&size, tool, sizeof size);
    memcpy(&initialize, tool + 8, sizeof initialize);
    memcpy(&data, tool + 24, sizeof data);
    if (size != 32 || client[0] || client[1] || client[2])
        return misuse(INCOMPATIBLE_ABI);
    stage = INITIALIZING;
    initialize(NULL, data);
    stage = CONFIGURED;
    return 0;
}

void rocprofiler_set_api_table(void);
void rocprofiler_set_api_table(void) {
    stage = RUNNING;
}

/* A CPU comes first, then the GPUs from the highest bus down. GPU n is on bus 0x80 + n. */
API(query_available_agents, uint32_t version,
    uint32_t (*take)(uint32_t, const void **, size_t, void *), size_t size, void *data) {
    static uint64_t agents[MAX_AGENTS + 1][AGENT_SIZE / 8];
    const void *list[MAX_AGENTS + 1] = {agents[MAX_AGENTS]};
    uint32_t status =
        version == 1 && size <= AGENT_SIZE ? ENTER(NO_DEVICE) : misuse(INCOMPATIBLE_ABI);
    PUT(agents[MAX_AGENTS], 16, uint32_t, 1);
    int gpus = agent_count = (int)script_number(NO_DEVICE, "gpus", 1);
    size_t count = 1;
    for (int gpu = gpus - 1; gpu >= 0; gpu--)
        for (int part = 0; part < (int)script_number(gpu, "partitions", 1); part++) {
            int index = part ? agent_count++ : gpu;
            PUT(agents[index], 0, uint64_t, AGENT_SIZE);
            PUT(agents[index], 8, uint64_t, FIRST_AGENT + index);
            PUT(agents[index], 16, uint32_t, 2);
            PUT(agents[index], 100, uint32_t, (uint32_t)script_number(gpu, "gfx", 90402));
            PUT(agents[index], 108, uint32_t, (0x80 + gpu) << 8 | part);
            PUT(agents[index], 112, uint32_t, (uint32_t)script_number(gpu, "domain", 0));
            PUT(agents[index], 248, const char *, arch());
            list[count++] = agents[index];
        }
    return status ? status : take(version, list, count, data);
}

API(create_context, uint64_t *context) {
    uint32_t status = *context                ? misuse(CONTEXT_ID_NOT_ZERO)
                      : stage != INITIALIZING ? misuse(CONFIGURATION_LOCKED)
                                              : ENTER(NO_DEVICE);
    if (!status)
        *context = ++context_count;
    return status;
}

API(configure_device_counting_service, uint64_t handle, uint64_t buffer, uint64_t agent,
    on_start *callback, void *data) {
    struct context *context = context_of(handle);
    if (!context)
        return misuse(CONTEXT_NOT_FOUND);
    uint32_t status = buffer                       ? misuse(BUFFER_NOT_FOUND)
                      : gpu_of(agent) == NO_DEVICE ? misuse(AGENT_NOT_FOUND)
                      : context->callback          ? misuse(INVALID_ARGUMENT)
                                                   : ENTER(gpu_of(agent));
    if (!status)
        *context = (struct context){.gpu = gpu_of(agent), .callback = callback, .data = data};
    return status;
}

API(iterate_agent_supported_counters, uint64_t agent,
    uint32_t (*take)(uint64_t, uint64_t *, size_t, void *), void *data) {
    uint64_t ids[MAX_METRICS];
    script_load();
    uint32_t status = gpu_of(agent) == NO_DEVICE ? misuse(AGENT_NOT_FOUND) : ENTER(gpu_of(agent));
    for (size_t i = 0; i < metric_count; i++)
        ids[i] = i;
    return status ? status : take(agent, ids, metric_count, data);
}

API(query_counter_info, uint64_t handle, uint32_t version, void *info) {
    const struct metric *metric = &metrics[handle % MAX_METRICS];
    uint32_t status = version != 1                           ? misuse(INCOMPATIBLE_ABI)
                      : handle % MAX_METRICS >= metric_count ? misuse(COUNTER_NOT_FOUND)
                                                             : ENTER(NO_DEVICE);
    if (status)
        return status;
    memset(info, 0, 48);
    PUT(info, 0, uint64_t, handle);
    PUT(info, 8, const char *, metric->name);
    PUT(info, 24, const char *, metric->block);
    PUT(info, 32, const char *, metric->expression);
    PUT(info, 40, uint8_t, *metric->expression ? 2 : !*metric->block);
    return 0;
}

static double slots_of(int gpu, const char *block) {
    static const char limits[] = "SQ=8 TA=2 TD=2 TCP=4 TCC=4 CPC=2 CPF=2 SPI=6 GRBM=2";
    char key[16];
    text_format(key, sizeof key, "%s=", block);
    const char *limit = strstr(limits, key);
    return script_number(gpu, block, limit ? strtod(limit + strlen(key), NULL) : 4);
}

/* The SDK counts one slot for an accumulated level, and mixes up the values of a counter that is
 * used in two ways. `truly` judges as the hardware would. */
static bool fits(const struct config *config, bool truly) {
    unsigned char used[MAX_METRICS] = {0};
    double total = 0;
    for (size_t i = 0; i < metric_count; i++)
        if (config->has[i])
            metric_evaluate(i, config->gpu, 1, used);
    for (size_t i = 0; i < metric_count; i++) {
        double taken = 0;
        for (size_t other = 0; used[i] && other < metric_count; other++)
            if (used[other] && strcmp(metrics[other].block, metrics[i].block) == 0)
                taken += truly && used[other] > USED_PLAIN ? 2 : __builtin_popcount(used[other]);
        if (taken > slots_of(config->gpu, metrics[i].block) || (truly && used[i] & (used[i] - 1)))
            return false;
        total += used[i] != 0;
    }
    return total <= script_number(config->gpu, "total_slots", MAX_METRICS);
}

API(create_counter_config, uint64_t agent, const uint64_t *ids, size_t count, uint64_t *handle) {
    uint32_t status = gpu_of(agent) == NO_DEVICE ? misuse(AGENT_NOT_FOUND)
                      : stage != RUNNING         ? misuse(HSA_NOT_LOADED)
                      : *handle > config_count || config_count + 1 == MAX_CONFIGS
                          ? misuse(INVALID_ARGUMENT)
                          : ENTER(gpu_of(agent));
    if (status)
        return status;
    struct config config = configs[*handle];
    config.gpu = gpu_of(agent);
    config.alive = true;
    for (size_t i = 0; i < count; i++) {
        if (ids[i] >= metric_count)
            return misuse(COUNTER_NOT_FOUND);
        config.has[ids[i]] = true;
    }
    if (!fits(&config, false))
        return EXCEEDS_HW_LIMIT;
    configs[ *handle = ++config_count] = config;
    return 0;
}

API(destroy_counter_config, uint64_t handle) {
    if (handle > config_count || !configs[handle].alive)
        return misuse(PROFILE_NOT_FOUND);
    configs[handle].alive = false;
    return ENTER(NO_DEVICE);
}

static uint32_t choose_config(uint64_t handle, uint64_t config) {
    struct context *context = context_of(handle);
    if (!context || !context->starting)
        return misuse(CONFIGURATION_LOCKED);
    uint32_t status = config > config_count || !configs[config].alive ? misuse(PROFILE_NOT_FOUND)
                      : configs[config].gpu != context->gpu           ? misuse(AGENT_MISMATCH)
                      : !fits(&configs[config], true)
                          ? misuse(EXCEEDS_HW_LIMIT)
                          : (uint32_t)script_enter(context->gpu, "set_config");
    context->config = status ? NULL : &configs[config];
    /* 0.6 frees the last pass's packet here, without having waited for the GPU to stop it. */
    if (VERSION < 100 && context->last_config && context->last_config != config)
        misuse(0);
    context->last_config = config;
    return status;
}

/* Starting an active context succeeds and does nothing; a failed start leaves it active. */
API(start_context, uint64_t handle) {
    struct context *context = context_of(handle);
    script_load();
    if (!context || !context->callback)
        return misuse(CONTEXT_NOT_FOUND);
    if (context->active)
        return misuse(0);
    context->active = true;
    context->config = NULL;
    uint32_t status = stage != RUNNING ? misuse(HSA_NOT_LOADED) : ENTER(context->gpu);
    if (status)
        return status;
    context->starting = true;
    context->callback(handle, FIRST_AGENT + context->gpu, choose_config, context->data);
    context->starting = false;
    context->started_s = script_time();
    return 0;
}

API(stop_context, uint64_t handle) {
    struct context *context = context_of(handle);
    script_load();
    if (!context || !context->active)
        return CONTEXT_NOT_FOUND;
    uint32_t status = ENTER(context->gpu);
    context->active = status;
    return status;
}

API(sample_device_counting_service, uint64_t handle, uint64_t data, uint32_t flags, void *records,
    size_t *count) {
    const struct context *context = context_of(handle);
    script_load();
    if (!context || !context->active || !context->config)
        return misuse(CONTEXT_ERROR);
    uint32_t status = flags || !records ? misuse(INVALID_ARGUMENT) : ENTER(context->gpu);
    if (status)
        return status;
    double seconds = script_time() - context->started_s;
    uint64_t tag = script_text(context->gpu, "tagged") ? (context->gpu + 1ULL) * MAX_METRICS : 0;
    size_t room = *count;
    unsigned char used[MAX_METRICS] = {0};
    *count = 0;
    for (size_t id = 0; id < metric_count && !script_text(context->gpu, "no_records"); id++) {
        const struct values *values =
            context->config->has[id] ? metric_evaluate(id, context->gpu, seconds, used) : NULL;
        for (size_t i = 0; values && i < values->count; i++) {
            size_t at = 40 * (*count)++;
            if (*count > room)
                continue;
            PUT(records, at, uint64_t, (id + tag) << 48 | i);
            PUT(records, at + 8, double, script_wants_ones() ? (double)UINT64_MAX : values->at[i]);
            PUT(records, at + 24, uint64_t, data);
            PUT(records, at + 32, uint64_t, FIRST_AGENT + context->gpu);
        }
    }
    status = *count > room ? OUT_OF_RESOURCES : 0;
    if (status && VERSION < 100) /* only 1.0 says how much room it needs */
        *count = room;
    return status;
}

API(query_record_counter_id, uint64_t record, uint64_t *counter) {
    *counter = record >> 48;
    return ENTER(NO_DEVICE);
}
