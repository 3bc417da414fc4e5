#include "plugin/read_cycle.h"

#include "plugin/devices/counters.h"
#include "plugin/devices/gpu_nvidia.h"
#include "plugin/usage/apportion.h"

#include <math.h>
#include <string.h>

#define FORGET_AFTER_S (UINT64_C(7) * 24 * 3600)

static const struct consequence {
    enum state backend, device;
    bool has_library; /* it shows that this host is meant to have such devices */
} consequences[TROUBLE_COUNT] = {
    [TROUBLE_NONE] = {STATE_OK, STATE_UNKNOWN, false},
    [TROUBLE_ABSENT] = {STATE_LOST, STATE_LOST, false},
    [TROUBLE_BROKEN] = {STATE_CRITICAL, STATE_LOST, true},
    /* A crash of ours says nothing about the devices. */
    [TROUBLE_CRASHED] = {STATE_UNRESPONSIVE, STATE_UNKNOWN, true},
    [TROUBLE_HUNG] = {STATE_UNRESPONSIVE, STATE_UNRESPONSIVE, true},
    [TROUBLE_NO_PROBE] = {STATE_UNRESPONSIVE, STATE_UNKNOWN, false},
    [TROUBLE_PAUSED] = {STATE_PAUSED, STATE_PAUSED, false},
};

/* The state of one read while it is worked through. */
struct pass {
    struct reader *reader;
    const struct backend_status *status;
    const struct answer *answer; /* NULL if there is none this time */
    struct alerts *alerts;
    uint64_t now_ns, unix_ns, interval_ns;
    struct read_context round;
    unsigned answering, unresponsive, lost;
    bool explained[MAX_DEVICES]; /* positions that a known device accounts for */
};

struct verdict {
    enum state state;
    const char *reason;
};

static void list_ignored(struct reader *reader) {
    char *end = reader->options.ignored;
    *end = '\0';
    for (size_t i = 0; i < reader->registry->count; i++) {
        const struct device *device = reader->registry->devices[i];
        size_t room = sizeof reader->options.ignored - (size_t)(end - reader->options.ignored);
        if (!device->selected && room > KEY_SIZE + 2 && text_format(end, room, " !%s", device->key))
            end += strlen(end);
    }
}

/* Counters follow the choice that is made for their devices. */
static void follow_owners(const struct reader *reader) {
    for (size_t i = 0; reader->owners && i < reader->registry->count; i++) {
        struct device *device = reader->registry->devices[i];
        const struct device *owner = registry_find(reader->owners, device->key);
        device->selected = !owner || owner->selected;
        text_copy(device->name, NAME_SIZE, owner ? owner->name : device->key);
    }
}

void reader_init(struct reader *reader, const struct config *config,
                 struct registry registries[VENDOR_COUNT], enum vendor_id vendor,
                 struct ledger *ledger) {
    bool is_main = vendor < MAIN_VENDORS;
    *reader = (struct reader){.config = config,
                              .registries = registries,
                              .registry = &registries[vendor],
                              .owners = is_main ? NULL : &registries[COUNTERS_OWNER],
                              .ledger = is_main && config_accounts(config) ? ledger : NULL,
                              .patient = true};
    registry_name(reader->registry, config);
    follow_owners(reader);
    list_ignored(reader);
}

static const struct sample *sample_at(const struct answer *answer, uint32_t position) {
    for (size_t i = 0; i < answer->count; i++)
        if (answer->samples[i].position == position)
            return &answer->samples[i];
    return NULL;
}

static struct verdict judge(struct pass *pass, const struct device *device) {
    const struct backend_status *status = pass->status;
    uint32_t position = device->position;
    if (device->sample)
        return (struct verdict){device->sample->state, device->sample->reason};
    const struct sample *there = pass->answer ? sample_at(pass->answer, position) : NULL;
    bool listed = position < status->positions && !device->lost_since_s;
    bool excluded = position < status->positions && !there && status->excluded[position];
    pass->explained[position] |= excluded;
    if (listed && excluded) {
        return (struct verdict){
            STATE_UNRESPONSIVE,
            status->excluded[position] == EXCLUDED_HUNG
                ? "the driver hangs on it. Look in the kernel log; it may need a reset"
                : "the driver keeps crashing on it. Run accel-probe to see how"};
    }
    if (device->lost_since_s && status->trouble != TROUBLE_PAUSED && !pass->answer)
        return (struct verdict){STATE_LOST, ""};
    if (!pass->answer)
        return (struct verdict){consequences[status->trouble].device, status->why};
    /* Skipped when the answer was asked for and cleared since, or its record was damaged. */
    if (listed && !there && position < pass->answer->positions)
        return (struct verdict){STATE_UNKNOWN, ""};
    if (there && !*there->key) {
        pass->explained[position] = true;
        return (struct verdict){STATE_LOST, there->reason};
    }
    return (struct verdict){STATE_LOST, "the driver no longer lists it. Look in the kernel log; if "
                                        "it was removed, it is forgotten after 7 days"};
}

