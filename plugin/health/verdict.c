#include "plugin/health/verdict.h"

#include "plugin/health/kernel_text.h"
#include "plugin/health/xid.h"

#include <inttypes.h>

/* An event waits so long for a device with its address to be identified. */
#define PENDING_NS (300 * SECOND_NS)
/* A peer's links come back a moment after the peer does. */
#define READS_TO_RETRAIN 2

static const struct consequence {
    enum state backend, device;
} consequences[TROUBLE_COUNT] = {
    [TROUBLE_NONE] = {STATE_OK, STATE_UNKNOWN},
    [TROUBLE_ABSENT] = {STATE_LOST, STATE_LOST},
    [TROUBLE_BROKEN] = {STATE_CRITICAL, STATE_LOST},
    /* A crash of ours says nothing about the devices. */
    [TROUBLE_CRASHED] = {STATE_UNRESPONSIVE, STATE_UNKNOWN},
    [TROUBLE_HUNG] = {STATE_UNRESPONSIVE, STATE_UNRESPONSIVE},
    [TROUBLE_NO_PROBE] = {STATE_UNRESPONSIVE, STATE_UNKNOWN},
    [TROUBLE_PAUSED] = {STATE_PAUSED, STATE_PAUSED},
};

static const struct sample *sample_at(const struct answer *answer, uint32_t position) {
    for (size_t i = 0; answer && i < answer->count; i++)
        if (answer->samples[i].position == position)
            return &answer->samples[i];
    return NULL;
}

/* The state of a device that has no sample. */
static enum state judge_missing(struct judgement *judgement, const struct device_id *id,
                                const char **reason) {
    const struct backend_read *backend = judgement->backend;
    const struct backend_status *status = backend->status;
    const struct sample *there = sample_at(backend->answer, id->position);
    bool listed = id->position < status->positions && !id->lost_since_s;
    bool excluded = id->position < status->positions && !there && status->excluded[id->position];
    judgement->explained[id->position] |= excluded || (there && !*there->key);
    if (listed && excluded) {
        *reason = status->excluded[id->position] == EXCLUDED_HUNG
                      ? "the driver hangs on it. " MAY_BE_BUSY
                      : "the driver keeps crashing on it. Run accel-probe to see how";
        return STATE_UNRESPONSIVE;
    }
    if (id->lost_since_s && status->trouble != TROUBLE_PAUSED && !backend->answer)
        return STATE_LOST;
    if (!backend->answer) {
        *reason = status->why;
        return consequences[status->trouble].device;
    }
    /* It was excluded when the answer was asked for, or its record was damaged. */
    if (listed && !there && id->position < backend->answer->positions)
        return STATE_UNKNOWN;
    *reason = "the driver no longer lists it. Look in the kernel log; if it was removed, it is "
              "forgotten after 7 days";
    if (there && !*there->key)
        *reason = there->reason;
    return STATE_LOST;
}

static void judge_state(struct judgement *judgement, struct device_read *read) {
    const struct backend_read *backend = judgement->backend;
    struct device *device = read->device;
    if (backend->status->trouble == TROUBLE_ABSENT)
        registry_mark_lost(device, backend->unix_ns / SECOND_NS);
    const char *reason = read->sample ? read->sample->reason : "";
    read->state =
        read->sample ? read->sample->state : judge_missing(judgement, &device->id, &reason);
    text_copy(read->reason, sizeof read->reason, reason);
    read->late = read->state == STATE_UNKNOWN && !backend->status->trouble;
    if (read->state == STATE_LOST && backend->answer)
        registry_mark_lost(device, backend->unix_ns / SECOND_NS);
    if (!device->id.selected)
        return;
    /* One whose answer is only late has not stopped answering. */
    bool late = backend->answer && read->state == STATE_UNKNOWN;
    judgement->answering += late || (read->sample && read->state != STATE_LOST);
    judgement->lost += read->state == STATE_LOST;
    judgement->unresponsive += read->state == STATE_UNRESPONSIVE;
}

