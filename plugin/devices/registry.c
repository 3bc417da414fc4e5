#include "plugin/devices/registry.h"

#include "plugin/schema/text.h"

#include <stdlib.h>
#include <string.h>

struct device *registry_add(struct registry *registry, const char *key, const char *label) {
    struct device *device =
        registry->count < COUNT_OF(registry->devices) ? calloc(1, sizeof *device) : NULL;
    if (!device)
        return NULL;
    text_copy(device->key, KEY_SIZE, key);
    text_copy(device->label, LABEL_SIZE, label);
    return registry->devices[registry->count++] = device;
}

struct device *registry_find(const struct registry *registry, const char *key) {
    for (size_t i = 0; i < registry->count; i++)
        if (strcmp(registry->devices[i]->key, key) == 0)
            return registry->devices[i];
    return NULL;
}

void registry_remove(struct registry *registry, size_t at) {
    parts_free(&registry->devices[at]->parts);
    tenants_free(&registry->devices[at]->tenants);
    free(registry->devices[at]);
    for (registry->count--; at < registry->count; at++)
        registry->devices[at] = registry->devices[at + 1];
}

void registry_free(struct registry *registry) {
    while (registry->count)
        registry_remove(registry, registry->count - 1);
}

static bool shares_uuid(const struct registry *registry, const struct device *device) {
    for (size_t i = 0; i < registry->count; i++)
        if (registry->devices[i] != device && strcmp(registry->devices[i]->uuid, device->uuid) == 0)
            return true;
    return false;
}

void registry_name(struct registry *registry, const struct config *config) {
    const char *vendor = vendors[registry->vendor].name;
    char prefix[NAME_SIZE];
    text_format(prefix, sizeof prefix, "%s_", vendor);
    for (size_t i = 0; i < registry->count; i++) {
        struct device *device = registry->devices[i];
        if (config->name_by == NAME_BY_BUS && device->on_bus)
            name_dashless(device->name, prefix, device->key);
        else if (config->name_by == NAME_BY_UUID && *device->uuid && !shares_uuid(registry, device))
            name_dashless(device->name, prefix, device->uuid);
        else
            name_dashless(device->name, vendor, device->label);
        device->selected = config_selects(config, device->name);
    }
}

/* One pass over an answer. Samples without a key, and those that have found their device, are done.
 */
struct matching {
    struct registry *registry;
    struct answer *answer;
    bool done[MAX_DEVICES];
    bool changed; /* something that names are made of */
    bool by_uuid;
};

static void uuid_of(const struct sample *sample, char uuid[NAME_SIZE]) {
    name_dashless(uuid, "", sample->info[INFO_UUID]);
}

/* For another card in the slot. The totals go on only if the name does. */
static void hand_over(struct history *history, bool renamed) {
    for (enum series_id id = 0; id < SERIES_COUNT; id++) {
        total_forget_marks(&history->totals[id]);
        if (renamed)
            history->totals[id] = (struct total){0};
    }
}

static void bind(struct matching *matching, size_t at, struct device *device) {
    const struct sample *sample = &matching->answer->samples[at];
    char uuid[NAME_SIZE];
    uuid_of(sample, uuid);
    bool on_bus = *sample->info[INFO_BUS] && text_starts(sample->key, sample->info[INFO_BUS]);
    bool other_card = *uuid && strcmp(uuid, device->uuid) != 0;
    if (other_card && *device->uuid) {
        hand_over(&device->history, matching->by_uuid);
        for (struct part *part = device->parts; part; part = part->next)
            hand_over(&part->history, matching->by_uuid);
    }
    if (other_card)
        text_copy(device->uuid, sizeof device->uuid, uuid);
    matching->changed |= other_card || !*device->name || strcmp(device->key, sample->key) != 0 ||
                         (on_bus && !device->on_bus);
    text_copy(device->key, KEY_SIZE, sample->key);
    device->on_bus |= on_bus;
    device->position = sample->position;
    device->sample = sample;
    matching->done[at] = true;
}