static void send_device(struct pass *pass, struct device *device, struct verdict verdict) {
    const struct sample *sample = device->sample;
    struct alert_state *alerts_sent = &device->alerts_sent;
    device->gain =
        values_send(&device->history, verdict.state, sample, &device->source, &pass->round);
    parts_send(&device->parts, verdict.state, device->turn == TURN_ANSWERED ? sample : NULL,
               &device->source, &pass->round);
    gpu_nvidia_send(pass->reader->config, pass->reader->registry, device);
    alerts_sent->untold_errors += device->gain.uncorrected;
    alerts_sent->untold_xids += device->gain.xids;
    if (sample && device->gain.xids)
        memcpy(alerts_sent->xids, sample->xids, sizeof alerts_sent->xids);
    alert_errors(pass->alerts, alerts_sent, device->name);
    alert_of_state(pass->alerts, alerts_sent, PLUGIN_DEVICE, device->name, verdict.state,
                   verdict.reason);
}

static void send_counters(struct pass *pass, struct device *device, struct verdict verdict) {
    char who[NAME_SIZE + 16];
    text_format(who, sizeof who, "counters of %s", device->name);
    if (device->turn == TURN_ANSWERED)
        pass->round.rejected += counters_send(pass->reader->owners, device->sample, device->source);
    if (pass->answer)
        complain(&device->complaint, LOG_ERR, who,
                 verdict.state >= STATE_WARNING ? verdict.reason : "", "being read again");
}

/* RRD rounds a time to the second, and refuses a second value for that one. So a value that is on
 * time after a late one is dated forward, by less than a second. */
static uint64_t stamp_after(uint64_t last_ns, uint64_t unix_ns, uint64_t interval_ns) {
    uint64_t next_ns = (last_ns + SECOND_NS / 2) / SECOND_NS * SECOND_NS + SECOND_NS / 2;
    return interval_ns >= SECOND_NS && next_ns - unix_ns < SECOND_NS ? next_ns : unix_ns;
}

static void tend_device(struct pass *pass, struct device *device) {
    struct verdict verdict = judge(pass, device);
    bool answers = device->sample && verdict.state != STATE_LOST;
    device->turn = TURN_NONE;
    device->gain = (struct gain){0};
    if (answers && verdict.state != STATE_ASLEEP)
        text_copy(device->meter, KEY_SIZE, device->sample->meter);
    if (answers)
        device->lost_since_s = 0;
    else if (verdict.state == STATE_LOST && pass->answer && !device->lost_since_s)
        device->lost_since_s = pass->unix_ns / SECOND_NS;
    if (!device->selected)
        return;
    pass->answering += answers;
    pass->lost += verdict.state == STATE_LOST;
    pass->unresponsive += verdict.state == STATE_UNRESPONSIVE;
    /* An answer that is only late will come with its own time. */
    if (verdict.state == STATE_UNKNOWN && !pass->status->trouble)
        return;

    uint64_t time_ns = answers ? device->sample->time_ns : pass->now_ns;
    if (device->sent_ns && time_ns < device->sent_ns + least_step_ns(pass->interval_ns))
        return; /* totals catch up */
    device->sent_ns = time_ns;
    device->turn = answers ? TURN_ANSWERED : TURN_SILENT;
    uint64_t stamp_ns = stamp_after(device->source.time_ns,
                                    pass->unix_ns - (pass->now_ns - time_ns), pass->interval_ns);
    device->source = (struct source){PLUGIN_DEVICE, device->name, stamp_ns, pass->interval_ns};
    (pass->reader->owners ? send_counters : send_device)(pass, device, verdict);
}

/* Devices that the driver lists but that have never got as far as a name. */
static void tend_strangers(struct pass *pass) {
    const struct registry *registry = pass->reader->registry;
    char problem[WHY_SIZE] = "";
    for (uint32_t position = pass->answer->positions; position--;) {
        const struct sample *sample = sample_at(pass->answer, position);
        if (pass->explained[position] ||
            (sample ? *sample->key : !pass->status->excluded[position]))
            continue;
        *(sample ? &pass->lost : &pass->unresponsive) += 1;
        text_format(problem, sizeof problem, "device %u cannot be identified: %s", position,
                    sample ? sample->reason
                           : "the driver hangs or crashes on it. Look in the kernel log");
    }
    for (size_t i = 0; registry->count == COUNT_OF(registry->devices) && i < pass->answer->count;
         i++)
        if (*pass->answer->samples[i].key && !registry_find(registry, pass->answer->samples[i].key))
            text_format(problem, sizeof problem,
                        "%zu devices are remembered, which is the limit, so new ones are not read. "
                        "Lost ones make room after 7 days, or if taken out of StateFile",
                        registry->count);
    complain(&pass->reader->strangers, LOG_ERR, vendors[registry->vendor].name, problem,
             "every device is identified again");
}

