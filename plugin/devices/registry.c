#include "plugin/devices/registry.h"

#include "plugin/schema/text.h"

#include <stdlib.h>
#include <string.h>

#define FORGET_AFTER_NS (7 * DAY_S * SECOND_NS)

static bool label_taken(const struct registry *registry, const char *label) {
    for (size_t i = 0; i < registry->count; i++)
        if (strcmp(registry->devices[i]->id.label, label) == 0)
            return true;
    return false;
}

struct device *registry_add(struct registry *registry, const struct device_id *id) {
    if (registry->count == MAX_REGISTERED || label_taken(registry, id->label))
        return NULL;
    struct device **grown = array_grow(registry->devices, registry->count, sizeof(struct device *));
    if (!grown)
        return NULL;
    registry->devices = grown;
    struct device *device = calloc(1, sizeof *device);
    if (!device)
        return NULL;
    device->id = *id;
    device->id.serial = ++registry->serials;
    return registry->devices[registry->count++] = device;
}

struct device *registry_find(const struct registry *registry, const char *key) {
    for (size_t i = 0; i < registry->count; i++)
        if (strcmp(registry->devices[i]->id.key, key) == 0)
            return registry->devices[i];
    return NULL;
}

size_t registry_find_address(const struct registry *registry, const char *address) {
    for (size_t i = 0; i < registry->count; i++) {
        const char *key = registry->devices[i]->id.key;
        if (text_starts(key, address) && strchr(".", key[strlen(address)]))
            return i;
    }
    return registry->count;
}

static void remove_device(struct registry *registry, size_t at) {
    parts_free(&registry->devices[at]->parts);
    free(registry->devices[at]);
    for (registry->count--; at < registry->count; at++)
        registry->devices[at] = registry->devices[at + 1];
}

void registry_free(struct registry *registry) {
    events_free(&registry->pending);
    while (registry->count)
        remove_device(registry, registry->count - 1);
    free(registry->devices);
    registry->devices = NULL;
}

static bool shares_uuid(const struct registry *registry, const struct device *device) {
    for (size_t i = 0; i < registry->count; i++)
        if (registry->devices[i] != device &&
            strcmp(registry->devices[i]->id.uuid, device->id.uuid) == 0)
            return true;
    return false;
}

void registry_name(struct registry *registry, const struct config *config) {
    for (size_t i = 0; i < registry->count; i++) {
        struct device *device = registry->devices[i];
        char family[LABEL_SIZE], prefix[NAME_SIZE];
        label_family(family, device->id.label, vendors[registry->vendor].name);
        text_join(prefix, sizeof prefix, family, '_', "");
        if (config->name_by == NAME_BY_BUS && device->id.on_bus)
            name_dashless(device->id.name, prefix, device->id.key);
        else if (config->name_by == NAME_BY_UUID && *device->id.uuid &&
                 !shares_uuid(registry, device))
            name_dashless(device->id.name, prefix, device->id.uuid);
        else
            name_dashless(device->id.name, family, label_index(device->id.label));
        device->id.selected = config_selects(config, device->id.name);
    }
}

void registry_follow(struct registry *registry, const struct registry *owners) {
    for (size_t i = 0; i < registry->count; i++) {
        struct device_id *id = &registry->devices[i]->id;
        const struct device *owner = registry_find(owners, id->key);
        id->selected = !owner || owner->id.selected;
        text_copy(id->name, NAME_SIZE, owner ? owner->id.name : id->key);
    }
}

void registry_mark_lost(struct device *device, uint64_t now, uint64_t unix_s) {
    struct device_id *id = &device->id;
    if (!id->lost_since_s)
        id->lost_since_s = unix_s;
    if (id->lost_seen_ns)
        id->lost_for_ns += now - id->lost_seen_ns;
    id->lost_seen_ns = now;
}

static void mark_found(struct device *device) {
    device->id.lost_since_s = device->id.lost_for_ns = device->id.lost_seen_ns = 0;
}

void registry_mark_given_away(struct device *device, bool given_away) {
    device->id.given_away = given_away;
    if (given_away)
        mark_found(device);
}

void registry_forget(struct registry *registry, size_t at) {
    remove_device(registry, at);
    registry->forgotten++;
}

