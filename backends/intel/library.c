#include "backends/intel/library.h"

#include "backends/shared/library.h"

#include <stdlib.h>

struct level_zero level_zero;
static bool legacy, attempted;

#define AS_SYMBOL(name, parameters) {#name, &level_zero.name},
static const struct symbol symbols[] = {L0_FUNCTIONS(AS_SYMBOL) L0_NEWER_FUNCTIONS(AS_SYMBOL)};

static const struct meaning meanings[] = {
    {L0_SUCCESS, STATUS_VALUE, "no error"},
    {L0_UNSUPPORTED, STATUS_UNSUPPORTED,
     "a basic function is missing. Check that Library names the Level Zero loader"},
    /* Also what an old loader says of a function that the driver lacks. */
    {L0_UNINITIALIZED, STATUS_UNSUPPORTED,
     "no driver has a GPU. Install Intel's libze_intel_gpu.so.1, and allow /dev/dri"},
    /* Intel's driver says this of a sysfs file that does not exist. */
    {L0_NOT_AVAILABLE, STATUS_UNSUPPORTED, "not available. Upgrade the kernel and Intel's driver"},
    {L0_NO_DEPENDENCY, STATUS_UNSUPPORTED,
     "a library that the driver needs is missing. Reinstall Intel's driver"},
    {L0_NO_PERMISSION, STATUS_DENIED, "permission denied. Run as root, with access to /dev/dri"},
    {L0_DEVICE_LOST, STATUS_FAILED,
     "the GPU hung, was reset or was removed. Look for i915 or xe in the kernel log"},
    {L0_REQUIRES_RESET, STATUS_FAILED,
     "the GPU needs a reset. End its jobs and rebind its driver, or reboot"},
    {L0_SURVIVAL_MODE, STATUS_FAILED, "the GPU is in survivability mode. Update its firmware"},
    {L0_LOW_POWER, STATUS_FAILED, "the GPU is in a low-power state"},
    {L0_INVALID_SIZE, STATUS_FAILED,
     "the driver lists more than can be true. Try another version of Intel's driver"},
    {L0_UNKNOWN, STATUS_FAILED, "the driver gave an error. Look for i915 or xe in the kernel log"},
};

enum status l0_status(l0_result result) {
    return MEANING(meanings, result)->status;
}

const char *l0_explain(l0_result result) {
    static char text[REASON_SIZE];
    text_format(text, sizeof text, "%s (Level Zero code %#x)", MEANING(meanings, result)->text,
                result);
    return text;
}

static l0_result initialize(void) {
    l0_result result = L0(zesInit, 0);
    /* The two ways in must never both succeed in one process. */
    legacy = result != L0_SUCCESS;
    if (!legacy)
        return result;
    l0_result second = L0(zeInit, L0_INIT_GPU_ONLY);
    return second && l0_status(result) != STATUS_UNSUPPORTED ? result : second;
}

bool l0_attempted(void) {
    return attempted;
}

bool l0_start(struct fault *fault) {
    /* The loader remembers a failure, so there is one attempt. */

    static l0_result result;
    if (!attempted) {
        /* The legacy way needs both, and the first drivers with zesInit the former. */
        setenv("ZES_ENABLE_SYSMAN", "1", 1);
        setenv("ZE_FLAT_DEVICE_HIERARCHY", "COMPOSITE", 1);
        if (!library_open(option("Library"), symbols, COUNT_OF(symbols),
                          "Install the Level Zero loader (Debian: libze1) and Intel's driver "
                          "(libze_intel_gpu.so.1), or set Library to the loader's path",
                          fault))
            return false;
        attempted = true;
        result = initialize();
    }
    if (result)
        report_fault(fault, result == L0_UNINITIALIZED ? FAULT_ABSENT : FAULT_BROKEN,
                     "Level Zero will not start: %s", l0_explain(result));
    return !result;
}

l0_result l0_list(l0_lister *lister, l0_handle parent, struct handles *handles) {
    uint32_t count = 0;
    l0_result result = lister ? lister(parent, &count, NULL) : L0_UNSUPPORTED;
    if (result || !count)
        return result;
    if (count > MAX_HANDLES - handles->count) {
        report_limit("entries in a list from Level Zero", MAX_HANDLES, "that list is not used");
        return L0_INVALID_SIZE;
    }
    uint32_t filled = count;
    result = lister(parent, &filled, handles->at + handles->count);
    if (!result)
        handles->count += filled < count ? filled : count;
    return result;
}

static l0_result list_drivers(l0_handle none, uint32_t *count, l0_handle *drivers) {
    (void)none;
    return legacy ? L0(zeDriverGet, count, drivers) : L0(zesDriverGet, count, drivers);
}

l0_result l0_devices(struct handles *devices) {
    struct handles drivers = {0};
    l0_lister *lister = legacy ? level_zero.zeDeviceGet : level_zero.zesDeviceGet;
    l0_result result = l0_list(list_drivers, NULL, &drivers);
    for (uint32_t i = 0; i < drivers.count; i++) {
        l0_result listed = l0_list(lister, drivers.at[i], devices);
        result = result ? result : listed;
    }
    return result;
}
