/* The processes on a GPU: those that Level Zero lists, and the DRM clients in /proc. */
#include "backends/intel/gpu.h"
#include "backends/process/drm.h"

#include <math.h>

/* More than the buffers that a runtime makes for itself. */
#define STARTUP_BYTES 0x1p26

static enum status ask_level_zero(struct intel_gpu *gpu) {
    static l0_process processes[MAX_PROCESSES];
    uint32_t count = COUNT_OF(processes);
    for (uint32_t i = 0; i < count; i++)
        processes[i] = (l0_process){.stype = L0_PROCESS_STATE};
    enum status status =
        INTEL_CALL(gpu, zesDeviceProcessesGetState, gpu->handle, &count, processes);
    if (count > COUNT_OF(processes))
        report_process_limit(MAX_PROCESSES);
    if (status != STATUS_VALUE || count > COUNT_OF(processes))
        return status == STATUS_VALUE ? STATUS_FAILED : status;
    for (const l0_process *process = processes; process < processes + count; process++) {
        bool sized = !gpu->integrated && process->memory_bytes != UINT64_MAX;
        report_process(gpu->sample, NULL, process->pid,
                       sized ? (double)process->memory_bytes : (double)NAN, NAN);
    }
    return status;
}

/* Intel's runtime opens every GPU that it can see, makes buffers there, and on some sends a first
 * command. */
static void drop_bystanders(struct intel_gpu *gpu) {
    struct sample *sample = gpu->sample;
    for (size_t i = sample->process_count; i--;) {
        const struct process *process = &sample->processes[i];
        bool holds_data = process->memory > STARTUP_BYTES;
        if (!holds_data && drm_only_opened(gpu->bus, process->pid))
            report_process_withdrawn(sample, i);
    }
}

void intel_read_processes(struct intel_gpu *gpu) {
    /* On xe the library walks every descriptor of the host, and counts a shared one repeatedly. */
    if (group_wanted(GROUP_PROCESSES) && gpu->handle && !gpu->xe)
        report_process_source(gpu->sample, ask_level_zero(gpu));
    /* Without a DRM node, finding no client would not mean that the GPU is idle. */
    if (intel_reachable(gpu)) {
        drm_report(gpu->sample, gpu->bus, !gpu->counts_engines && *gpu->node);
        drop_bystanders(gpu);
    }
}
