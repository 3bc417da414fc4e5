#include "plugin/health/driver.h"

#define RETURNS_WITHIN_NS (120 * SECOND_NS)
#define NOT_LISTED                                                                     \
    "the driver no longer lists it. Look in the kernel log; if it was taken out, run " \
    "accel-probe clear with its name"

static const struct consequence {
    enum state backend, device;
} consequences[TROUBLE_COUNT] = {
    [TROUBLE_NONE] = {STATE_OK, STATE_UNKNOWN},
    [TROUBLE_ABSENT] = {STATE_LOST, STATE_LOST},
    [TROUBLE_BROKEN] = {STATE_CRITICAL, STATE_LOST},
    /* A crash of ours says nothing about the devices. */
    [TROUBLE_CRASHED_ONCE] = {STATE_WARNING, STATE_UNKNOWN},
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
    if (!backend->answer && !id->lost_since_s) {
        *reason = status->why;
        return consequences[status->trouble].device;
    }
    /* It was excluded when the answer was asked for, or its record was damaged. */
    if (listed && !there && id->position < backend->answer->positions)
        return STATE_UNKNOWN;
    *reason = NOT_LISTED;
    if (there && !*there->key)
        *reason = there->reason;
    else if (consequences[status->trouble].device == STATE_LOST)
        *reason = status->why;
    return STATE_LOST;
}

static bool has_spoken(const struct backend_read *backend) {
    return backend->answer || backend->status->trouble == TROUBLE_ABSENT;
}

/* A card that is kept for a virtual machine is no longer ours to judge. When it comes back, a new
 * probe has to find it first. */
static bool is_given_away(const struct judgement *judgement, const struct device_read *read,
                          uint64_t *last_seen_ns) {
    const struct backend_read *backend = judgement->backend;
    const char *sysroot = judgement->config->sysroot;
    const struct device_id *id = &read->device->id;
    if (read->state != STATE_LOST && (read->sample || !id->given_away))
        return false;
    if (slot_is_given_away(sysroot, id->key)) {
        *last_seen_ns = backend->now_ns;
        return true;
    }
    return id->given_away && slot_has_card(sysroot, id->key) &&
           backend->now_ns <= *last_seen_ns + RETURNS_WITHIN_NS + backend->interval_ns;
}

/* No fault ends because we have stopped looking. */
static void keep_last_seen(const struct backend_read *backend, const struct diagnosis *last_seen,
                           struct device_read *read) {
    if (read->sample || read->late || last_seen->state < STATE_WARNING)
        return;
    if (read->state == STATE_UNKNOWN || read->state == STATE_PAUSED)
        read_raise_state(read, last_seen->state, last_seen->reason);
    else if (read->device->id.lost_since_s && last_seen->state == STATE_LOST &&
             !has_spoken(backend))
        text_copy(read->reason, sizeof read->reason, last_seen->reason);
}

static void judge_device(struct judgement *judgement, struct device_read *read,
                         struct device_health *health) {
    const struct backend_read *backend = judgement->backend;
    struct device *device = read->device;
    const char *reason = read->sample ? read->sample->reason : "";
    read->state =
        read->sample ? read->sample->state : judge_missing(judgement, &device->id, &reason);
    text_copy(read->reason, sizeof read->reason, reason);
    if (has_spoken(backend))
        health->listed = read->sample;
    if (!device->place.looked_for && read->sample)
        slot_locate(&device->place, judgement->config->sysroot, device->id.key);
    registry_mark_given_away(device, is_given_away(judgement, read, &health->given_away_ns));
    if (device->id.given_away) {
        read->sample = NULL;
        read->state = STATE_PAUSED;
        text_copy(read->reason, sizeof read->reason, "it is given to a virtual machine");
        return;
    }
    read->late = read->state == STATE_UNKNOWN && !backend->status->trouble;
    if (read->state == STATE_LOST && has_spoken(backend))
        registry_mark_lost(device, backend->now_ns, backend->unix_ns / SECOND_NS);
    keep_last_seen(backend, &health->last_seen, read);
}

