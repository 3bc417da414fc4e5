/* The version of a card's firmware. */
#include "backends/intel/gpu.h"
#include "backends/shared/info.h"

#include <string.h>

/* The graphics system controller's. Level Zero also lists the option ROM and the Xe Link's. */
#define MAIN_FIRMWARE "GSC"

static l0_result find_version(struct intel_gpu *gpu) {
    struct handles firmwares = {0};
    char *version = gpu->info[INFO_FIRMWARE];
    l0_result result = l0_list(level_zero.zesDeviceEnumFirmwares, gpu->handle, &firmwares);
    for (uint32_t i = 0; i < firmwares.count && !result && !*version; i++) {
        l0_firmware_properties is = {.stype = L0_FIRMWARE_PROPERTIES};
        result = L0(zesFirmwareGetProperties, firmwares.at[i], &is);
        if (!result && strncmp(is.name, MAIN_FIRMWARE, sizeof is.name) == 0)
            info_take(version, is.version, sizeof is.version);
    }
    return result;
}

/* The question goes to the firmware itself, so it is put once, and after a failure once a minute.
 */
void intel_read_firmware(struct intel_gpu *gpu) {
    if (gpu->firmware_known || !gpu->slow_due || !intel_reachable(gpu))
        return;
    gpu->firmware_known = l0_status(find_version(gpu)) != STATUS_FAILED;
    text_copy(gpu->sample->info[INFO_FIRMWARE], INFO_SIZE, gpu->info[INFO_FIRMWARE]);
}
