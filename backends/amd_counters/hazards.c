/* Cases where the SDK succeeds and its counts are wrong all the same. */
#include "backends/amd_counters/gpu.h"
#include "backends/process/proc.h"

#include <string.h>

#define RDNA3 110000

void hazards_of_host(void) {
    if (!has_capability(CAP_PERFMON) && !has_capability(CAP_SYS_ADMIN))
        report_notice("without CAP_PERFMON the counters may miss other processes' work. Add it to "
                      "the CapabilityBoundingSet of collectd's unit");
    /* Only AMD's packaged module has a version of its own. */
    char version[64];
    int module = sysfs_folder("sys/module/amdgpu");
    if (module >= 0 && sysfs_text(module, "version", version, sizeof version))
        report_notice("the kernel's own amdgpu may lack the profiler interface (Linux 6.12 does), "
                      "and the counters then may miss other processes' work. ROCm's amdgpu-dkms "
                      "has it");
    sysfs_close(module);
}

static bool has_stable_clocks(const struct counted_gpu *gpu) {
    char level[32] = "";
    int device = sysfs_folder("sys/bus/pci/devices/%s", gpu->bus);
    /* Reading the level would wake the card. */
    if (!pci_suspended(device))
        sysfs_text(device, "power_dpm_force_performance_level", level, sizeof level);
    sysfs_close(device);
    return strcmp(level, "profile_standard") == 0;
}

bool hazards_of_gpu(const struct counted_gpu *gpu) {
    if (gpu->partitions > 1)
        report_notice("%s is split into %u partitions; counters are only sampled on a whole GPU "
                      "(SPX mode)",
                      gpu->bus, gpu->partitions);
    else if (gpu->gfx_version >= RDNA3 && !has_stable_clocks(gpu))
        report_notice("%s (%s) is not sampled, since its counters would read 0. Write "
                      "profile_standard to its power_dpm_force_performance_level",
                      gpu->bus, gpu->arch);
    else
        return false;
    return true;
}
