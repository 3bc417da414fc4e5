#include "plugin/health/verdict.h"

#include "plugin/health/driver.h"
#include "plugin/health/errors.h"
#include "plugin/health/kernel_text.h"
#include "plugin/health/link_faults.h"
#include "plugin/health/pending.h"

#include <inttypes.h>
#include <string.h>

static void start_afresh(struct device_health *health) {
    health->resets = (struct reset_history){0};
    health->wear = 0;
    health->last_seen.state = STATE_OK;
    memset(health->lasting, 0, sizeof health->lasting);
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

/* A pause may begin and end between two reads. */
static void follow_pauses(struct judgement *judgement) {
    const struct backend_status *status = judgement->backend->status;
    struct backend_health *health = judgement->health;
    bool paused = status->trouble == TROUBLE_PAUSED;
    judgement->interrupted = paused || health->was_paused || status->pauses > health->pauses;
    health->was_paused = paused;
    health->pauses = max_u64(health->pauses, status->pauses);
    for (size_t i = 0; judgement->interrupted && i < health->count; i++) {
        links_interrupt(&health->devices[i].links);
        lasting_interrupt(health->devices[i].lasting);
    }
}

static void expect_events(const struct judgement *judgement) {
    static const enum event_type counted[] = {EVENT_XID, EVENT_RESET};
    const struct registry *registry = judgement->backend->registry;
    for (size_t type = 0; judgement->has_kernel_log && type < COUNT_OF(counted); type++) {
        bool is_counted = registry->count && kernel_text_counts(registry->vendor, counted[type]);
        for (size_t i = 0; is_counted && i < registry->count; i++)
            values_expect_events(&registry->devices[i]->history, counted[type]);
    }
}

static void judge_sample(struct device_health *health, struct device_read *read) {
    if (!read->sample || read->state == STATE_LOST || read->state == STATE_ASLEEP)
        return;
    health->in_hive = read->sample->in_hive;
    lasting_judge_sample(health->lasting, read);
}

static void remember(struct diagnosis *last_seen, enum state state, const char *reason) {
    if (state == STATE_UNKNOWN)
        return;
    last_seen->state = state;
    if (state >= STATE_WARNING)
        text_copy(last_seen->reason, WHY_SIZE, reason);
}

/* The states that come from what has happened, and not from what the driver says now. */
static void judge_past(const struct backend_read *backend, struct device_health *health,
                       struct device_read *read) {
    char reason[REASON_SIZE];
    const struct awaited_reset *awaited = resets_awaited(&health->resets, read);
    bool is_suspect = resets_count(&health->resets, awaited, backend->now_ns, backend->unix_ns);
    if (awaited) {
        error_explain(awaited->type, awaited->code, reason);
        read_raise_state(read, STATE_CRITICAL, reason);
        /* The news does not wait for a driver that the same fault has made slow. */
        read->late &= health->journal_state >= STATE_CRITICAL;
    }
    if (health->wear && !read->late) {
        error_explain(EVENT_ERROR, health->wear, reason);
        read_raise_state(
            read, health->wear == ERROR_PAGES_AT_LIMIT ? STATE_CRITICAL : STATE_WARNING, reason);
    }
    if (is_suspect && !read->late)
        read_raise_state(read, STATE_WARNING,
                         "it has needed a reset three times in seven days. Have it checked or "
                         "replaced, then run accel-probe clear with its name");
}

void verdict_of_devices(struct judgement *judgement) {
    struct device_health *devices = judgement->health->devices;
    struct device_read *reads = judgement->backend->reads;
    size_t count = judgement->health->count;
    follow_cards(judgement);
    follow_pauses(judgement);
    expect_events(judgement);
    driver_judge_devices(judgement);
    for (size_t i = 0; i < count; i++)
        judge_sample(&devices[i], &reads[i]);
    pending_take(judgement);
    for (size_t i = 0; i < count; i++) {
        if (reads[i].sample)
            resets_heed_driver(&devices[i].resets, reads[i].sample);
        if (reads[i].device->id.given_away) /* its driver will start it anew */
            resets_end_all(&devices[i].resets, judgement->backend->now_ns);
    }
    link_faults_judge(judgement);
    for (size_t i = 0; i < count; i++) {
        remember(&devices[i].last_seen, reads[i].state, reads[i].reason);
        if (!reads[i].device->id.given_away)
            judge_past(judgement->backend, &devices[i], &reads[i]);
    }
}

void verdict_of_values(struct judgement *judgement, size_t at) {
    const struct device_read *read = &judgement->backend->reads[at];
    struct device_health *health = &judgement->health->devices[at];
    struct history *history = &read->device->history;
    resets_end(&health->resets, (struct boot_moment){.time_ns = values_restarted_ns(history)});
    if (read->answered && judgement->backend->context.groups & GROUP_BIT(GROUP_LINKS))
        links_count(&health->links, &read->sample->links, history);
    uint64_t uncorrected = history->gained[SERIES_ECC_UNCORRECTED];
    if (!uncorrected)
        return;
    struct event event = {
        .type = EVENT_ECC, .severity = SEVERITY_FAILURE, .time_ns = judgement->backend->now_ns};
    text_format(event.text, REASON_SIZE, "%" PRIu64 " new uncorrected ECC error%s", uncorrected,
                uncorrected == 1 ? "" : "s");
    pending_admit(judgement, at, &event);
}

/* A library that will not start may be another fault, so its reason stays, after the addresses. */
static void judge_addresses(const struct judgement *judgement, struct diagnosis *diagnosis) {
    char reason[WHY_SIZE];
    addresses_explain(&judgement->health->addresses, reason);
    size_t length = strlen(reason);
    if (judgement->backend->status->trouble == TROUBLE_BROKEN)
        text_format(reason + length, sizeof reason - length, ". Also, %s", diagnosis->reason);
    text_copy(diagnosis->reason, WHY_SIZE, reason);
    if (diagnosis->state < STATE_CRITICAL || diagnosis->state == STATE_UNKNOWN)
        diagnosis->state = STATE_CRITICAL;
}

struct diagnosis verdict_of_backend(struct judgement *judgement) {
    const struct backend_status *status = judgement->backend->status;
    struct backend_health *health = judgement->health;
    struct diagnosis diagnosis = driver_judge_backend(judgement);
    health->crashes = status->device_crashes;
    if (status->trouble == TROUBLE_PAUSED && health->last_seen.state >= STATE_WARNING)
        diagnosis = health->last_seen;
    remember(&health->last_seen, diagnosis.state, diagnosis.reason);
    if (health->addresses.count)
        judge_addresses(judgement, &diagnosis);
    complain(&health->at_fault, LOG_ERR, vendors[judgement->backend->registry->vendor].name,
             health->addresses.count ? diagnosis.reason : "", "no address is at fault any more");
    return diagnosis;
}
