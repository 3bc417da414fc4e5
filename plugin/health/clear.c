#include "plugin/health/clear.h"

#include "plugin/health/entries.h"
#include "plugin/health/errors.h"

#include <string.h>

struct clearing {
    struct health *health;
    const char *name;
    uint64_t now_ns, unix_ns;
    struct buffer *out;
    unsigned found;
};

/* `device` is NULL for what is the backend's own. */
static void tell(struct clearing *clearing, const char *name, const struct device_health *device,
                 const char *what) {
    char line[WHY_SIZE];
    struct event event = {.type = EVENT_CLEAR, .severity = SEVERITY_OKAY};
    text_format(event.text, REASON_SIZE, "an operator cleared %s", what);
    entries_of_lone_event(clearing->health->journal, device ? KEY_device : KEY_backend, name,
                          device ? device->uuid : "", &event, clearing->unix_ns / SECOND_NS);
    text_format(line, sizeof line, "%s: %s", name, event.text);
    output_log(LOG_NOTICE, "%s", line);
    output_notify(LOG_NOTICE, device ? PLUGIN_DEVICE : PLUGIN_BACKEND, name, EVENT_CLEAR, 0, line);
    buffer_format(clearing->out, "%s: cleared %s\n", name, what);
}

static void name_fault(char what[REASON_SIZE], enum event_type type, uint32_t code) {
    text_format(what, REASON_SIZE, "its fault (%s %u)", event_type_word(type), code);
}

static void clear_addresses(struct clearing *clearing, enum vendor_id vendor, const char *address) {
    struct address_faults *faults = &clearing->health->backends[vendor].addresses;
    for (size_t i = faults->count; i--;) {
        const struct address_fault *fault = &faults->at[i];
        char what[REASON_SIZE];
        if (address && !address_is_same_card(fault->address, address))
            continue;
        text_format(what, sizeof what, "the fault at %s (%s %u)", fault->address,
                    event_type_word(fault->type), fault->code);
        tell(clearing, vendors[vendor].name, NULL, what);
        addresses_remove(faults, i);
        clearing->found++;
    }
}

/* One thing at a time, the gravest first, so that the end of a card's third fault does not also
 * take away the warning that it has had three. False if it has none. */
static bool clear_fault(struct device_health *health, uint64_t now, char what[REASON_SIZE]) {
    const struct awaited_reset *awaited = resets_awaited(&health->resets, NULL);
    if (awaited) {
        name_fault(what, awaited->type, awaited->code);
        resets_end_all(&health->resets, now);
    } else if (health->wear) {
        name_fault(what, EVENT_ERROR, health->wear);
        health->wear = 0;
    } else if (health->resets.faults_s[REPEATED_FAULTS - 1]) {
        text_copy(what, REASON_SIZE, "its three faults in seven days");
        memset(health->resets.faults_s, 0, sizeof health->resets.faults_s);
    } else if (health->links.down) {
        text_copy(what, REASON_SIZE, "its links that are down");
        links_forget(&health->links);
    } else {
        return false;
    }
    return true;
}

static void tell_what_stays(const struct clearing *clearing, const char *name,
                            const struct device_health *health) {
    if (health->resets.faults_s[REPEATED_FAULTS - 1])
        buffer_format(clearing->out,
                      "%s keeps a warning, since it has needed a reset three times in seven days. "
                      "Clear it again to end that\n",
                      name);
    if (health->last_seen.state >= STATE_WARNING)
        buffer_format(clearing->out, "%s is %s%s for as long as its driver says so: %s\n", name,
                      health->last_seen.state == STATE_WARNING ? "in state " : "",
                      state_names[health->last_seen.state], health->last_seen.reason);
}

static void clear_device(struct clearing *clearing, struct registry *registry, size_t at) {
    struct device_health *health = &clearing->health->backends[registry->vendor].devices[at];
    const struct device_id *id = &registry->devices[at]->id;
    char what[REASON_SIZE];
    clearing->found++;
    clear_addresses(clearing, registry->vendor, id->key);
    if (id->lost_since_s && !health->listed) {
        tell(clearing, id->name, health, "the lost card, which is now forgotten");
        registry_forget(registry, at);
        health_follow(clearing->health, registry);
        return;
    }
    bool had_links_down = health->links.down;
    if (clear_fault(health, clearing->now_ns, what))
        tell(clearing, id->name, health, what);
    else
        buffer_format(clearing->out, "%s has no fault to clear\n", id->name);
    if (had_links_down && !health->links.down && health->last_seen.state == STATE_WARNING)
        health->last_seen.state = STATE_OK;
    tell_what_stays(clearing, id->name, health);
}

static void clear_in_backend(struct clearing *clearing, struct registry *registry) {
    const char *name = clearing->name;
    if (strcmp(name, vendors[registry->vendor].name) == 0) {
        if (!clearing->health->backends[registry->vendor].addresses.count)
            buffer_format(clearing->out, "%s has no fault of its own to clear\n", name);
        clear_addresses(clearing, registry->vendor, NULL);
        clearing->found++;
        return;
    }
    size_t at = 0;
    while (at < registry->count && strcmp(registry->devices[at]->id.name, name) != 0)
        at++;
    if (at == registry->count)
        at = registry_find_address(registry, name);
    if (at < registry->count && health_follow(clearing->health, registry))
        clear_device(clearing, registry, at);
    else
        clear_addresses(clearing, registry->vendor, name);
}

bool health_clear(struct health *health, struct registry registries[VENDOR_COUNT], const char *name,
                  uint64_t now, uint64_t unix_ns, struct buffer *out) {
    struct clearing clearing = {health, name, now, unix_ns, out, 0};
    char names[WHY_SIZE] = "";
    for (enum vendor_id id = 0; id < VENDOR_COUNT; id++) {
        if (vendor_is_add_on(id))
            continue;
        clear_in_backend(&clearing, &registries[id]);
        for (size_t i = 0; i < registries[id].count; i++)
            text_list_add(names, sizeof names, registries[id].devices[i]->id.name);
        for (size_t i = 0; i < health->backends[id].addresses.count; i++)
            text_list_add(names, sizeof names, health->backends[id].addresses.at[i].address);
    }
    if (!clearing.found)
        buffer_format(out, "there is no device \"%s\"; this host has %s", name,
                      *names ? names : "none");
    return clearing.found;
}
