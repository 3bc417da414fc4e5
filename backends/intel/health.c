/* Whether the GPU is wedged or waits for a repair. On i915 a checkup makes a context, and on some
 * cards it talks to the firmware, so a sound GPU gets one a minute. */
#include "backends/intel/gpu.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/ioctl.h>
#include <unistd.h>

/* The kernel's struct drm_version. With its lengths at 0 it asks for no text. */
struct driver_version {
    int numbers[3];
    struct {
        size_t length;
        char *bytes;
    } texts[3];
};

#define ASK_DRIVER_VERSION _IOWR('d', 0, struct driver_version)

static void ask_render_node(int folder, const char *name, void *context) {
    (void)folder;
    int *error = context;
    if (!text_starts(name, "renderD"))
        return;
    int nodes = sysfs_folder("dev/dri");
    if (nodes < 0) {
        *error = nodes;
        return;
    }
    struct driver_version version = {0};
    int node = openat(nodes, name, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    *error = node < 0 || ioctl(node, ASK_DRIVER_VERSION, &version) < 0 ? -errno : 0;
    if (node >= 0)
        close(node);
    sysfs_close(nodes);
}

/* A wedged xe cancels every request, and has no file that says so. Level Zero does not list a GPU
 * that was wedged before it started. Gives 0 or a negative errno. */
static int ask_xe(const struct intel_gpu *gpu) {
    int error = -ENOENT;
    if (gpu->xe)
        sysfs_each(gpu->card, "device/drm", ask_render_node, &error);
    return error;
}

/* A driver that does not know the extension leaves its flags at 0. */
static enum status ask_level_zero(struct intel_gpu *gpu, uint32_t *reset, uint32_t *flags) {
    l0_state_extension extension = {.stype = L0_STATE_EXTENSION};
    l0_device_state state = {.stype = L0_DEVICE_STATE, .next = &extension};
    l0_result result = L0(zesDeviceGetState, gpu->handle, &state);
    if (l0_status(result) == STATUS_UNSUPPORTED || result == L0_INVALID_ARGUMENT) {
        state = (l0_device_state){.stype = L0_DEVICE_STATE};
        result = L0(zesDeviceGetState, gpu->handle, &state);
    }
    enum status status = intel_result(gpu, result);
    if (status != STATUS_VALUE)
        return status;
    if (state.reset == UINT32_MAX || extension.flags == UINT32_MAX)
        return STATUS_FAILED;
    *reset = state.reset;
    *flags = extension.flags;
    return status;
}

/* A source that gives no answer leaves its last verdict standing. */
static void check_up(struct intel_gpu *gpu) {
    struct checkup *checkup = &gpu->checkup;
    int error = ask_xe(gpu);
    if (!error || error == -ECANCELED || error == -ENOENT)
        checkup->cancels = error == -ECANCELED;

    uint32_t reset = 0, flags = 0;
    enum status status = gpu->handle ? ask_level_zero(gpu, &reset, &flags) : STATUS_UNSUPPORTED;
    checkup->failed = status == STATUS_FAILED;
    if (status != STATUS_VALUE)
        return;
    /* The extension also says "wedged" when the library merely cannot open the node, so it is
     * believed only where we have no node to ask. */
    bool flagged = error == -ENOENT && flags & L0_IS_WEDGED;
    checkup->wedged = flagged || reset & L0_RESET_WEDGED;
    checkup->surviving = flags & L0_IS_SURVIVING;
    checkup->awaits_repair = reset & L0_RESET_REPAIR;
}

void intel_read_health(struct intel_gpu *gpu) {
    const struct checkup *checkup = &gpu->checkup;
    bool urgent = checkup->failed || checkup->cancels || checkup->wedged;
    if ((gpu->slow_due || urgent) && intel_reachable(gpu))
        check_up(gpu);
    if (!intel_reachable(gpu))
        return;
    if (checkup->surviving)
        report_state(gpu->sample, STATE_CRITICAL,
                     "the GPU is in survivability mode. Update its firmware");
    if (checkup->cancels || checkup->wedged)
        report_state(
            gpu->sample, STATE_CRITICAL,
            "the GPU is wedged, and needs a reset. End its jobs and rebind its driver, or reboot");
    if (checkup->awaits_repair)
        report_state(gpu->sample, STATE_WARNING,
                     "a repair of the GPU waits for a reset. Reset the GPU when idle");
}
