/* The stand-in NVML: MIG. */
#include "tests/sim/nvml_sim.h"

nv_result nvmlDeviceGetMigMode(nv_device gpu, unsigned *mode, unsigned *pending) {
    ENTER(gpu);
    *mode = *pending = u32(under_mig(gpu));
    return 0;
}

nv_result nvmlDeviceGetMaxMigDeviceCount(nv_device gpu, unsigned *count) {
    ENTER(gpu);
    *count = u32(MIG_SLOTS);
    return 0;
}

/* As in the real one, a slot's handle passes to whichever instance comes next. */
nv_result nvmlDeviceGetMigDeviceHandleByIndex(nv_device gpu, unsigned slot, nv_device *instance) {
    static struct nvmlDevice_st instances[MAX_GPUS][MIG_SLOTS];
    ENTER(gpu);
    if (slot >= MIG_SLOTS || gpu->slices)
        return 2;
    if (!sim_instance(gpu, slot, &instances[gpu->index][slot]))
        return 6;
    *instance = &instances[gpu->index][slot];
    return 0;
}

nv_result nvmlDeviceGetGpuInstanceId(nv_device gpu, unsigned *id) {
    ENTER(gpu);
    *id = u32(gpu->id);
    return gpu->slices ? 0 : 3;
}

nv_result nvmlDeviceGetAttributes_v2(nv_device gpu, nv_attributes *attributes) {
    ENTER(gpu);
    *attributes = (nv_attributes){.multiprocessors = u32(16.0 * gpu->slices),
                                  .slices = u32(gpu->slices),
                                  .compute_slices = u32(1),
                                  .memory_mib = u64(10000.0 * gpu->slices)};
    return gpu->slices ? 0 : 3;
}
