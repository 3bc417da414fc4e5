/* Xid events. Each GPU has a set of its own, so that one's failure costs the others nothing. */
#include "backends/nvidia/gpu.h"

#include <string.h>
#include <unistd.h>

/* A storm of events must not hold up the read. The rest wait for the next one. */
#define EVENTS_PER_READ 1024
#define UNKNOWN_XID 999

void xids_stop(struct xids *xids) {
    if (xids->set && nvml.EventSetFree)
        nvml.EventSetFree(xids->set);
    xids->set = NULL;
    xids->listening = false;
}

static nv_result next_event(nv_event_set set, nv_event *event) {
    nv_result result = NVML(EventSetWait_v2, set, event, 0);
    return result == NV_FUNCTION_NOT_FOUND ? NVML(EventSetWait, set, event, 0) : result;
}

static nv_result drain(struct xids *xids) {
    for (int i = 0; i < EVENTS_PER_READ; i++) {
        nv_event event = {0};
        nv_result result = next_event(xids->set, &event);
        if (result)
            return result == NV_TIMEOUT ? NV_SUCCESS : result;
        if (event.type != NV_EVENT_XID)
            continue;
        memmove(xids->latest + 1, xids->latest, sizeof xids->latest - sizeof *xids->latest);
        bool known = event.data && series_in_range(SERIES_XID_LAST, (double)event.data);
        xids->latest[0] = known ? (uint16_t)event.data : UNKNOWN_XID;
        xids->count++;
    }
    return NV_SUCCESS;
}

static nv_result listen_afresh(struct nvidia_gpu *gpu) {
    struct xids *xids = &gpu->xids;
    nv_event_set set = NULL;
    xids_stop(xids);
    nv_result result = NVML(EventSetCreate, &set);
    if (result)
        return result;
    xids->set = set;
    result = NVML(DeviceRegisterEvents, gpu->handle, NV_EVENT_XID, set);
    xids->listening = !result;
    if (result)
        xids_stop(xids);
    /* The count starts at 0 here, so it must never be compared with another probe's. */
    if (!xids->basis)
        xids->basis = (uint32_t)(clock_ns(CLOCK_REALTIME) / 1000 * 31 + (uint64_t)getpid()) | 1;
    return result;
}

static void report_xids(const struct xids *xids, struct sample *sample, enum status status) {
    report_status(sample, SERIES_XID, status);
    if (status == STATUS_VALUE) {
        report_count(sample, SERIES_XID, xids->count, xids->basis);
    }
    if (xids->count && status == STATUS_VALUE)
        report_value(sample, SERIES_XID_LAST, xids->latest[0]);
    else if (xids->count)
        report_status(sample, SERIES_XID_LAST, status);
}

void gpu_read_xids(struct nvidia_gpu *gpu, struct sample *sample) {
    struct xids *xids = &gpu->xids;
    if (!needed(sample, SERIES_XID) || gpu->plan.no_xids)
        return;
    uint64_t count_before = xids->count;
    enum status status = xids->set ? gpu_result(gpu, sample, drain(xids)) : STATUS_UNSUPPORTED;
    /* A set that fails is replaced at the next read, after a last look into it. */
    bool failed = xids->set && status != STATUS_VALUE;
    if (!xids->listening && sample->state != STATE_LOST) {
        enum status listened = gpu_result(gpu, sample, listen_afresh(gpu));
        status = failed ? status : listened;
    } else if (failed)
        xids->listening = false;
    gpu->plan.no_xids = status == STATUS_UNSUPPORTED;

    /* The wait fails right after the Xid with which a GPU is lost. */
    if (*sample->key)
        report_xids(xids, sample, xids->count > count_before ? STATUS_VALUE : status);
    if (sample->state == STATE_LOST && xids->count) {
        char reason[REASON_SIZE];
        text_copy(reason, sizeof reason, sample->reason);
        text_format(sample->reason, REASON_SIZE, "after Xid %u, %s", xids->latest[0], reason);
    }
}