struct matching {
    struct registry *registry;
    struct answer *answer;
    struct device *found[MAX_DEVICES]; /* for each sample */
    bool changed;                      /* something that names are made of */
    unsigned moved;                    /* cards whose key has changed */
    bool other_card[MAX_DEVICES];      /* for each sample: its device had another card before */
};

static bool needs_device(const struct matching *matching, size_t at) {
    return *matching->answer->samples[at].key && !matching->found[at];
}

static const struct sample *sample_of(const struct matching *matching,
                                      const struct device *device) {
    for (size_t at = 0; at < matching->answer->count; at++)
        if (matching->found[at] == device)
            return &matching->answer->samples[at];
    return NULL;
}

static void uuid_of(const struct sample *sample, char uuid[NAME_SIZE]) {
    name_dashless(uuid, "", sample->info[INFO_UUID]);
}

static void bind(struct matching *matching, size_t at, struct device *device) {
    const struct sample *sample = &matching->answer->samples[at];
    char uuid[NAME_SIZE];
    uuid_of(sample, uuid);
    bool on_bus = *sample->info[INFO_BUS] && text_starts(sample->key, sample->info[INFO_BUS]);
    bool other_card = *uuid && strcmp(uuid, device->id.uuid) != 0;
    matching->other_card[at] = other_card && *device->id.uuid;
    matching->moved += *device->id.key && strcmp(device->id.key, sample->key) != 0;
    if (other_card)
        text_copy(device->id.uuid, sizeof device->id.uuid, uuid);
    matching->changed |= other_card || !*device->id.name ||
                         strcmp(device->id.key, sample->key) != 0 || (on_bus && !device->id.on_bus);
    text_copy(device->id.key, KEY_SIZE, sample->key);
    device->id.on_bus |= on_bus;
    device->id.position = sample->position;
    if (*sample->info[INFO_MODEL])
        device->id.model = text_hash(sample->info[INFO_MODEL]) | 1;
    if (sample->state != STATE_LOST)
        mark_found(device);
    if (sample->state != STATE_LOST && sample->state != STATE_ASLEEP)
        text_copy(device->id.meter, KEY_SIZE, sample->meter);
    matching->found[at] = device;
}

static void match_by_key(struct matching *matching) {
    for (size_t at = 0; at < matching->answer->count; at++)
        for (size_t i = 0; needs_device(matching, at) && i < matching->registry->count; i++) {
            struct device *device = matching->registry->devices[i];
            if (strcmp(device->id.key, matching->answer->samples[at].key) == 0 &&
                !sample_of(matching, device))
                bind(matching, at, device);
        }
}

static bool uuid_is_unique(const struct answer *answer, size_t at) {
    for (size_t i = 0; i < answer->count; i++)
        if (i != at &&
            strcmp(answer->samples[i].info[INFO_UUID], answer->samples[at].info[INFO_UUID]) == 0)
            return false;
    return true;
}

/* A card that has moved takes its name along, even into a slot that another had. */
static void match_by_uuid(struct matching *matching) {
    for (size_t at = 0; at < matching->answer->count; at++) {
        char uuid[NAME_SIZE];
        if (!needs_device(matching, at) || !uuid_is_unique(matching->answer, at))
            continue;
        uuid_of(&matching->answer->samples[at], uuid);
        for (size_t i = 0; *uuid && needs_device(matching, at) && i < matching->registry->count;
             i++) {
            struct device *device = matching->registry->devices[i];
            if (strcmp(device->id.uuid, uuid) == 0 && !sample_of(matching, device) &&
                !shares_uuid(matching->registry, device))
                bind(matching, at, device);
        }
    }
}

/* When one card moves into another's slot, it has replaced that one. When several have moved, or
 * one has not answered, the bus may have been numbered anew, and a card that is missing is lost. */
static void tell_displaced_apart(const struct matching *matching) {
    struct registry *registry = matching->registry;
    size_t identified = 0;
    for (size_t at = 0; at < matching->answer->count; at++)
        identified += *matching->answer->samples[at].key != '\0';
    for (size_t i = registry->count; i--;) {
        struct device_id *id = &registry->devices[i]->id;
        bool displaced = false;
        for (size_t at = 0; at < matching->answer->count; at++)
            displaced |= matching->found[at] && strcmp(matching->found[at]->id.key, id->key) == 0;
        if (!displaced || sample_of(matching, registry->devices[i]))
            continue;
        if (matching->moved > 1 || identified < matching->answer->positions)
            text_format(id->key, KEY_SIZE, "displaced-%s", id->label);
        else
            remove_device(registry, i);
    }
}

