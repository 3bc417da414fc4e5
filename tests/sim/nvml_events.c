/* The stand-in NVML: Xid events, one GPU to a set. */
#include "tests/sim/nvml_sim.h"

#include <fcntl.h>
#include <limits.h>
#include <unistd.h>

struct nvmlEventSet_st {
    nv_device gpu;
};

nv_result nvmlEventSetCreate(nv_event_set *set) {
    ENTER(NULL);
    *set = calloc(1, sizeof **set);
    return *set ? 0 : 20;
}

nv_result nvmlEventSetFree(nv_event_set set) {
    free(set);
    return sim_enter(NULL, __func__);
}

nv_result nvmlDeviceRegisterEvents(nv_device gpu, unsigned long long types, nv_event_set set) {
    ENTER(gpu);
    if (types != 0x8)
        return 3;
    set->gpu = gpu;
    return 0;
}

/* How many have fired is the length of a file beside the script, so that it outlives a probe. */
static bool next_xid(nv_device gpu, double *code) {
    char path[PATH_MAX];
    const char *script = getenv("SIM_SCRIPT");
    if (!script || !text_format(path, sizeof path, "%s.xids%d", script, gpu->index))
        return false;
    if (!script_text(gpu->index, "xids")) {
        unlink(path);
        return false;
    }
    int fd = open(path, O_WRONLY | O_CREAT | O_CLOEXEC, 0666);
    if (fd < 0)
        return false;
    bool fires =
        sim_item(gpu, "xids", (size_t)lseek(fd, 0, SEEK_END), code, 1) && write(fd, "x", 1) == 1;
    close(fd);
    return fires;
}

/* What happened before a GPU was lost is still told. A caller that would wait is a bug. */
static nv_result wait_for_event(nv_event_set set, nv_event *event, unsigned timeout_ms,
                                const char *function) {
    if (timeout_ms)
        abort();
    if (!set->gpu)
        return 10;
    nv_result result = (nv_result)script_enter(set->gpu->index, function + 4);
    if (result && result != 15)
        return result;
    double code = number(set->gpu, "storm", 0);
    if (code == 0 && !next_xid(set->gpu, &code))
        return result ? result : 10;
    *event = (nv_event){set->gpu, 0x8, u64(code), UINT32_MAX, UINT32_MAX};
    return 0;
}

nv_result nvmlEventSetWait(nv_event_set set, nv_event *event, unsigned timeout_ms) {
    return wait_for_event(set, event, timeout_ms, __func__);
}

#ifndef OLD_DRIVER
nv_result nvmlEventSetWait_v2(nv_event_set set, nv_event *event, unsigned timeout_ms) {
    return wait_for_event(set, event, timeout_ms, __func__);
}
#endif
