#include "plugin/read_cycle.h"

#include "plugin/devices/counters.h"
#include "plugin/health.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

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

static void list_ignored(struct reader *reader) {
    char *end = reader->options.ignored;
    *end = '\0';
    for (size_t i = 0; i < reader->registry->count; i++) {
        const struct device_id *id = &reader->registry->devices[i]->id;
        size_t room = sizeof reader->options.ignored - (size_t)(end - reader->options.ignored);
        if (!id->selected && room > KEY_SIZE + 2 && text_format(end, room, " !%s", id->key))
            end += strlen(end);
    }
}

void reader_init(struct reader *reader, const struct config *config, struct saved_state *saved,
                 enum vendor_id vendor) {
    *reader = (struct reader){.config = config,
                              .saved = saved,
                              .registry = &saved->registries[vendor],

                              .kernel_log_error = KERNEL_LOG_UNTRIED,
                              .patient = true};
    registry_name(reader->registry, config);
    if (vendor_is_add_on(vendor)) {
        reader->owners = &saved->registries[vendors[vendor].owner];
        registry_follow(reader->registry, reader->owners);
    }
    list_ignored(reader);
}

/* The ledger's read falls due together with a backend's, on another thread. Whichever comes first
 * dispatches it, or its intervals would get now two answers and now none. */
static void send_ledger_if_due(const struct cycle *cycle) {
    struct saved_state *saved = cycle->reader->saved;
    uint64_t due_ns = saved->usage.ledger.sent_ns + saved->usage.ledger.interval_ns;
    if (!cycle->reader->owners && cycle->unix_ns + least_step_ns(cycle->interval_ns) / 2 >= due_ns)
        usage_send(&saved->usage, saved->registries, cycle->unix_ns);
}

/* The backend that is the last to settle says so, since only then are all names known. */
static void warn_of_unused_selectors(const struct reader *reader) {
    char names[WHY_SIZE] = "";
    for (enum vendor_id id = 0; id < VENDOR_COUNT; id++) {
        const struct registry *registry = &reader->saved->registries[id];
        if (reader->config->backends[id].enabled && !registry->settled)
            return;
        for (size_t i = 0; !vendor_is_add_on(id) && i < registry->count; i++)
            text_list_add(names, sizeof names, registry->devices[i]->id.name);
    }
    for (const struct selector *it = reader->config->selectors; *names && it; it = it->next) {
        bool used = false;
        for (enum vendor_id id = 0; id < VENDOR_COUNT; id++)
            for (size_t i = 0; i < reader->saved->registries[id].count; i++)
                used |= selector_matches(it, reader->saved->registries[id].devices[i]->id.name);
        if (!used)
            output_log(LOG_WARNING, "Device \"%s\" matches nothing; the devices here are %s",
                       it->text, names);
    }
}

static void match_devices(struct cycle *cycle) {
    registry_match(cycle->registry, cycle->reader->config, cycle->answer,
                   cycle->unix_ns / SECOND_NS, cycle->reads);
    if (cycle->reader->owners)
        registry_follow(cycle->registry, cycle->reader->owners);
    enum trouble trouble = cycle->status->trouble;
    if (!cycle->registry->settled && (cycle->answer || (trouble && trouble != TROUBLE_PAUSED))) {
        cycle->registry->settled = true;
        warn_of_unused_selectors(cycle->reader);
    }
}

static const struct sample *sample_at(const struct answer *answer, uint32_t position) {
    for (size_t i = 0; answer && i < answer->count; i++)
        if (answer->samples[i].position == position)
            return &answer->samples[i];
    return NULL;
}

/* The state of a device that has no sample. */
static enum state judge_missing(struct cycle *cycle, const struct device_id *id,
                                const char **reason) {
    const struct backend_status *status = cycle->status;
    const struct sample *there = sample_at(cycle->answer, id->position);
    bool listed = id->position < status->positions && !id->lost_since_s;
    bool excluded = id->position < status->positions && !there && status->excluded[id->position];
    cycle->explained[id->position] |= excluded || (there && !*there->key);
    if (listed && excluded) {
        *reason = status->excluded[id->position] == EXCLUDED_HUNG
                      ? "the driver hangs on it. " MAY_BE_BUSY
                      : "the driver keeps crashing on it. Run accel-probe to see how";
        return STATE_UNRESPONSIVE;
    }
    if (id->lost_since_s && status->trouble != TROUBLE_PAUSED && !cycle->answer)
        return STATE_LOST;
    if (!cycle->answer) {
        *reason = status->why;
        return consequences[status->trouble].device;
    }
    /* It was excluded when the answer was asked for, or its record was damaged. */
    if (listed && !there && id->position < cycle->answer->positions)
        return STATE_UNKNOWN;
    *reason = "the driver no longer lists it. Look in the kernel log; if it was removed, it is "
              "forgotten after 7 days";
    if (there && !*there->key)
        *reason = there->reason;
    return STATE_LOST;
}

