#include "plugin/health/pending.h"

#include "plugin/health/errors.h"
#include "plugin/health/xid.h"

/* An event waits so long for a device with its address to be identified. */
#define PENDING_NS (300 * SECOND_NS)

/* What the kernel says of bad pages holds through a reset. */
static void note_wear(struct device_health *health, const struct event *event) {
    if (is_kernel_error(event, ERROR_PAGES_AT_LIMIT) ||
        (is_kernel_error(event, ERROR_PAGES_NEAR_LIMIT) && !health->wear))
        health->wear = event->code;
}

void pending_admit(struct judgement *judgement, size_t at, const struct event *event) {
    struct device_read *read = &judgement->backend->reads[at];
    struct device_health *health = &judgement->health->devices[at];
    if (!read->device->id.selected || read->device->id.given_away)
        return;
    /* Only one of its sources may know that it needs a reset, so this goes for a repeat too. */
    if (event->needs_reset && !moment_precedes(moment_of(event), judgement->health->loaded))
        resets_await(&health->resets, event);
    if (!events_admit(&health->events, event, judgement->backend->interval_ns))
        return;
    note_wear(health, event);
    values_count_event(&read->device->history, event);
    events_add(&read->events, event);
    judgement->refresh = true;
}

static void give_to_device(struct judgement *judgement, size_t at, const struct event *event) {
    struct device_health *health = &judgement->health->devices[at];
    if (event->is_restart)
        resets_end(&health->resets, moment_of(event));
    else if (!(health->in_hive && is_kernel_error(event, ERROR_FATAL_RAS)))
        pending_admit(judgement, at, event);
}

/* The kernel names a port, or any function of the card. */
static void give_to_those_on_the_bus(struct judgement *judgement, const struct event *event) {
    const struct registry *registry = judgement->backend->registry;
    for (size_t i = 0; i < registry->count; i++) {
        struct device *device = registry->devices[i];
        slot_locate(&device->place, judgement->config->sysroot, device->id.key);
        if (address_is_same_card(device->id.key, event->key) ||
            slot_is_below(&device->place, event->key))
            give_to_device(judgement, i, event);
    }
}

static void note_driver_loaded(struct judgement *judgement, const struct event *event) {
    judgement->health->loaded = moment_of(event);
    for (size_t i = 0; i < judgement->health->count; i++)
        give_to_device(judgement, i, event);
}

static void give_to_address(struct judgement *judgement, const struct event *event) {
    const struct backend_read *backend = judgement->backend;
    struct backend_health *health = judgement->health;
    struct address_fault fault = {"", event->type, event->code, moment_of(event)};
    text_copy(fault.address, KEY_SIZE, event->key);
    bool is_of_start = address_fault_is_of_start(&fault);
    if (slot_is_given_away(judgement->config->sysroot, event->key))
        return;
    bool stands =
        is_of_start || (event->needs_reset && !moment_precedes(fault.moment, health->loaded));
    bool is_news = stands && addresses_add(&health->addresses, &fault);
    struct event told = *event;
    if (event->type == EVENT_SXID)
        is_news = events_admit(&health->events, event, backend->interval_ns);
    else
        text_format(told.text, REASON_SIZE, "the card at %s: %s", event->key, event->text);
    if (is_news)
        events_add(&judgement->events, &told);
    else if (event->type != EVENT_SXID && !is_of_start &&
             events_admit(&health->events, event, backend->interval_ns))
        output_log(event->backlog ? LOG_INFO : LOG_WARNING,
                   "%s, which is no device that %s has identified, had %s %u %s", event->key,
                   vendors[backend->registry->vendor].name, event_type_names[event->type],
                   event->code, event->text);
}

/* Whether waiting any longer would not bring a device with the event's address. */
static bool is_unlisted(const struct backend_read *backend, const struct event *event) {
    enum trouble trouble = backend->status->trouble;
    if (backend->answer && backend->answer->count == backend->answer->positions)
        return true;
    if (trouble == TROUBLE_ABSENT || trouble == TROUBLE_BROKEN)
        return true;
    if (trouble == TROUBLE_PAUSED)
        return !event->backlog && backend->registry->count;
    return backend->registry->settled && backend->now_ns > event->time_ns + PENDING_NS;
}

/* A card that would not start is well if its driver lists it afterwards. False while that is open.
 */
static bool place_failed_start(struct judgement *judgement, size_t at, const struct event *event) {
    const struct backend_read *backend = judgement->backend;
    if (at < backend->registry->count) {
        const struct device_read *read = &backend->reads[at];
        if (!read->device->id.selected)
            return true;
        if (read->sample && read->state != STATE_LOST)
            return read->sample->time_ns >= event->time_ns;
    }
    if (!is_unlisted(backend, event))
        return false;
    give_to_address(judgement, event);
    return true;
}

/* False if it has to wait. */
static bool place(struct judgement *judgement, const struct event *event) {
    const struct backend_read *backend = judgement->backend;
    const struct registry *registry = backend->registry;
    /* After a reboot the addresses may be other cards', until the driver has said. And only the
     * driver can say whether a card is in a hive. */
    if (!registry->settled && (!judgement->same_boot || is_kernel_error(event, ERROR_FATAL_RAS)))
        return false;
    size_t at = registry_find_address(registry, event->key);
    if (is_kernel_error(event, ERROR_NO_START))
        return place_failed_start(judgement, at, event);
    if (event->is_restart && !*event->key)
        note_driver_loaded(judgement, event);
    else if (event->of_bus)
        give_to_those_on_the_bus(judgement, event);
    else if (at < registry->count)
        give_to_device(judgement, at, event);
    else if (event->type != EVENT_SXID && !is_unlisted(backend, event))
        return false;
    else if (!event->is_restart)
        give_to_address(judgement, event);
    if (event->is_restart)
        addresses_restart(&judgement->health->addresses, event->key, moment_of(event));
    return true;
}

/* The fault of a card that its driver lists at last is the device's from then on. */
static void review_addresses(struct judgement *judgement) {
    const struct backend_read *backend = judgement->backend;
    struct address_faults *faults = &judgement->health->addresses;
    for (size_t i = faults->count; i--;) {
        const struct address_fault *fault = &faults->at[i];
        size_t at = registry_find_address(backend->registry, fault->address);
        const struct device_read *read = &backend->reads[at];
        bool listed = at < backend->registry->count && read->sample && read->state != STATE_LOST &&
                      read->sample->time_ns >= fault->moment.time_ns;
        if (listed && !address_fault_is_of_start(fault))
            resets_await(&judgement->health->devices[at].resets,
                         &(struct event){.type = fault->type,
                                         .code = fault->code,
                                         .unseen = true,
                                         .time_ns = fault->moment.time_ns,
                                         .kernel_us = fault->moment.record != 0,
                                         .sequence = fault->moment.record - 1});
        if (listed || slot_is_given_away(judgement->config->sysroot, fault->address))
            addresses_remove(faults, i);
    }
}

void pending_take(struct judgement *judgement) {
    struct events *pending = &judgement->backend->registry->pending;
    size_t kept = 0;
    review_addresses(judgement);
    for (size_t i = 0; i < pending->count; i++) {
        struct event *event = &pending->at[i];
        event->unseen |= judgement->interrupted && event->kernel_us;
        if (event->type == EVENT_XID)
            xid_grade(event);
        if (!place(judgement, event))
            pending->at[kept++] = *event;
    }
    pending->count = kept;
    if (!kept)
        events_free(pending);
}