/* Counts and logs the devices that the driver lists, but that never got as far as a name. */
static void count_unidentified(struct judgement *judgement) {
    const struct backend_read *backend = judgement->backend;
    const struct registry *registry = backend->registry;
    const struct answer *answer = backend->answer;
    char problem[WHY_SIZE] = "";
    for (uint32_t position = answer->positions; position--;) {
        const struct sample *sample = sample_at(answer, position);
        bool keyless = sample && !*sample->key,
             excluded = !sample && backend->status->excluded[position];
        if (judgement->explained[position] || !(keyless || excluded))
            continue;
        judgement->lost += keyless;
        judgement->unresponsive += excluded;
        text_format(problem, sizeof problem, "device %u cannot be identified: %s", position,
                    keyless ? sample->reason
                            : "the driver hangs or crashes on it. Look in the kernel log");
    }
    for (size_t i = 0; registry->count == MAX_REGISTERED && i < answer->count; i++)
        if (*answer->samples[i].key && !registry_find(registry, answer->samples[i].key))
            text_format(problem, sizeof problem,
                        "%zu devices are remembered, which is the limit, so new ones are not read. "
                        "Lost ones make room after 7 days, or if taken out of StateFile",
                        registry->count);
    complain(&judgement->health->unidentified, LOG_ERR, vendors[registry->vendor].name, problem,
             "every device is identified again");
}

void verdict_of_driver(struct judgement *judgement) {
    for (size_t i = 0; i < judgement->health->count; i++)
        judge_state(judgement, &judgement->backend->reads[i]);
    if (judgement->backend->answer)
        count_unidentified(judgement);
}

enum state verdict_of_backend(const struct judgement *judgement) {
    const struct backend_read *backend = judgement->backend;
    if (backend->status->trouble)
        return consequences[backend->status->trouble].backend;
    if (!backend->answer)
        return STATE_UNKNOWN;
    if (judgement->answering || !(judgement->unresponsive + judgement->lost))
        return STATE_OK;
    return judgement->unresponsive ? STATE_UNRESPONSIVE : STATE_LOST;
}

/* Counts an event and keeps it to be told, unless it is known already. */
static void admit(struct judgement *judgement, size_t at, const struct event *event) {
    struct device_read *read = &judgement->backend->reads[at];
    if (!read->device->id.selected || !events_admit(&judgement->health->devices[at].events, event,
                                                    judgement->backend->interval_ns))
        return;
    values_count_event(&read->device->history, event);
    events_add(&read->events, event);
    judgement->refresh = true;
}

static void take_pending(struct judgement *judgement) {
    const struct backend_read *backend = judgement->backend;
    struct registry *registry = backend->registry;
    /* After a reboot the addresses may be other cards', until the driver has said. */
    bool addresses_hold = registry->settled || judgement->same_boot;
    bool all_identified = backend->answer && backend->answer->count == backend->answer->positions;
    size_t kept = 0;
    for (size_t i = 0; i < registry->pending.count; i++) {
        struct event *event = &registry->pending.at[i];
        size_t at = registry_find_address(registry, event->key);
        bool overdue = registry->settled && backend->now_ns > event->time_ns + PENDING_NS;
        if (event->type == EVENT_XID)
            xid_grade(event);
        if (at < registry->count && addresses_hold)
            admit(judgement, at, event);
        else if (all_identified || overdue)
            output_log(event->backlog ? LOG_INFO : LOG_WARNING,
                       "%s, which is no device that %s has identified, had %s %u %s", event->key,
                       vendors[registry->vendor].name, event_type_names[event->type], event->code,
                       event->text);
        else
            registry->pending.at[kept++] = *event;
    }
    registry->pending.count = kept;
}

static void start_afresh(struct device_health *health) {
    events_note_reset(&health->events, UINT64_MAX);
    links_forget(&health->links);
}