static void count_device(struct judgement *judgement, const struct device_read *read) {
    if (!read->device->id.selected)
        return;
    /* One whose answer is only late has not stopped answering. */
    bool late = judgement->backend->answer && read->state == STATE_UNKNOWN;
    judgement->answering += late || (read->sample && read->state != STATE_LOST);
    judgement->lost += read->state == STATE_LOST;
    judgement->unresponsive += read->state == STATE_UNRESPONSIVE;
    judgement->given_away += read->device->id.given_away;
}

/* Counts and logs the devices that the driver lists, but that never got as far as a name. */
static void count_unidentified(struct judgement *judgement) {
    const struct backend_read *backend = judgement->backend;
    const struct registry *registry = backend->registry;
    const struct answer *answer = backend->answer;
    char *problem = judgement->unidentified;
    for (uint32_t position = answer->positions; position--;) {
        const struct sample *sample = sample_at(answer, position);
        bool keyless = sample && !*sample->key,
             excluded = !sample && backend->status->excluded[position];
        if (judgement->explained[position] || !(keyless || excluded))
            continue;
        judgement->lost += keyless;
        judgement->unresponsive += excluded;
        text_format(problem, WHY_SIZE, "device %u cannot be identified: %s", position,
                    keyless ? sample->reason
                            : "the driver hangs or crashes on it. Look in the kernel log");
    }
    for (size_t i = 0; registry->count == MAX_REGISTERED && i < answer->count; i++)
        if (*answer->samples[i].key && !registry_find(registry, answer->samples[i].key))
            text_format(problem, WHY_SIZE,
                        "%zu devices are remembered, which is the limit, so new ones are not read. "
                        "Lost ones make room after 7 days, or with accel-probe clear",
                        registry->count);
    complain(&judgement->health->unidentified, LOG_ERR, vendors[registry->vendor].name, problem,
             "every device is identified again");
}

void driver_judge_devices(struct judgement *judgement) {
    for (size_t i = 0; i < judgement->health->count; i++) {
        judge_device(judgement, &judgement->backend->reads[i], &judgement->health->devices[i]);
        count_device(judgement, &judgement->backend->reads[i]);
    }
    if (judgement->backend->answer)
        count_unidentified(judgement);
}

static struct diagnosis diagnose(enum state state, const char *reason) {
    struct diagnosis diagnosis = {.state = state};
    text_copy(diagnosis.reason, WHY_SIZE, reason);
    return diagnosis;
}

static struct diagnosis judge_trouble(const struct judgement *judgement) {
    const struct backend_status *status = judgement->backend->status;
    bool finds_none = status->trouble == TROUBLE_ABSENT || status->trouble == TROUBLE_BROKEN;
    if (finds_none && judgement->given_away && !judgement->lost)
        return diagnose(STATE_PAUSED, "its devices are given to virtual machines");
    /* Only an operator knows whether this host should have any. */
    if (status->trouble == TROUBLE_ABSENT && !judgement->backend->registry->count)
        return diagnose(STATE_OK, status->why);
    return diagnose(consequences[status->trouble].backend, status->why);
}

struct diagnosis driver_judge_backend(const struct judgement *judgement) {
    const struct backend_read *backend = judgement->backend;
    if (backend->status->trouble)
        return judge_trouble(judgement);
    if (backend->answer && !judgement->answering && judgement->unresponsive)
        return diagnose(STATE_UNRESPONSIVE, "none of its devices answers. " MAY_BE_BUSY);
    if (backend->answer && !judgement->answering && judgement->lost)
        return diagnose(STATE_LOST, "all its devices are lost. Look in the kernel log");
    if (*judgement->unidentified)
        return diagnose(STATE_WARNING, judgement->unidentified);
    if (backend->status->device_crashes != judgement->health->crashes)
        return diagnose(STATE_WARNING, "its probe crashed on a device, and was replaced. If that "
                                       "happens again, run accel-probe to see how");
    return diagnose(backend->answer ? STATE_OK : STATE_UNKNOWN, "");
}
