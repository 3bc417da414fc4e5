#include "plugin/health/link_faults.h"

#include "plugin/health/pending.h"

/* A peer's links come back a moment after the peer does. */
#define READS_TO_RETRAIN 2
/* The links of a board do not all come up at the same moment. */
#define LACKS_FOR_S 15
#define REMEDY "Reset the devices when idle; if that does not help, have the board checked"

static const struct links *links_of(const struct device_read *read) {
    bool has = read->sample && read->state != STATE_LOST && read->sample->state != STATE_ASLEEP;
    return has ? &read->sample->links : NULL;
}

static bool is_under_mig(const struct sample *sample) {
    return sample && sample->part_count && text_starts(sample->parts->part, "mig");
}

/* Whether the device has been put under MIG or given away, or taken back, since the last read. */
static bool has_new_role(struct device_health *health, const struct device_read *read) {
    enum link_role before = health->role;
    if (read->device->id.given_away || is_under_mig(read->sample))
        health->role = ROLE_SET_ASIDE;
    else if (links_of(read))
        health->role = ROLE_PEER;
    return before != ROLE_UNKNOWN && health->role != before;
}

/* `reads_left` says for how many more reads a cause may still show in the links. */
static void count_down(struct judgement *judgement, unsigned *reads_left, bool has_cause) {
    if (has_cause)
        *reads_left = READS_TO_RETRAIN + 1;
    else if (*reads_left) {
        --*reads_left;
        judgement->refresh = true;
    }
}

static void follow_peers(struct judgement *judgement) {
    struct backend_health *health = judgement->health;
    bool peer_missing = false, new_layout = false;
    if (!judgement->backend->answer)
        return;
    for (size_t i = 0; i < health->count; i++) {
        const struct device_read *read = &judgement->backend->reads[i];
        peer_missing |=
            read->state >= STATE_CRITICAL || resets_awaited(&health->devices[i].resets, read);
        new_layout |= has_new_role(&health->devices[i], read);
    }
    count_down(judgement, &health->peer_missing_reads, peer_missing);
    count_down(judgement, &health->new_layout_reads, new_layout);
}

static void judge_lost_links(struct judgement *judgement, size_t at, const struct links *links) {
    struct link_history *history = &judgement->health->devices[at].links;
    if (judgement->health->new_layout_reads)
        links_keep(history, links->switched);
    uint64_t own = judgement->health->peer_missing_reads ? links->switched : UINT64_MAX;
    uint64_t newly_down = links_update(history, links) & own;
    uint64_t down = links->down & history->down & own;
    if (!down)
        return;
    struct event event = {.type = EVENT_LINK,
                          .code = (uint32_t)__builtin_ctzll(newly_down ? newly_down : down),
                          .severity = SEVERITY_WARNING,
                          .time_ns = judgement->backend->now_ns};
    int count = __builtin_popcountll(down);
    if (count == 1)
        text_format(event.text, REASON_SIZE, "link %u is down", event.code);
    else
        text_format(event.text, REASON_SIZE, "link %u and %d more are down", event.code, count - 1);
    if (newly_down)
        pending_admit(judgement, at, &event);
    char reason[WHY_SIZE];
    text_format(reason, sizeof reason, "%s. " REMEDY, event.text);
    read_raise_state(&judgement->backend->reads[at], STATE_WARNING, reason);
}

/* What the other devices of one model have. */
struct siblings {
    int fewest_down;
    bool switched;
    bool any_silent; /* its links are unknown, or all down, so those that lead to it are down too */
};

static struct siblings siblings_of(const struct backend_read *backend, size_t at, int own_down) {
    struct siblings siblings = {.fewest_down = own_down};
    for (size_t i = 0; i < backend->registry->count; i++) {
        const struct links *links = links_of(&backend->reads[i]);
        if (i == at || backend->reads[i].device->id.model != backend->reads[at].device->id.model)
            continue;
        siblings.any_silent |= !links || !links->wired || !links->up;
        if (!links || !links->wired)
            continue;
        siblings.switched |= links->switched != 0;
        if (__builtin_popcountll(links->down) < siblings.fewest_down)
            siblings.fewest_down = __builtin_popcountll(links->down);
    }
    return siblings;
}

static int count_lacking(const struct judgement *judgement, size_t at, const struct links *links) {
    int down = __builtin_popcountll(links->down);
    if (!links->wired || !down)
        return 0;
    struct siblings siblings = siblings_of(judgement->backend, at, down);
    bool has_excuse = siblings.any_silent || judgement->health->peer_missing_reads;
    if (has_excuse && links->up && !siblings.switched)
        return 0;
    return down - siblings.fewest_down;
}

static void judge_lacking_links(struct judgement *judgement, size_t at, const struct links *links) {
    struct lasting *lasting = &judgement->health->devices[at].lasting[LASTING_LINKS];
    static const struct finding absent = {.presence = PRESENCE_ABSENT};
    int lacking = count_lacking(judgement, at, links);
    if (!lacking) {
        lasting_judge(lasting, &absent, &judgement->backend->reads[at]);
        return;
    }
    struct finding finding = {PRESENCE_PRESENT, STATE_WARNING, LACKS_FOR_S, ""};
    text_format(finding.reason, REASON_SIZE, "it lacks %d of the links that its siblings have. %s",
                lacking, REMEDY);
    lasting_judge(lasting, &finding, &judgement->backend->reads[at]);
    /* Links are seldom asked for, so what the devices said may be of different ages. */
    judgement->refresh |= lasting->state == STATE_OK;
}

void link_faults_judge(struct judgement *judgement) {
    follow_peers(judgement);
    for (size_t i = 0; i < judgement->health->count; i++) {
        const struct links *links = links_of(&judgement->backend->reads[i]);
        if (!links)
            continue;
        judge_lost_links(judgement, i, links);
        judge_lacking_links(judgement, i, links);
    }
}