static void judge_state(struct cycle *cycle, struct device_read *read) {
    struct device *device = read->device;
    if (cycle->status->trouble == TROUBLE_ABSENT)
        registry_mark_lost(device, cycle->unix_ns / SECOND_NS);
    const char *reason = read->sample ? read->sample->reason : "";
    read->state = read->sample ? read->sample->state : judge_missing(cycle, &device->id, &reason);
    text_copy(read->reason, sizeof read->reason, reason);
    read->late = read->state == STATE_UNKNOWN && !cycle->status->trouble;
    if (read->state == STATE_LOST && cycle->answer)
        registry_mark_lost(device, cycle->unix_ns / SECOND_NS);
    if (!device->id.selected)
        return;
    /* One whose answer is only late has not stopped answering. */
    bool late = cycle->answer && read->state == STATE_UNKNOWN;
    cycle->answering += late || (read->sample && read->state != STATE_LOST);
    cycle->lost += read->state == STATE_LOST;
    cycle->unresponsive += read->state == STATE_UNRESPONSIVE;
}

/* Decides whether this read sends anything for the device, and under which time. */
static void date_read(const struct cycle *cycle, struct device_read *read) {
    struct device *device = read->device;
    bool answers = read->sample && read->state != STATE_LOST;
    uint64_t time_ns = answers ? read->sample->time_ns : cycle->now_ns;
    read->source = (struct source){PLUGIN_DEVICE, device->id.name, 0, cycle->interval_ns};
    read->sent = device->id.selected && !read->late &&
                 values_date(&device->history, time_ns, cycle->unix_ns - (cycle->now_ns - time_ns),
                             &read->source);
    read->answered = read->sent && answers;
}

static void report_uncorrected(struct cycle *cycle, const struct device_read *read) {
    struct event event = {
        .type = EVENT_ECC, .severity = SEVERITY_FAILURE, .time_ns = cycle->now_ns};
    text_format(event.text, REASON_SIZE, "%" PRIu64 " new uncorrected ECC error%s",
                read->gain.uncorrected, read->gain.uncorrected == 1 ? "" : "s");
    health_report(cycle, read->device, &event);
}

static void send_device(struct cycle *cycle, struct device_read *read) {
    struct device *device = read->device;
    read->gain =
        values_send(&device->history, read->state, read->sample, &read->source, &cycle->context);
    parts_send(&device->parts, read->state, read->answered ? read->sample : NULL, &read->source,
               &cycle->context);
    events_note_reset(&device->events, values_restarted_ns(&device->history));
    gpu_nvidia_send(cycle->reader->config, cycle->registry, read);
    if (cycle->context.groups & GROUP_BIT(GROUP_LINKS))
        links_send(&device->links, read->answered ? &read->sample->links : NULL, &read->source);
    if (read->gain.uncorrected)
        report_uncorrected(cycle, read);
    alert_of_held(&device->alerts, device->id.name, cycle->now_ns);
    alert_of_state(&device->alerts, PLUGIN_DEVICE, device->id.name, read->state, read->reason,
                   cycle->now_ns);
}

static void send_counters(struct cycle *cycle, const struct device_read *read) {
    char who[NAME_SIZE + 16];
    text_format(who, sizeof who, "counters of %s", read->device->id.name);
    if (read->answered)
        cycle->context.rejected += counters_send(cycle->reader->owners, read->sample, read->source);
    if (cycle->answer)
        complain(&read->device->alerts.counters, LOG_ERR, who,
                 read->state >= STATE_WARNING ? read->reason : "", "being read again");
}

static void send_devices(struct cycle *cycle) {
    for (size_t i = 0; i < cycle->registry->count; i++) {
        struct device_read *read = &cycle->reads[i];
        date_read(cycle, read);
        if (read->sent && cycle->reader->owners)
            send_counters(cycle, read);
        else if (read->sent)
            send_device(cycle, read);
        for (enum series_id id = 0; id < SERIES_COUNT; id++)
            cycle->context.denied[id] |= read->device->history.denied[id];
    }
}