static bool all_replaced(const struct matching *matching) {
    for (size_t at = 0; at < matching->answer->count; at++)
        if (!needs_device(matching, at))
            return false;
    return matching->answer->count && matching->answer->count == matching->answer->positions;
}

/* It is called without `next_free` first, so that a new device whose own index is free gets it. */
static void add_new_devices(struct matching *matching, bool next_free) {
    for (size_t at = 0; at < matching->answer->count; at++) {
        const struct sample *sample = &matching->answer->samples[at];
        if (!needs_device(matching, at))
            continue;
        struct device_id id = {0};
        char *rest;
        text_copy(id.label, LABEL_SIZE, sample->label);
        const char *index = label_index(sample->label);
        unsigned long number = strtoul(index, &rest, 10) % UINT32_MAX;
        while (next_free && label_taken(matching->registry, id.label))
            text_format(id.label, LABEL_SIZE, "%.*s%lu%s", (int)(index - sample->label),
                        sample->label, ++number, rest);
        struct device *device = registry_add(matching->registry, &id);
        if (device)
            bind(matching, at, device);
    }
}

static void make_keys_unique(struct answer *answer) {
    for (size_t at = 1; at < answer->count; at++) {
        struct sample *sample = &answer->samples[at];
        for (size_t i = 0; *sample->key && i < at; i++)
            if (strcmp(answer->samples[i].key, sample->key) == 0)
                text_format(sample->key, KEY_SIZE, "twin-%u", sample->position);
    }
}

static void forget_the_long_lost(struct matching *matching) {
    for (size_t i = matching->registry->count; i--;) {
        const struct device *device = matching->registry->devices[i];
        if (device->id.lost_for_ns < FORGET_AFTER_NS || sample_of(matching, device))
            continue;
        output_log(LOG_NOTICE, "%s has been lost for 7 days and is forgotten", device->id.name);
        registry_forget(matching->registry, i);
        matching->changed = true;
    }
}

/* A total must not fall under its name, and a new name must not start with another card's. */
static void take_totals(struct device *device, const struct device *from) {
    values_take_totals(&device->history, from ? &from->history : NULL);
    parts_take_totals(&device->parts, from ? from->parts : NULL);
    device->id.replacements++;
}

static void rename_devices(const struct matching *matching, const struct config *config,
                           const struct registry *replaced) {
    char names[MAX_DEVICES][NAME_SIZE];
    for (size_t at = 0; at < matching->answer->count; at++)
        text_copy(names[at], NAME_SIZE, matching->found[at] ? matching->found[at]->id.name : "");
    registry_name(matching->registry, config);
    for (size_t at = 0; at < matching->answer->count; at++) {
        struct device *device = matching->found[at];
        if (device && matching->other_card[at])
            take_totals(device, strcmp(names[at], device->id.name) == 0 ? device : NULL);
        for (size_t i = 0; device && i < replaced->count; i++)
            if (strcmp(replaced->devices[i]->id.name, device->id.name) == 0)
                take_totals(device, replaced->devices[i]);
    }
}

void registry_match(struct registry *registry, const struct config *config, struct answer *answer,
                    struct device_read *reads) {
    struct answer none = {0};
    struct matching matching = {registry, .answer = answer ? answer : &none};
    struct registry replaced = {.count = 0};
    make_keys_unique(matching.answer);
    /* Totals must follow whatever the name follows. */
    if (config->name_by != NAME_BY_BUS)
        match_by_uuid(&matching);
    match_by_key(&matching);
    if (matching.moved)
        tell_displaced_apart(&matching);
    if (all_replaced(&matching)) {
        replaced.count = registry->count;
        replaced.devices = registry->devices;
        registry->devices = NULL;
        registry->count = 0;
    }
    add_new_devices(&matching, false);
    add_new_devices(&matching, true);
    forget_the_long_lost(&matching);
    if (matching.changed)
        rename_devices(&matching, config, &replaced);
    registry_free(&replaced);
    for (size_t i = 0; i < registry->count; i++)
        reads[i] = (struct device_read){.device = registry->devices[i],
                                        .sample = sample_of(&matching, registry->devices[i])};
}
