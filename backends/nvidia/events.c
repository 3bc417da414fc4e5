/* NVML's events. Each GPU has a set of its own, so that one's failure costs the others nothing. */
#include "backends/nvidia/gpu.h"

/* A storm of events must not hold up the read. The rest wait for the next one. */
#define EVENTS_PER_READ 1024
#define UNKNOWN_XID 999
#define RECOVERY_XID 154

void listener_stop(struct listener *listener) {
    if (listener->set && nvml.EventSetFree)
        nvml.EventSetFree(listener->set);
    *listener = (struct listener){.last_xid = listener->last_xid};
}

static nv_result next_event(nv_event_set set, nv_event *event) {
    nv_result result = NVML(EventSetWait_v2, set, event, 0);
    return result == NV_FUNCTION_NOT_FOUND ? NVML(EventSetWait, set, event, 0) : result;
}

/* nvml.h promises data only with an Xid, but the kernel also gives the other two some. False for a
 * recovery without an action: that may be its end, and a field tells the rest. */
static bool translate(const nv_event *posted, struct event *event) {
    bool has_xid = posted->data && series_in_range(SERIES_XID_LAST, (double)posted->data);
    *event = (struct event){.type = EVENT_XID, .code = UNKNOWN_XID};
    if (has_xid)
        event->code = (uint32_t)posted->data;
    if (posted->type == NV_EVENT_RECOVERY) {
        event->code = RECOVERY_XID;
        return posted->data != 0;
    }
    if (posted->type != NV_EVENT_UNAVAILABLE)
        return posted->type == NV_EVENT_XID;

    /* The kernel posts this, with the Xid, as it marks the GPU for a reset. */
    event->severity = SEVERITY_FAILURE;
    event->needs_reset = true;
    if (!has_xid) {
        event->type = EVENT_ERROR;
        event->code = NV_EVENT_UNAVAILABLE;
        text_copy(event->text, REASON_SIZE, "the driver has marked the GPU as unavailable");
    }
    return true;
}

/* The events that one look into a set has already reported. */
struct told {
    size_t count;
    struct {
        uint32_t code;
        bool needs_reset;
    } events[32];
};

/* The driver posts an Xid once for each channel that it ends. */
static bool is_news(struct told *told, const struct event *event) {
    for (size_t i = 0; i < told->count; i++)
        if (told->events[i].code == event->code &&
            told->events[i].needs_reset == event->needs_reset)
            return false;
    if (told->count < COUNT_OF(told->events)) {
        told->events[told->count].code = event->code;
        told->events[told->count++].needs_reset = event->needs_reset;
    }
    return true;
}

void gpu_drain_events(struct nvidia_gpu *gpu) {
    struct listener *listener = &gpu->listener;
    struct told told = {0};
    for (int i = 0; listener->set && i < EVENTS_PER_READ; i++) {
        nv_event posted = {0};
        struct event event;
        nv_result result = next_event(listener->set, &posted);
        listener->wait_result = result == NV_TIMEOUT ? NV_SUCCESS : result;
        if (result)
            return;
        gpu->kept_stale = true;
        if (!translate(&posted, &event) || !is_news(&told, &event))
            continue;
        /* The recovery action follows the Xid that tells the cause. */
        if (event.type == EVENT_XID && event.code != RECOVERY_XID)
            listener->last_xid = event.code;
        text_copy(event.key, KEY_SIZE, gpu->key);
        report_event(event);
    }
}

/* One by one, since a type that the driver lacks would fail the whole mask. */
static void register_types(struct nvidia_gpu *gpu, struct sample *sample) {
    static const unsigned long long types[] = {NV_EVENT_XID, NV_EVENT_UNAVAILABLE,
                                               NV_EVENT_RECOVERY};
    struct listener *listener = &gpu->listener;
    if (!listener->set) {
        nv_event_set set = NULL;
        nv_result result = NVML(EventSetCreate, &set);
        listener->status = nvml_status(result);
        if (result)
            return;
        listener->set = set;
    }
    for (size_t i = 0; i < COUNT_OF(types) && sample->state != STATE_LOST; i++) {
        if (listener->types & types[i])
            continue;
        enum status status = gpu_result(
            gpu, sample, NVML(DeviceRegisterEvents, gpu->handle, types[i], listener->set));
        if (status == STATUS_VALUE)
            listener->types |= types[i];
        if (types[i] == NV_EVENT_XID)
            listener->status = status;
    }
    if (!listener->types) {
        enum status status = listener->status;
        listener_stop(listener);
        listener->status = status;
    }
}

void gpu_listen(struct nvidia_gpu *gpu, struct sample *sample) {
    struct listener *listener = &gpu->listener;
    if (!needed(sample, SERIES_XID))
        return;
    /* A set that fails is replaced at the next read, after a last look into it. */
    if (listener->wait_result && !listener->worn) {
        listener->worn = true;
        report_status(sample, SERIES_XID, gpu_result(gpu, sample, listener->wait_result));
        return;
    }
    if (listener->worn) {
        listener_stop(listener);
        gpu->plan.events_planned = false;
    }
    if (!gpu->plan.events_planned)
        register_types(gpu, sample);
    gpu->plan.events_planned =
        listener->status == STATUS_VALUE || listener->status == STATUS_UNSUPPORTED;
    report_status(sample, SERIES_XID, listener->status);
    if (listener->status == STATUS_VALUE)
        report_value(sample, SERIES_XID, 0);
}

void gpu_explain_loss(struct nvidia_gpu *gpu, struct sample *sample) {
    char reason[REASON_SIZE];
    gpu_drain_events(gpu);
    if (!gpu->listener.last_xid)
        return;
    text_copy(reason, sizeof reason, sample->reason);
    text_format(sample->reason, REASON_SIZE, "after Xid %u, %s", gpu->listener.last_xid, reason);
}
