/* The stand-in NVML: process lists and per-process utilization. */
#include "tests/sim/nvml_sim.h"

/* The load's `sm` is all ones where there is no figure. */
static bool find_process(nv_device gpu, const char *key, size_t nth, nv_process *process,
                         nv_process_load *load) {
    double usual =
        script_text(gpu->index, "lively") ? 100 * script_load_level(gpu->index) : UINT32_MAX;
    double item[] = {0, NAN, usual, UINT32_MAX, 0};
    if (!sim_item(gpu, key, nth, item, COUNT_OF(item)))
        return false;
    unsigned instance = under_mig(gpu) ? (unsigned)item[3] : UINT32_MAX;
    *process = (nv_process){(unsigned)item[0], isnan(item[1]) ? UINT64_MAX : u64(item[1] * MIB),
                            instance, instance == UINT32_MAX ? UINT32_MAX : 0};
    *load = (nv_process_load){.pid = process->pid, .sm = u32(item[2]), .encoder = u32(item[4])};
    return true;
}

double sim_other_processes_mib(nv_device gpu) {
    static const char *const keys[] = {"graphics", "mps"};
    double mib = 0;
    for (size_t i = 0; i < COUNT_OF(keys); i++)
        for (size_t nth = 0;; nth++) {
            double item[2] = {0};
            if (!sim_item(gpu, keys[i], nth, item, COUNT_OF(item)))
                break;
            mib += item[1];
        }
    return mib;
}

static nv_result list_processes(nv_device gpu, const char *key, unsigned *count, void *entries,
                                size_t stride) {
    nv_process process;
    nv_process_load load;
    unsigned found = 0;
    if (needs_privilege(gpu))
        return 4;
    for (size_t nth = 0; find_process(gpu, key, nth, &process, &load); nth++) {
        if (gpu->slices && process.gpu_instance != gpu->id)
            continue;
        if (found < *count)
            memcpy(memset((char *)entries + found * stride, 0x5a, stride), &process,
                   min_u64(stride, sizeof process));
        found++;
    }
    nv_result result = found > *count ? 7 : 0;
    *count = found;
    return result;
}

#define LIST(name, suffix, key, type, stride)                                               \
    nv_result nvmlDeviceGet##name##RunningProcesses##suffix(nv_device gpu, unsigned *count, \
                                                            type entries[]) {               \
        ENTER(gpu);                                                                         \
        return list_processes(gpu, key, count, entries, stride);                            \
    }

LIST(Compute, , "compute", nv_process_v1, 16)
LIST(Graphics, , "graphics", nv_process_v1, 16)

#ifndef OLD_DRIVER
#define V3_STRIDE (size_t) script_number(NO_DEVICE, "stride", 24)
LIST(MPSCompute, , "mps", nv_process_v1, 16)
LIST(Compute, _v2, "compute", nv_process, 24)
LIST(Graphics, _v2, "graphics", nv_process, 24)
LIST(MPSCompute, _v2, "mps", nv_process, 24)
LIST(Compute, _v3, "compute", nv_process, V3_STRIDE)
LIST(Graphics, _v3, "graphics", nv_process, V3_STRIDE)
LIST(MPSCompute, _v3, "mps", nv_process, V3_STRIDE)
#endif

/* As driver 580 does, it gives one entry for a process, however far back `since_us` is, and none
 * for one that has ended, whose work can raise the others' figures. */
nv_result nvmlDeviceGetProcessUtilization(nv_device gpu, nv_process_load *samples, unsigned *count,
                                          unsigned long long since_us) {
    static const char *const keys[] = {"compute", "graphics", "mps", "ghosts"};
    ENTER(gpu);
    if (under_mig(gpu))
        return 3;
    uint64_t now_us = sim_stamp_us(gpu);
    unsigned inherited = since_us + 1000000 < now_us ? u32(number(gpu, "inherited", 0)) : 0;
    nv_process process;
    nv_process_load load;
    unsigned found = 0;
    for (size_t i = 0; i < COUNT_OF(keys) && since_us < now_us; i++)
        for (size_t nth = 0; find_process(gpu, keys[i], nth, &process, &load); nth++) {
            load.sm += inherited;
            load.time_us = now_us;
            if ((load.sm || load.encoder) && found++ < *count)
                samples[found - 1] = load;
        }
    result = found > *count ? 7 : found ? 0 : 6;
    *count = found;
    return result;
}