static void match_by_key(struct matching *matching) {
    for (size_t at = 0; at < matching->answer->count; at++)
        for (size_t i = 0; !matching->done[at] && i < matching->registry->count; i++) {
            struct device *device = matching->registry->devices[i];
            if (!device->sample && strcmp(device->key, matching->answer->samples[at].key) == 0)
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

/* A card that has moved to another slot takes its name along. */
static void match_by_uuid(struct matching *matching) {
    for (size_t at = 0; at < matching->answer->count; at++) {
        char uuid[NAME_SIZE];
        if (matching->done[at] || !uuid_is_unique(matching->answer, at))
            continue;
        uuid_of(&matching->answer->samples[at], uuid);
        for (size_t i = 0; *uuid && !matching->done[at] && i < matching->registry->count; i++) {
            struct device *device = matching->registry->devices[i];
            if (!device->sample && strcmp(device->uuid, uuid) == 0 &&
                !shares_uuid(matching->registry, device))
                bind(matching, at, device);
        }
    }
}

/* A device whose slot a moved card has taken was replaced by it. */
static void drop_displaced(struct registry *registry) {
    for (size_t i = registry->count; i--;)
        for (size_t other = 0; !registry->devices[i]->sample && other < registry->count; other++)
            if (other != i &&
                strcmp(registry->devices[other]->key, registry->devices[i]->key) == 0) {
                registry_remove(registry, i);
                break;
            }
}

static bool all_replaced(const struct matching *matching) {
    for (size_t i = 0; i < matching->registry->count; i++)
        if (matching->registry->devices[i]->sample)
            return false;
    for (size_t at = 0; at < matching->answer->count; at++)
        if (!*matching->answer->samples[at].key)
            return false;
    return matching->answer->count && matching->answer->count == matching->answer->positions;
}

bool registry_label_taken(const struct registry *registry, const char *label) {
    for (size_t i = 0; i < registry->count; i++)
        if (strcmp(registry->devices[i]->label, label) == 0)
            return true;
    return false;
}

/* In two rounds, so that nobody is pushed onto an index that another newcomer has by right. */
static void add_newcomers(struct matching *matching, bool next_free) {
    for (size_t at = 0; at < matching->answer->count; at++) {
        const struct sample *sample = &matching->answer->samples[at];
        char label[LABEL_SIZE], *rest;
        if (matching->done[at])
            continue;
        text_copy(label, sizeof label, sample->label);
        unsigned long number = strtoul(sample->label, &rest, 10) % UINT32_MAX;
        while (next_free && registry_label_taken(matching->registry, label))
            text_format(label, sizeof label, "%lu%s", ++number, rest);
        struct device *device = registry_label_taken(matching->registry, label)
                                    ? NULL
                                    : registry_add(matching->registry, sample->key, label);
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

void registry_match(struct registry *registry, const struct config *config, struct answer *answer) {
    for (size_t i = 0; i < registry->count; i++)
        registry->devices[i]->sample = NULL;
    if (!answer)
        return;
    struct matching matching = {registry, answer, .by_uuid = config->name_by == NAME_BY_UUID};
    make_keys_unique(answer);
    for (size_t at = 0; at < answer->count; at++)
        matching.done[at] = !*answer->samples[at].key;

    /* Totals must follow whatever the name follows. */
    if (config->name_by == NAME_BY_UUID)
        match_by_uuid(&matching);
    match_by_key(&matching);
    if (config->name_by == NAME_BY_INDEX)
        match_by_uuid(&matching);
    if (matching.changed)
        drop_displaced(registry);
    if (all_replaced(&matching))
        registry_free(registry);
    add_newcomers(&matching, false);
    add_newcomers(&matching, true);
    if (matching.changed)
        registry_name(registry, config);
}
