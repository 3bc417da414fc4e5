#include "backends/nvidia/unbind.h"

#include "backends/nvidia/library.h"

static nv_system_set set;
static uint32_t last_bound;

void unbind_stop_listening(void) {
    nv_system_free request = {NV_VERSION(nv_system_free, 1), set};
    if (set && nvml.SystemEventSetFree)
        nvml.SystemEventSetFree(&request);
    set = NULL;
}

void unbind_listen(void) {
    nv_system_create made = {.version = NV_VERSION(nv_system_create, 1)};
    if (NVML(SystemEventSetCreate, &made) != NV_SUCCESS)
        return;
    set = made.set;
    nv_system_register wish = {NV_VERSION(nv_system_register, 1), NV_SYSTEM_EVENT_UNBIND, set};
    if (NVML(SystemRegisterEvents, &wish) != NV_SUCCESS)
        unbind_stop_listening();
}

static bool was_posted(void) {
    nv_system_event event;
    nv_system_wait wait = {NV_VERSION(nv_system_wait, 1), .set = set, .events = &event, .room = 1};
    nv_result result = set ? NVML(SystemEventSetWait, &wait) : NV_TIMEOUT;
    /* The second is the answer when several events wait. */
    return (result == NV_SUCCESS || result == NV_INSUFFICIENT_SIZE) && wait.count;
}

/* The kernel takes the GPU out of the driver's folder before it calls the driver. */
bool unbind_has_begun(uint32_t bound) {
    bool one_left = bound < last_bound;
    last_bound = bound;
    return one_left || was_posted();
}
