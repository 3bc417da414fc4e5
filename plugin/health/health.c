#include "plugin/health/health.h"

#include "plugin/health/entries.h"
#include "plugin/health/verdict.h"

#include <stdlib.h>

bool health_follow(struct health *health, const struct registry *registry) {
    struct backend_health *backend = &health->backends[registry->vendor];
    size_t kept = 0;
    for (size_t i = 0; i < backend->count; i++) {
        struct device_health *device = &backend->devices[i];
        if (kept == registry->count || device->serial != registry->devices[kept]->id.serial)
            journal_free_page(health->journal, &device->page);
        else if (kept++ != i)
            backend->devices[kept - 1] = *device;
    }
    for (backend->count = kept; kept < registry->count; backend->count = ++kept) {
        struct device_health *grown = array_grow(backend->devices, kept, sizeof *grown);
        if (!grown)
            return false;
        backend->devices = grown;
        grown[kept] = (struct device_health){.serial = registry->devices[kept]->id.serial,
                                             .page.to_s = health->journal->floor_s};
    }
    return true;
}

void health_judge_states(struct judgement *judgement) {
    verdict_of_devices(judgement);
}

void health_judge_values(struct judgement *judgement) {
    struct backend_read *backend = judgement->backend;
    for (size_t i = 0; i < judgement->health->count; i++) {
        struct device_read *read = &backend->reads[i];
        struct device_health *device = &judgement->health->devices[i];
        if (!read->sent)
            continue;
        verdict_of_values(judgement, i);
        conditions_judge(&device->conditions, backend, read);
        entries_of_card(judgement->journal, device, read);
        entries_add_state_event(device, read, backend->now_ns);
    }
}

void health_tell_event(struct judgement *judgement, size_t at, const struct event *event,
                       const struct event_owner *owner) {
    struct device_health *device = &judgement->health->devices[at];
    const char *name = judgement->backend->reads[at].device->id.name;
    entries_of_event(judgement, device, name, event, owner);
    if (event->type != EVENT_STATE)
        alert_of_event(&device->alerts, PLUGIN_DEVICE, name, event, owner,
                       judgement->backend->now_ns);
}

void health_tell_device(struct judgement *judgement, size_t at, const struct event_owner *owner) {
    struct device_health *device = &judgement->health->devices[at];
    struct device_read *read = &judgement->backend->reads[at];
    const char *name = read->device->id.name;
    uint64_t now = judgement->backend->now_ns;
    alert_of_held(&device->alerts, PLUGIN_DEVICE, name, now);
    alert_of_state(&device->alerts, PLUGIN_DEVICE, name, read->state, read->reason, now);
    for (enum condition_id id = 0; id < CONDITION_COUNT; id++) {
        struct episode *episode = &device->conditions.episodes[id];
        /* A device that cannot be judged has not recovered. */
        if (conditions[id].type != NO_EPISODES && episode->judged)
            alert_of_condition(&device->alerts, name, id, episode->holds, episode->worst.code,
                               episode->worst.text, now);
        episode_note_owner(episode, owner);
    }
    entries_of_device(judgement->journal, device, read);
}

enum state health_tell_backend(struct judgement *judgement) {
    const struct backend_read *backend = judgement->backend;
    struct alert_state *alerts = &judgement->health->alerts;
    const char *name = vendors[backend->registry->vendor].name;
    struct diagnosis diagnosis = verdict_of_backend(judgement);
    for (size_t i = 0; i < judgement->events.count; i++)
        alert_of_event(alerts, PLUGIN_BACKEND, name, &judgement->events.at[i],
                       &(struct event_owner){"", ""}, backend->now_ns);
    alert_of_held(alerts, PLUGIN_BACKEND, name, backend->now_ns);
    if (backend->registry->known || alerts->state >= STATE_WARNING)
        alert_of_state(alerts, PLUGIN_BACKEND, name, diagnosis.state, diagnosis.reason,
                       backend->now_ns);
    entries_of_backend(judgement, &diagnosis);
    events_free(&judgement->events);
    return diagnosis.state;
}

void health_await_devices(struct health *health, const struct registry *registry,
                          uint64_t interval_ns, uint64_t unix_ns) {
    struct backend_health *backend = &health->backends[registry->vendor];
    health_follow(health, registry);
    for (size_t i = 0; i < backend->count; i++)
        if (registry->devices[i]->id.selected && !backend->devices[i].entered_ns)
            entries_of_awaited(health->journal, &backend->devices[i],
                               &(struct source){PLUGIN_DEVICE, registry->devices[i]->id.name,
                                                unix_ns, interval_ns});
}

void health_print_open(const struct health *health, bool for_now, struct buffer *out) {
    for (enum vendor_id id = 0; id < VENDOR_COUNT; id++) {
        const struct backend_health *backend = &health->backends[id];
        if (for_now)
            buffer_add(out, buffer_text(&backend->present));
        for (size_t i = 0; i < backend->count; i++)
            journal_print(health->journal, &backend->devices[i].page, for_now, out);
    }
}

void health_close_records(struct health *health) {
    for (enum vendor_id id = 0; id < VENDOR_COUNT; id++)
        for (size_t i = 0; i < health->backends[id].count; i++)
            journal_close(health->journal, &health->backends[id].devices[i].page);
}

void health_free(struct health *health) {
    for (enum vendor_id id = 0; id < VENDOR_COUNT; id++) {
        health_follow(health, &(struct registry){.vendor = id});
        free(health->backends[id].devices);
        buffer_free(&health->backends[id].present);
        health->backends[id] = (struct backend_health){0};
    }
}
