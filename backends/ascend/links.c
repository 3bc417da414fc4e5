/* A chip's links to other chips, from DCMI: HCCS, the 950's UB ports, and the RoCE network. */
#include "backends/ascend/library.h"

#define NETWORK_LINK 63 /* clear of every port's number */

static int read_hccs(const struct chip *chip, struct sample *sample) {
    union npu_reply reply = {0};
    unsigned size = sizeof reply.lanes;
    int result = DCMI_V1(device_info, chip->card, chip->number, NPU_INFO_HCCS, NPU_HCCS_LANES,
                         &reply.lanes, &size);
    if (result)
        return result;
    if (reply.lanes.ports >> NPU_HCCS_PORTS)
        return NPU_INTERNAL;
    const unsigned *state = reply.lanes.states;
    for (unsigned port = 0; port < NPU_HCCS_PORTS; port++) {
        if (!(reply.lanes.ports & 1U << port))
            continue;
        if (*state & NPU_LANES_VALID)
            report_link(sample, port, *state & NPU_LANES_MODE);
        state++;
    }
    return NPU_OK;
}

static int read_ub(const struct chip *chip, struct sample *sample) {
    union npu_reply reply = {0};
    int result = NPU_TRY(dcmi.ub_ports_v2, chip->card, &reply.ub);
    for (unsigned port = 0; !result && port < NPU_UB_PORTS; port++) {
        unsigned state = reply.ub.ports[port];
        if (state == NPU_UB_FULL || state == NPU_UB_NARROW)
            report_link(sample, port, true);
        else if (state == NPU_UB_UNTRAINED && reply.ub.whole != NPU_UB_NOT_NEEDED)
            report_link(sample, port, false);
    }
    return result;
}

/* The chip pings an address that the operator has set. The results that are left out tell only of
 * the task that does so. */
static int read_network(struct chip *chip, struct sample *sample) {
    unsigned ping = 0;
    int result = DCMI(chip, network, &ping);
    bool up = !result && ping == NPU_PING_OK;
    bool down = !result && ping >= NPU_PING_TIMEOUT && ping <= NPU_PING_NOT_SENT;
    /* One lost ping is no verdict, so the next read asks again. */
    if (down && chip->links.up >> NETWORK_LINK && !chip->ping_lost) {
        up = true;
        chip->links_known = false;
    }
    chip->ping_lost = down;
    if (up || down) {
        report_link(sample, NETWORK_LINK, up);
        sample->links.switched |= UINT64_C(1) << NETWORK_LINK;
    }
    return result;
}

static bool has_broken(const struct refusal *call) {
    return call->has_answered && dcmi_status(call->result) == STATUS_FAILED;
}

void dcmi_read_links(struct chip *chip, struct sample *sample) {
    /* The network's call blocks for long on a chip that has dropped out. */
    if (!group_wanted(GROUP_LINKS) || !chip->answered || sample->state == STATE_LOST)
        return;
    if (chip->links_known && !sample->slow_due) {
        sample->links = chip->links;
        return;
    }
    chip->links_known = true;
    if (dcmi.v2)
        (void)UNLESS_REFUSED(chip, ports, read_ub(chip, sample));
    else
        (void)UNLESS_REFUSED(chip, ports, read_hccs(chip, sample));
    (void)UNLESS_REFUSED(chip, network, read_network(chip, sample));
    /* Some of the links would pass for all of them. */
    if (has_broken(&chip->refusals.ports) || has_broken(&chip->refusals.network)) {
        sample->links = (struct links){0};
        chip->links_known = false;
    } else
        chip->links = sample->links;
}
