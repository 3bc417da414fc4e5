/* Engine load, from how far each single engine's counters moved since the read before. */
#include "backends/intel/gpu.h"

#include <math.h>

/* The two counters are not read in one instant, so a little over 100 % is normal. */
#define IMPOSSIBLE_PERCENT 200

/* Groups of engines overlap these, and on xe hide a saturated one in a mean. */
static const struct role {
    uint32_t type;
    enum series_id series;
} roles[] = {
    {L0_ENGINE_COMPUTE, SERIES_ENGINE_COMPUTE}, {L0_ENGINE_RENDER, SERIES_ENGINE_RENDER},
    {L0_ENGINE_COPY, SERIES_ENGINE_COPY},       {L0_ENGINE_ENHANCE, SERIES_ENGINE_MEDIA},
    {L0_ENGINE_CODEC, SERIES_ENGINE_MEDIA},     {L0_ENGINE_DECODE, SERIES_ENGINE_MEDIA},
    {L0_ENGINE_ENCODE, SERIES_ENGINE_MEDIA},
};

/* One video engine is listed under each of these that the driver knows. */
static const uint32_t video_types[] = {L0_ENGINE_CODEC, L0_ENGINE_DECODE, L0_ENGINE_ENCODE};

static bool has_type(const struct components *engines, uint32_t type) {
    for (uint32_t i = 0; i < engines->count; i++)
        if (engines->at[i].type == type)
            return true;
    return false;
}

static bool is_alias(const struct components *engines, uint32_t type) {
    bool listed_before = false;
    for (size_t i = 0; i < COUNT_OF(video_types); i++) {
        if (video_types[i] == type)
            return listed_before;
        listed_before |= has_type(engines, video_types[i]);
    }
    return false;
}

static enum status load_of(struct intel_gpu *gpu, struct component *engine, double *percent) {
    l0_engine_stats now = {0}, then = engine->mark.stats;
    enum status status = INTEL_CALL(gpu, zesEngineGetActivity, engine->handle, &now);
    bool first = !engine->mark.tried;
    bool follows = engine->mark.read && engine->mark.read + 1 == gpu->reads;
    engine->mark.tried = true;
    gpu->counts_engines |= status >= STATUS_FAILED;
    if (status != STATUS_VALUE)
        return status;
    if (now.active == UINT64_MAX || now.elapsed == UINT64_MAX)
        return STATUS_FAILED;
    engine->mark.read = gpu->reads;
    engine->mark.stats = now;
    if (first)
        return STATUS_UNSUPPORTED;
    if (!follows || now.elapsed <= then.elapsed || now.active < then.active)
        return STATUS_FAILED;
    double ratio = 100 * (double)(now.active - then.active) / (double)(now.elapsed - then.elapsed);
    *percent = ratio < 100 ? ratio : 100;
    return ratio < IMPOSSIBLE_PERCENT ? STATUS_VALUE : STATUS_FAILED;
}

void intel_read_engines(struct intel_gpu *gpu) {
    if (!group_wanted(GROUP_UTILIZATION) && !group_wanted(GROUP_ENGINES))
        return;
    const struct components *engines = intel_components(gpu, ENGINES);
    gpu->counts_engines = engines->status == STATUS_FAILED;
    report_status(gpu->sample, SERIES_UTILIZATION, engines->status);
    for (const struct role *role = roles; role < roles + COUNT_OF(roles); role++) {
        if (is_alias(engines, role->type))
            continue;
        for (uint32_t i = 0; i < engines->count; i++) {
            struct component *engine = &engines->at[i];
            double percent = NAN;
            if (engine->type != role->type)
                continue;
            enum status status = load_of(gpu, engine, &percent);
            tally_value(engine->tile, role->series, status, percent);
            tally_value(engine->tile, SERIES_UTILIZATION, status, percent);
        }
    }
}