/* What was known of one card says nothing of the next. */
static void follow_cards(struct judgement *judgement) {
    const struct registry *registry = judgement->backend->registry;
    for (size_t i = 0; i < registry->count; i++) {
        struct device_health *health = &judgement->health->devices[i];
        if (health->replacements != registry->devices[i]->id.replacements)
            start_afresh(health);
        health->replacements = registry->devices[i]->id.replacements;
        if (judgement->health->forgotten != registry->forgotten)
            links_forget(&health->links); /* some may have led to the device that is forgotten */
    }
    judgement->health->forgotten = registry->forgotten;
}

static void expect_events(const struct judgement *judgement, struct device *device) {
    static const enum event_type counted[] = {EVENT_XID, EVENT_RESET};
    for (size_t i = 0; judgement->has_kernel_log && i < COUNT_OF(counted); i++)
        if (kernel_text_counts(judgement->backend->registry->vendor, counted[i]))
            values_expect_events(&device->history, counted[i]);
}

static void await_reset(const struct device_health *health, struct device_read *read) {
    char reason[REASON_SIZE];
    bool is_milder = read->state < STATE_CRITICAL || read->state == STATE_UNKNOWN;
    if (is_milder && events_await_reset(&health->events, reason)) {
        read->state = STATE_CRITICAL;
        text_copy(read->reason, sizeof read->reason, reason);
        /* The news does not wait for a driver that the same fault has made slow. */
        read->late &= health->journal_state >= STATE_CRITICAL;
    }
}

void verdict_of_events(struct judgement *judgement) {
    struct backend_health *health = judgement->health;
    bool paused = judgement->backend->status->trouble == TROUBLE_PAUSED;
    follow_cards(judgement);
    take_pending(judgement);
    for (size_t i = 0; i < health->count; i++) {
        expect_events(judgement, judgement->backend->reads[i].device);
        /* A pause is for resets and changes of layout. */
        if (paused || health->was_paused)
            start_afresh(&health->devices[i]);
        await_reset(&health->devices[i], &judgement->backend->reads[i]);
    }
    health->was_paused = paused;
}

static void judge_links(struct judgement *judgement, size_t at) {
    struct device_read *read = &judgement->backend->reads[at];
    struct link_history *history = &judgement->health->devices[at].links;
    if (!read->sample || read->state == STATE_LOST || read->sample->state == STATE_ASLEEP)
        return;
    const struct links *links = &read->sample->links;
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
        admit(judgement, at, &event);
    if (read->state == STATE_OK) {
        read->state = STATE_WARNING;
        text_copy(read->reason, sizeof read->reason, event.text);
    }
}

void verdict_of_links(struct judgement *judgement) {
    const struct backend_read *backend = judgement->backend;
    struct backend_health *health = judgement->health;
    bool peer_missing = false;
    for (size_t i = 0; i < health->count; i++)
        peer_missing |= backend->answer && backend->reads[i].state >= STATE_CRITICAL;
    if (peer_missing)
        health->peer_missing_reads = READS_TO_RETRAIN + 1;
    else if (health->peer_missing_reads && backend->answer) {
        health->peer_missing_reads--;
        judgement->refresh = true;
    }
    for (size_t i = 0; i < health->count; i++)
        judge_links(judgement, i);
}

void verdict_of_values(struct judgement *judgement, size_t at) {
    const struct device_read *read = &judgement->backend->reads[at];
    struct device_health *health = &judgement->health->devices[at];
    struct history *history = &read->device->history;
    events_note_reset(&health->events, values_restarted_ns(history));
    if (read->answered && judgement->backend->context.groups & GROUP_BIT(GROUP_LINKS))
        links_count(&health->links, &read->sample->links, history);
    uint64_t uncorrected = history->gained[SERIES_ECC_UNCORRECTED];
    if (!uncorrected)
        return;
    struct event event = {
        .type = EVENT_ECC, .severity = SEVERITY_FAILURE, .time_ns = judgement->backend->now_ns};
    text_format(event.text, REASON_SIZE, "%" PRIu64 " new uncorrected ECC error%s", uncorrected,
                uncorrected == 1 ? "" : "s");
    admit(judgement, at, &event);
}
