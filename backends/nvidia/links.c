/* Which of a GPU's NVLinks are up, and where they end. */
#include "backends/nvidia/gpu.h"

#include <limits.h>
#include <string.h>

/* Only a link that is up can say where it ends, and that never changes. */
static void trace(struct nvidia_gpu *gpu, struct sample *sample, unsigned link) {
    uint64_t bit = UINT64_C(1) << link;
    unsigned type = UINT32_MAX;
    if (gpu->links.traced & bit || sample->state == STATE_LOST)
        return;
    enum status status =
        gpu_result(gpu, sample, NVML(DeviceGetNvLinkRemoteDeviceType, gpu->handle, link, &type));
    if (status != STATUS_FAILED)
        gpu->links.traced |= bit;
    if (status == STATUS_VALUE && type == NV_REMOTE_SWITCH)
        gpu->links.switched |= bit;
}

/* This tells of a link that went down and came back between two looks at its state. */
static void note_failures(struct nvidia_gpu *gpu, uint64_t failures) {
    struct nvlinks *links = &gpu->links;
    if (links->failures_known && failures > links->failures) {
        struct event event = {.type = EVENT_LINK,
                              .code = NV_FIELD_LINK5_FAILURES,
                              .severity = SEVERITY_WARNING,
                              .text = "an NVLink failed to recover. See \"nvidia-smi nvlink -e\""};
        text_copy(event.key, KEY_SIZE, gpu->key);
        report_event(event);
    }
    links->failures = failures;
    links->failures_known = true;
}

static void ask(struct nvidia_gpu *gpu, struct sample *sample) {
    struct nvlinks *links = &gpu->links;
    nv_field batch[MAX_LINKS + 1], *failures = &batch[links->count];
    for (unsigned link = 0; link < links->count; link++)
        batch[link] =
            (nv_field){.id = NV_FIELD_LINK_STATE, .scope = link, .result = NV_NOT_SUPPORTED};
    *failures =
        (nv_field){.id = NV_FIELD_LINK5_FAILURES, .scope = UINT_MAX, .result = NV_NOT_SUPPORTED};
    nv_result result = NVML(DeviceGetFieldValues, gpu->handle,
                            (int)links->count + !gpu->plan.no_link_failures, batch);

    links->up = links->down = 0;
    links->doubtful = false;
    gpu->plan.no_link_states = true;
    for (unsigned link = 0; link < links->count; link++) {
        enum status status = field_status(gpu, sample, result, &batch[link]);
        uint64_t state = status == STATUS_VALUE ? field_number(&batch[link]) : UINT64_MAX;
        gpu->plan.no_link_states &= status == STATUS_UNSUPPORTED;
        links->doubtful |= status == STATUS_FAILED;
        if (state == NV_LINK_DOWN)
            links->down |= UINT64_C(1) << link;
        else if (state <= NV_LINK_ASLEEP) {
            links->up |= UINT64_C(1) << link;
            trace(gpu, sample, link);
        }
    }
    enum status status = field_status(gpu, sample, result, failures);
    gpu->plan.no_link_failures |= status == STATUS_UNSUPPORTED;
    if (status == STATUS_VALUE && field_number(failures) != UINT64_MAX)
        note_failures(gpu, field_number(failures));
}

/* NVML has no call that tells a module, whose board wires its links, from a PCIe card, whose
 * bridges are optional. So this goes by the name, and takes one that it does not know for a card's.
 */
static bool is_module(const char *model) {
    static const char *const modules[] = {"SXM", "H100", "H200", "H800", "H20", "B200", "B300"};
    if (strcasestr(model, "PCIe") || strstr(model, "NVL") || strstr(model, "CNX"))
        return false;
    for (size_t i = 0; i < COUNT_OF(modules); i++)
        if (strstr(model, modules[i]))
            return true;
    return false;
}

void gpu_read_links(struct nvidia_gpu *gpu, struct sample *sample) {
    struct nvlinks *links = &gpu->links;
    sample->links.basis = gpu->mig.changes;
    /* MIG takes the links out of use, which is no fault. */
    if (gpu->mig.enabled || !links->count || gpu->plan.no_link_states)
        return;
    if (sample->slow_due || links->doubtful)
        ask(gpu, sample);
    for (unsigned link = 0; link < links->count; link++)
        if ((links->up | links->down) >> link & 1)
            report_link(sample, link, links->up >> link & 1);
    sample->links.switched = links->switched;
    bool all_known = __builtin_popcountll(links->up | links->down) == (int)links->count;
    sample->links.wired = all_known && is_module(gpu->info[INFO_MODEL]);
}
