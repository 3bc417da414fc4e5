/* The stand-in NVML: events, one GPU to a set, and the system's. */
#include "tests/sim/nvml_sim.h"

#include <fcntl.h>
#include <limits.h>
#include <unistd.h>

struct nvmlEventSet_st {
    nv_device gpu;
    unsigned long long types;
    nv_event latest;
    unsigned repeats; /* of the latest, for its other channels */
};

static const struct {
    const char *key;
    unsigned long long type;
} kinds[] = {{"xids", 0x8}, {"unavailable", 0x4000}, {"recovery", 0x8000}};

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
#ifdef OLD_DRIVER
    unsigned long long supported = 0x8;
#else
    unsigned long long supported = (unsigned long long)number(gpu, "event_types", 0xc008);
#endif
    if (types & ~supported)
        return 3;
    set->types |= types;
    set->gpu = gpu;
    return 0;
}

/* How many have fired is the length of a file beside the script, so that it outlives a probe. */
static bool next_code(nv_device gpu, const char *key, double *code) {
    char path[PATH_MAX];
    const char *script = getenv("SIM_SCRIPT");
    if (!script || !text_format(path, sizeof path, "%s.%s%d", script, key, gpu->index))
        return false;
    if (!script_text(gpu->index, key)) {
        unlink(path);
        return false;
    }
    int fd = open(path, O_WRONLY | O_CREAT | O_CLOEXEC, 0666);
    if (fd < 0)
        return false;
    bool fires =
        sim_item(gpu, key, (size_t)lseek(fd, 0, SEEK_END), code, 1) && write(fd, "x", 1) == 1;
    close(fd);
    return fires;
}

static bool next_event(nv_event_set set) {
    if (set->repeats) {
        set->repeats--;
        return true;
    }
    for (size_t i = 0; i < COUNT_OF(kinds); i++) {
        double code = i == 0 ? number(set->gpu, "storm", 0) : 0;
        if (!(set->types & kinds[i].type) ||
            (code == 0 && !next_code(set->gpu, kinds[i].key, &code)))
            continue;
        set->latest = (nv_event){set->gpu, kinds[i].type, u64(code), UINT32_MAX, UINT32_MAX};
        set->repeats = i == 0 ? (unsigned)number(set->gpu, "channels", 1) - 1 : 0;
        return true;
    }
    return false;
}

/* A wait takes no device, so a GPU that hangs in every call does not hang it. It does get such a
 * GPU's error code. */
static nv_result enter_wait(nv_device gpu, const char *function) {
    if (script_text(gpu->index, function))
        return (nv_result)script_enter(gpu->index, function);
    script_enter(NO_DEVICE, function);
    return (nv_result)number(gpu, "*", 0);
}

/* What happened before a GPU was lost is still told. A caller that would wait is a bug. */
static nv_result wait_for_event(nv_event_set set, nv_event *event, unsigned timeout_ms,
                                const char *function) {
    if (timeout_ms)
        abort();
    if (!set->gpu)
        return 10;
    script_load(); /* a round of calls starts with the waits */
    nv_result result = enter_wait(set->gpu, function + 4);
    if (result && result != 15)
        return result;
    if (!next_event(set))
        return result ? result : 10;
    *event = set->latest;
    return 0;
}

nv_result nvmlEventSetWait(nv_event_set set, nv_event *event, unsigned timeout_ms) {
    return wait_for_event(set, event, timeout_ms, __func__);
}

#ifndef OLD_DRIVER
nv_result nvmlEventSetWait_v2(nv_event_set set, nv_event *event, unsigned timeout_ms) {
    return wait_for_event(set, event, timeout_ms, __func__);
}

static struct nvmlSystemEventSet_st { unsigned long long types; } system_set;

nv_result nvmlSystemEventSetCreate(nv_system_create *request) {
    ENTER(NULL);
    request->set = &system_set;
    return request->version != 0x01000010 ? 25 : 0;
}

nv_result nvmlSystemEventSetFree(nv_system_free *request) {
    ENTER(NULL);
    request->set->types = 0;
    return request->version != 0x01000010 ? 25 : 0;
}

nv_result nvmlSystemRegisterEvents(nv_system_register *request) {
    ENTER(NULL);
    if (request->version != 0x01000018)
        return 25;
    request->set->types |= request->types;
    return 0;
}

nv_result nvmlSystemEventSetWait(nv_system_wait *request) {
    if (request->timeout_ms)
        abort();
    script_load();
    ENTER(NULL);
    if (request->version != 0x01000020)
        return 25;
    request->count = request->set->types & 1 && sim_holds_unbound_gpu();
    if (request->count)
        request->events[0] = (nv_system_event){.type = 1};
    return request->count ? 0 : 10;
}
#endif