/* Counts and logs the devices that the driver lists, but that never got as far as a name. */
static void count_unidentified(struct cycle *cycle) {
    const struct registry *registry = cycle->registry;
    const struct answer *answer = cycle->answer;
    char problem[WHY_SIZE] = "";
    for (uint32_t position = answer->positions; position--;) {
        const struct sample *sample = sample_at(answer, position);
        bool keyless = sample && !*sample->key,
             excluded = !sample && cycle->status->excluded[position];
        if (cycle->explained[position] || !(keyless || excluded))
            continue;
        cycle->lost += keyless;
        cycle->unresponsive += excluded;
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
    complain(&cycle->reader->unidentified, LOG_ERR, vendors[registry->vendor].name, problem,
             "every device is identified again");
}

static void review_answer(struct cycle *cycle) {
    struct reader *reader = cycle->reader;
    enum vendor_id vendor = cycle->registry->vendor;
    backend_log_answer(&reader->log, vendor, cycle->status, cycle->answer, cycle->context.denied);
    if (reader->kernel_log_error != KERNEL_LOG_UNTRIED)
        backend_log_kernel(&reader->log, vendor, reader->kernel_log_error);
    backend_log_pace(&reader->log, vendor, cycle->took_ns > cycle->interval_ns);
    count_unidentified(cycle);
    list_ignored(reader);
    reader->options.devices_missing = cycle->lost > 0;
    cycle->context.rejected += cycle->answer->rejected;
}

static void review_backend(const struct cycle *cycle) {
    struct reader *reader = cycle->reader;
    struct registry *registry = cycle->registry;
    const struct backend_status *status = cycle->status;
    registry->rejected += cycle->context.rejected;
    registry->restarts += status->restarts - reader->restarts_seen;
    reader->restarts_seen = status->restarts;
    if (cycle->answer || consequences[status->trouble].has_library)
        registry->known = true;
    else if (status->trouble == TROUBLE_ABSENT)
        registry->known = registry->count > 0;
    reader->patient = registry->known || status->trouble != TROUBLE_ABSENT;
    backend_log_status(&reader->log, registry->vendor, status, registry->known || reader->owners);
}

static void send_backend(const struct cycle *cycle) {
    struct reader *reader = cycle->reader;
    const char *name = vendors[cycle->registry->vendor].name;
    enum state state = consequences[cycle->status->trouble].backend;
    if (state == STATE_OK && !cycle->answering && cycle->unresponsive + cycle->lost)
        state = cycle->unresponsive ? STATE_UNRESPONSIVE : STATE_LOST;
    bool settled = cycle->answer || cycle->status->trouble;
    const double values[BACKEND_SERIES_COUNT] = {
        [BACKEND_STATE] = state,
        [BACKEND_ANSWERING] = cycle->answering,
        [BACKEND_MISSING] = cycle->lost + cycle->unresponsive,
        [BACKEND_RESTARTS] = (double)cycle->registry->restarts,
        [BACKEND_REJECTED] = (double)cycle->registry->rejected,
        [BACKEND_READ_TIME] = cycle->answer ? to_seconds(cycle->took_ns) : (double)NAN,
    };
    reader->stamp_ns = stamp_after(reader->stamp_ns, cycle->unix_ns, cycle->interval_ns);
    struct source source = {PLUGIN_BACKEND, name, reader->stamp_ns, cycle->interval_ns};
    for (enum backend_series_id id = 0; id < BACKEND_SERIES_COUNT; id++) {
        const struct series *series = &backend_series[id];
        if (series->kind == KIND_TOTAL)
            output_derive(&source, series->type, series->instance, (uint64_t)values[id]);
        else if (settled)
            output_gauge(&source, series->type, series->instance, values[id]);
    }
    if (settled)
        alert_of_state(&reader->alerts, PLUGIN_BACKEND, name, state, cycle->status->why,
                       cycle->now_ns);
}

void read_cycle(struct reader *reader, struct outcome *outcome, uint64_t now, uint64_t unix_ns) {
    const struct backend_config *backend = &reader->config->backends[reader->registry->vendor];
    size_t room = reader->registry->count + outcome->delivery.answer.count + 1;
    struct device_read *reads = malloc(room * sizeof *reads);
    if (!reads)
        return;
    struct cycle cycle = {.reader = reader,
                          .registry = reader->registry,
                          .status = &outcome->status,
                          .took_ns = outcome->delivery.took_ns,
                          .now_ns = now,
                          .unix_ns = unix_ns,
                          .interval_ns = backend->interval_ns,
                          .reads = reads,
                          .context.allocating = reader->saved->usage.ledger.allocating,
                          .context.groups = config_groups(reader->config),
                          .context.longest_step_ns =
                              2 * backend->interval_ns + backend->timeout_ns};
    if (outcome->delivered && outcome->status.trouble != TROUBLE_PAUSED)
        cycle.answer = &outcome->delivery.answer;

    reader->options.refresh = false;
    events_move(&cycle.registry->pending, &outcome->events);

    /* Each step needs those above it. */
    send_ledger_if_due(&cycle);
    match_devices(&cycle);
    for (size_t i = 0; i < cycle.registry->count; i++)
        judge_state(&cycle, &reads[i]);
    health_take_events(&cycle);
    health_judge(&cycle);
    send_devices(&cycle);
    if (!reader->owners)
        usage_charge(&reader->saved->usage, cycle.registry, reads, &cycle.context.rejected);
    if (cycle.answer)
        review_answer(&cycle);
    review_backend(&cycle);
    if (cycle.registry->known)
        send_backend(&cycle);
    free(reads);
}
