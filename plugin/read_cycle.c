#include "plugin/read_cycle.h"

#include "plugin/blame.h"
#include "plugin/devices/counters.h"
#include "plugin/devices/gpu_nvidia.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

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
static void send_ledger_if_due(const struct reader *reader, const struct backend_read *backend) {
    struct saved_state *saved = reader->saved;
    uint64_t due_ns = saved->usage.ledger.sent_ns + saved->usage.ledger.interval_ns;
    if (!reader->owners && backend->unix_ns + least_step_ns(backend->interval_ns) / 2 >= due_ns)
        usage_send(&saved->usage, saved->registries, backend->unix_ns);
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

static void match_devices(const struct reader *reader, struct backend_read *backend) {
    struct registry *registry = reader->registry;
    registry_match(registry, reader->config, backend->answer, backend->reads);
    if (reader->owners)
        registry_follow(registry, reader->owners);
    enum trouble trouble = backend->status->trouble;
    if (!registry->settled && (backend->answer || (trouble && trouble != TROUBLE_PAUSED))) {
        registry->settled = true;
        warn_of_unused_selectors(reader);
    }
}

/* Decides whether this read sends anything for the device, and under which time. */
static void date_read(const struct backend_read *backend, struct device_read *read) {
    struct device *device = read->device;
    bool answers = read->sample && read->state != STATE_LOST;
    uint64_t time_ns = answers ? read->sample->time_ns : backend->now_ns;
    uint64_t unix_ns = backend->unix_ns - (backend->now_ns - time_ns);
    read->source = (struct source){PLUGIN_DEVICE, device->id.name, 0, backend->interval_ns};
    read->sent = device->id.selected && !read->late &&
                 values_date(&device->history, time_ns, unix_ns, &read->source);
    read->answered = read->sent && answers;
}

static void check_values(struct backend_read *backend, struct device_read *read) {
    struct device *device = read->device;
    const struct sample *sample = read->answered ? read->sample : NULL;
    if (read->sent) {
        read->gain =
            values_check(&device->history, sample, backend->interval_ns, &backend->context);
        parts_check(&device->parts, sample, backend->interval_ns, &backend->context);
    }
    for (enum series_id id = 0; id < SERIES_COUNT; id++)
        backend->context.denied[id] |= device->history.denied[id];
}

static void send_values(const struct reader *reader, const struct backend_read *backend,
                        const struct device_read *read) {
    struct device *device = read->device;
    const struct sample *sample = read->answered ? read->sample : NULL;
    values_send(&device->history, read->state, sample, &read->source, &backend->context);
    parts_send(&device->parts, read->state, sample, &read->source, &backend->context);
    gpu_nvidia_send(reader->config, reader->registry, read);
}

static void tell_events(const struct reader *reader, struct judgement *judgement,
                        const struct suspects *suspects) {
    for (size_t at = 0; at < reader->registry->count; at++) {
        const struct events *events = &judgement->backend->reads[at].events;
        for (size_t i = 0; i < events->count; i++) {
            struct event_owner owner = {"", ""};
            if (suspects)
                owner = blame_owner(&reader->saved->usage, judgement->backend, at, &events->at[i],
                                    suspects++);
            health_tell_event(judgement, at, &events->at[i], &owner);
        }
    }
}

static void read_devices(const struct reader *reader, struct judgement *judgement) {
    struct backend_read *backend = judgement->backend;
    struct usage *usage = &reader->saved->usage;
    size_t count = reader->registry->count;
    for (size_t i = 0; i < count; i++)
        check_values(backend, &backend->reads[i]);
    health_judge_values(judgement);
    for (size_t i = 0; i < count; i++)
        if (backend->reads[i].sent)
            send_values(reader, backend, &backend->reads[i]);
    struct suspects *suspects = blame_suspects(usage, backend);
    usage_charge(usage, reader->registry, backend->reads, &backend->context.rejected);
    tell_events(reader, judgement, suspects);
    free(suspects);
    for (size_t i = 0; i < count; i++) {
        struct event_owner owner = usage_owner(usage, reader->registry, i, 0);
        if (backend->reads[i].sent)
            health_tell_device(judgement, i, &owner);
    }
}

static void read_counters(const struct reader *reader, struct backend_read *backend) {
    for (size_t i = 0; i < reader->registry->count; i++)
        if (backend->reads[i].sent)
            counters_send(reader->owners, backend, &backend->reads[i]);
}

static void review_answer(struct reader *reader, struct backend_read *backend, uint64_t took_ns) {
    enum vendor_id vendor = reader->registry->vendor;
    backend_log_answer(&reader->log, vendor, backend->status, backend->answer,
                       backend->context.denied);
    if (reader->kernel_log_error != KERNEL_LOG_UNTRIED)
        backend_log_kernel(&reader->log, vendor, reader->kernel_log_error);
    backend_log_pace(&reader->log, vendor, took_ns > backend->interval_ns);
    list_ignored(reader);
    backend->context.rejected += backend->answer->rejected;
}

static void review_backend(struct reader *reader, const struct judgement *judgement) {
    const struct backend_read *backend = judgement->backend;
    struct registry *registry = reader->registry;
    const struct backend_status *status = backend->status;
    registry->rejected += backend->context.rejected;
    registry->restarts += status->restarts - reader->restarts_seen;
    reader->restarts_seen = status->restarts;
    /* A library shows that this host is meant to have such devices. */
    bool has_library = status->trouble == TROUBLE_BROKEN || status->trouble == TROUBLE_CRASHED ||
                       status->trouble == TROUBLE_CRASHED_ONCE || status->trouble == TROUBLE_HUNG ||
                       status->lists_none;
    bool has_fault = judgement->health->addresses.count;
    if (backend->answer || has_library || has_fault)
        registry->known = true;
    else if (status->trouble == TROUBLE_ABSENT)
        registry->known = registry->count > 0;
    reader->patient = registry->known || status->trouble != TROUBLE_ABSENT;
    /* The usual advice would mislead where it is known why the driver has no card. */
    bool is_explained = has_fault || (judgement->given_away && !judgement->lost);
    bool is_expected = status->trouble == TROUBLE_ABSENT ? registry->count : registry->known;
    if (status->trouble != TROUBLE_ABSENT || !is_explained)
        backend_log_status(&reader->log, registry->vendor, status, is_expected || reader->owners);
}

static void send_backend(struct reader *reader, const struct judgement *judgement, enum state state,
                         uint64_t took_ns) {
    const struct backend_read *backend = judgement->backend;
    const double values[BACKEND_SERIES_COUNT] = {
        [BACKEND_STATE] = state,
        [BACKEND_ANSWERING] = judgement->answering,
        [BACKEND_MISSING] = judgement->lost + judgement->unresponsive,
        [BACKEND_RESTARTS] = (double)reader->registry->restarts,
        [BACKEND_REJECTED] = (double)reader->registry->rejected,
        [BACKEND_READ_TIME] = backend->answer ? to_seconds(took_ns) : (double)NAN,
    };
    reader->stamp_ns = stamp_after(reader->stamp_ns, backend->unix_ns, backend->interval_ns);
    struct source source = {PLUGIN_BACKEND, vendors[reader->registry->vendor].name,
                            reader->stamp_ns, backend->interval_ns};
    for (enum backend_series_id id = 0; id < BACKEND_SERIES_COUNT; id++) {
        const struct series *series = &backend_series[id];
        if (series->kind == KIND_TOTAL)
            output_derive(&source, series->type, series->instance, (uint64_t)values[id]);
        else if (state != STATE_UNKNOWN)
            output_gauge(&source, series->type, series->instance, values[id]);
    }
}

/* Each step needs those above it. */
static void work_through(struct reader *reader, struct backend_read *backend, uint64_t took_ns) {
    struct saved_state *saved = reader->saved;
    struct judgement judgement = {.backend = backend,
                                  .health = &saved->health.backends[reader->registry->vendor],
                                  .journal = &saved->journal,
                                  .config = reader->config,
                                  .has_kernel_log = !reader->kernel_log_error,
                                  .same_boot = saved->same_boot};
    state_follow_clock(saved, backend->unix_ns / SECOND_NS);
    send_ledger_if_due(reader, backend);
    match_devices(reader, backend);
    if (!health_follow(&saved->health, reader->registry))
        return;
    health_judge_states(&judgement);
    for (size_t i = 0; i < reader->registry->count; i++)
        date_read(backend, &backend->reads[i]);
    if (reader->owners)
        read_counters(reader, backend);
    else
        read_devices(reader, &judgement);
    if (backend->answer) {
        review_answer(reader, backend, took_ns);
        reader->options.devices_missing =
            judgement.lost > 0 || addresses_lack_a_card(&judgement.health->addresses);
    }
    reader->options.refresh = judgement.refresh;
    review_backend(reader, &judgement);
    enum state state = health_tell_backend(&judgement);
    if (reader->registry->known)
        send_backend(reader, &judgement, state, took_ns);
    for (enum vendor_id id = 0; id < VENDOR_COUNT; id++)
        if (!vendor_is_add_on(id) && saved->registries[id].count)
            health_await_devices(&saved->health, &saved->registries[id],
                                 reader->config->backends[id].interval_ns, backend->unix_ns);
}

void read_cycle(struct reader *reader, struct outcome *outcome, uint64_t now, uint64_t unix_ns) {
    const struct backend_config *config = &reader->config->backends[reader->registry->vendor];
    size_t room = reader->registry->count + outcome->delivery.answer.count + 1;
    struct backend_read backend = {.registry = reader->registry,
                                   .status = &outcome->status,
                                   .now_ns = now,
                                   .unix_ns = unix_ns,
                                   .interval_ns = config->interval_ns,
                                   .reads = malloc(room * sizeof(struct device_read)),
                                   .context.allocating = reader->saved->usage.ledger.allocating,
                                   .context.groups = config_groups(reader->config),
                                   .context.longest_step_ns =
                                       2 * config->interval_ns + config->timeout_ns};
    if (!backend.reads)
        return;
    if (outcome->delivered && outcome->status.trouble != TROUBLE_PAUSED)
        backend.answer = &outcome->delivery.answer;
    events_move(&reader->registry->pending, &outcome->events);
    if (state_settle_origin(reader->saved, &backend)) {
        work_through(reader, &backend, outcome->delivery.took_ns);
        for (size_t i = 0; i < reader->registry->count; i++)
            events_free(&backend.reads[i].events);
    }
    free(backend.reads);
}