static void forget_the_long_lost(struct pass *pass) {
    struct registry *registry = pass->reader->registry;
    size_t before = registry->count;
    for (size_t i = registry->count; i--;) {
        struct device *device = registry->devices[i];
        if (pass->status->trouble == TROUBLE_ABSENT && !device->lost_since_s)
            device->lost_since_s = pass->unix_ns / SECOND_NS;
        if (device->lost_since_s && !device->sample &&
            pass->unix_ns / SECOND_NS >= device->lost_since_s + FORGET_AFTER_S) {
            output_log(LOG_NOTICE, "%s has been lost for 7 days and is forgotten", device->name);
            registry_remove(registry, i);
        }
    }
    if (registry->count < before)
        registry_name(registry, pass->reader->config);
}

static void send_backend(const struct pass *pass, uint64_t took_ns) {
    const struct registry *registry = pass->reader->registry;
    const char *name = vendors[registry->vendor].name;
    enum state state = consequences[pass->status->trouble].backend;
    if (state == STATE_OK && !pass->answering && pass->unresponsive + pass->lost)
        state = pass->unresponsive ? STATE_UNRESPONSIVE : STATE_LOST;
    bool settled = pass->answer || pass->status->trouble;
    const double values[BACKEND_SERIES_COUNT] = {
        [BACKEND_STATE] = state,
        [BACKEND_ANSWERING] = pass->answering,
        [BACKEND_MISSING] = pass->lost + pass->unresponsive,
        [BACKEND_RESTARTS] = (double)registry->restarts,
        [BACKEND_REJECTED] = (double)registry->rejected,
        [BACKEND_READ_TIME] = pass->answer ? to_seconds(took_ns) : (double)NAN,
    };
    pass->reader->sent_ns = stamp_after(pass->reader->sent_ns, pass->unix_ns, pass->interval_ns);
    struct source source = {PLUGIN_BACKEND, name, pass->reader->sent_ns, pass->interval_ns};
    for (enum backend_series_id id = 0; id < BACKEND_SERIES_COUNT; id++) {
        const struct series *series = &backend_series[id];
        if (series->kind == KIND_TOTAL)
            output_derive(&source, series->type, series->instance, (uint64_t)values[id]);
        else if (settled)
            output_gauge(&source, series->type, series->instance, values[id]);
    }
    if (settled)
        alert_of_state(pass->alerts, &pass->reader->alerts_sent, PLUGIN_BACKEND, name, state,
                       pass->status->why);
}

/* The ledger's read falls due together with a backend's, on another thread. Whichever comes first
 * dispatches it, or its intervals would get now two answers and now none. */
static void let_ledger_go_first(const struct pass *pass) {
    struct ledger *ledger = pass->reader->ledger;
    if (ledger && pass->unix_ns + least_step_ns(pass->interval_ns) / 2 >=
                      ledger->sent_ns + ledger->interval_ns)
        usage_send(pass->reader->registries, ledger, pass->unix_ns);
}

void read_cycle(struct reader *reader, struct outcome *outcome, uint64_t unix_ns,
                struct alerts *alerts) {
    struct registry *registry = reader->registry;
    const struct backend_config *backend = &reader->config->backends[registry->vendor];
    const struct backend_status *status = &outcome->status;
    struct answer *answer =
        outcome->delivered && status->trouble != TROUBLE_PAUSED ? &outcome->delivery.answer : NULL;
    struct pass pass = {.reader = reader,
                        .status = status,
                        .answer = answer,
                        .alerts = alerts,
                        .now_ns = alerts->now_ns,
                        .unix_ns = unix_ns,
                        .interval_ns = backend->interval_ns,
                        .round.groups = config_groups(reader->config),
                        .round.longest_step_ns = 2 * backend->interval_ns + backend->timeout_ns};

    let_ledger_go_first(&pass);
    registry_match(registry, reader->config, answer);
    forget_the_long_lost(&pass);
    follow_owners(reader);
    for (size_t i = 0; i < registry->count; i++) {
        tend_device(&pass, registry->devices[i]);
        for (enum series_id id = 0; id < SERIES_COUNT; id++)
            pass.round.denied[id] |= registry->devices[i]->history.denied[id];
    }
    if (reader->ledger)
        usage_round(registry, reader->ledger, &pass.round.rejected);
    if (answer) {
        backend_log_answer(&reader->log, registry->vendor, status, answer, pass.round.denied);
        backend_log_pace(&reader->log, registry->vendor,
                         outcome->delivery.took_ns > backend->interval_ns);
        tend_strangers(&pass);
        list_ignored(reader);
        reader->options.devices_missing = pass.lost > 0;
    }
    registry->rejected += pass.round.rejected + (answer ? answer->rejected : 0);
    registry->restarts += status->restarts - reader->restarts_seen;
    reader->restarts_seen = status->restarts;

    if (answer || consequences[status->trouble].has_library)
        registry->known = true;
    else if (status->trouble == TROUBLE_ABSENT)
        registry->known = registry->count > 0;
    reader->patient = registry->known || status->trouble != TROUBLE_ABSENT;
    backend_log_status(&reader->log, registry->vendor, status, registry->known || reader->owners);
    if (registry->known)
        send_backend(&pass, outcome->delivery.took_ns);
}
