/* The stand-in NVML: GPM. A percentage is 100 times the load, less its id and less the slices of
 * its instance, so that no two are alike. */
#include "tests/sim/nvml_sim.h"

struct nvmlGpmSample_st {
    struct nvmlDevice_st of;
    uint64_t time_ns;
};

nv_result nvmlGpmQueryDeviceSupport(nv_device gpu, nv_gpm_support *support) {
    ENTER(gpu);
    support->supported = u32(number(gpu, "gpm", 1));
    return support->version == 1 ? 0 : 2;
}

nv_result nvmlGpmSampleAlloc(nv_gpm_sample *sample) {
    ENTER(NULL);
    *sample = calloc(1, sizeof **sample);
    return *sample ? 0 : 20;
}

nv_result nvmlGpmSampleFree(nv_gpm_sample sample) {
    free(sample);
    return sim_enter(NULL, __func__);
}

nv_result nvmlGpmSampleGet(nv_device gpu, nv_gpm_sample sample) {
    ENTER(gpu);
    *sample = (struct nvmlGpmSample_st){*gpu, now_ns()};
    return gpu->slices ? 2 : number(gpu, "gpm", 1) > 0 ? 0 : 3;
}

nv_result nvmlGpmMigSampleGet(nv_device gpu, unsigned id, nv_gpm_sample sample) {
    ENTER(gpu);
    sample->time_ns = now_ns();
    for (unsigned slot = 0; slot < MIG_SLOTS && !gpu->slices; slot++)
        if (sim_instance(gpu, slot, &sample->of) && sample->of.id == id)
            return 0;
    return 2;
}

/* Two samples that do not belong together give a wrong figure that looks right: 99.5. */
nv_result nvmlGpmMetricsGet(nv_gpm_query *query) {
    nv_device gpu = &query->later->of;
    ENTER(gpu);
    if (query->version != 1 || !query->count || !query->earlier->time_ns)
        return 2;
    bool sound = memcmp(gpu, &query->earlier->of, sizeof *gpu) == 0 &&
                 query->later->time_ns > query->earlier->time_ns + 100 * MILLISECOND_NS;
    for (nv_gpm_metric *metric = query->metrics; metric < query->metrics + query->count; metric++) {
        metric->result = metric->id > 13 && gpu->slices ? 3 : 0;
        metric->value = metric->id == 20   ? 100
                        : metric->id == 21 ? 300
                                           : fmax(0, 100 * load(gpu) - metric->id - gpu->slices);
        sim_override(gpu, "metric", metric->id, &metric->result, &metric->value);
        metric->value = script_wants_ones() ? (double)NAN : sound ? metric->value : 99.5;
    }
    return 0;
}
