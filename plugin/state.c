#include "plugin/state.h"

#include <string.h>

#define HEADING "accel-state 1"

static void begin(struct buffer *out, const char *record, const struct registry *registry) {
    buffer_add(out, record);
    buffer_word(out, vendors[registry->vendor].name);
}

static void encode_device(const struct registry *registry, const struct device *device,
                          struct buffer *out) {
    begin(out, "device", registry);
    buffer_word(out, device->key);
    buffer_word(out, device->label);
    buffer_word(out, *device->uuid ? device->uuid : "-");
    buffer_u64(out, device->on_bus);
    buffer_u64(out, device->position);
    buffer_u64(out, device->lost_since_s);
    buffer_add(out, "\n");
    for (enum series_id id = 0; id < SERIES_COUNT; id++) {
        const struct total *total = &device->totals[id];
        if (!device->has_total[id])
            continue;
        begin(out, "total", registry);
        buffer_word(out, device->key);
        buffer_word(out, device_series[id].name);
        const uint64_t numbers[] = {total->sum, total->basis, total->last.time_ns, total->last.raw,
                                    total->last.sum};
        for (size_t i = 0; i < COUNT_OF(numbers); i++)
            buffer_u64(out, numbers[i]);
        buffer_add(out, "\n");
    }
}

void state_encode(const struct registry registries[VENDOR_COUNT], const char *boot,
                  struct buffer *out) {
    buffer_add(out, HEADING "\nboot");
    buffer_word(out, boot);
    buffer_add(out, "\n");
    for (const struct registry *registry = registries; registry < registries + VENDOR_COUNT;
         registry++) {
        if (!registry->known && !registry->count)
            continue;
        begin(out, "backend", registry);
        buffer_u64(out, registry->restarts);
        buffer_u64(out, registry->rejected);
        buffer_add(out, "\n");
        for (size_t i = 0; i < registry->count; i++)
            encode_device(registry, registry->devices[i], out);
    }
    buffer_add(out, "end\n");
}

/* The rest of the line must be exactly these numbers. */
static bool numbers(char *line, uint64_t *values, size_t count) {
    for (size_t i = 0; i < count; i++)
        if (!text_u64(text_cut(&line, ' '), UINT64_MAX, &values[i]))
            return false;
    return !*line;
}

static bool decode_backend(char *line, struct registry *registry) {
    uint64_t counts[2];
    if (!numbers(line, counts, 2) || counts[0] > INT64_MAX || counts[1] > INT64_MAX)
        return false;
    registry->restarts = counts[0];
    registry->rejected = counts[1];
    return registry->known = true;
}

static bool decode_device(char *line, struct registry *registry) {
    const char *key = text_cut(&line, ' '), *label = text_cut(&line, ' ');
    const char *uuid = text_cut(&line, ' ');
    uint64_t facts[3];
    if (!numbers(line, facts, 3) || facts[0] > 1 || facts[1] >= MAX_DEVICES ||
        facts[2] > INT64_MAX || !sample_key_is_valid(key, label) || strlen(uuid) >= NAME_SIZE ||
        registry_find(registry, key) || registry_label_taken(registry, label))
        return false;
    struct device *device = registry_add(registry, key, label);
    if (!device)
        return false;
    name_dashless(device->uuid, "", strcmp(uuid, "-") == 0 ? "" : uuid);
    device->on_bus = facts[0];
    device->position = (uint32_t)facts[1];
    device->lost_since_s = facts[2];
    return registry->known = true;
}

static bool decode_total(char *line, struct registry *registry, bool same_boot) {
    struct device *device = registry_find(registry, text_cut(&line, ' '));
    enum series_id id = series_find(text_cut(&line, ' '));
    uint64_t read[5];
    if (!device || id == SERIES_COUNT || device_series[id].kind != KIND_TOTAL ||
        device->has_total[id] || !numbers(line, read, 5) || read[0] > INT64_MAX ||
        read[1] > UINT32_MAX || read[4] > read[0])
        return false;
    device->has_total[id] = true;
    device->totals[id] = (struct total){.sum = read[0], .basis = (uint32_t)read[1]};
    if (same_boot)
        device->totals[id].last = (struct mark){read[2], read[3], read[4]};
    return true;
}

static bool decode_line(char *line, const char *boot, bool *same_boot,
                        struct registry registries[VENDOR_COUNT]) {
    const char *record = text_cut(&line, ' ');
    if (strcmp(record, "boot") == 0) {
        *same_boot = *boot && strcmp(line, boot) == 0;
        return true;
    }
    enum vendor_id vendor = vendor_find(text_cut(&line, ' '));
    if (vendor == VENDOR_COUNT)
        return false;
    if (strcmp(record, "backend") == 0)
        return decode_backend(line, &registries[vendor]);
    if (strcmp(record, "device") == 0)
        return decode_device(line, &registries[vendor]);
    return strcmp(record, "total") == 0 && decode_total(line, &registries[vendor], *same_boot);
}

size_t state_decode(char *bytes, size_t length, const char *boot,
                    struct registry registries[VENDOR_COUNT]) {
    size_t number = 0, first_wrong = 0;
    bool same_boot = false, ended = false;
    char *line = bytes;
    /* A last line without its newline may have lost digits, and is not read. */
    for (char *end; (end = memchr(line, '\n', length - (size_t)(line - bytes))); line = end + 1) {
        *end = '\0';
        if (end > line && end[-1] == '\r') /* it has been through an editor */
            end[-1] = '\0';
        bool sound = line + strlen(line) >= end - 1;
        ended = strcmp(line, "end") == 0 || (ended && !*line);
        if (++number == 1) {
            sound = strcmp(line, HEADING) == 0;
            if (!sound && text_starts(line, "accel-state "))
                return 1; /* a later version's lines may mean something else */
        } else if (*line && !ended)
            sound = sound && decode_line(line, boot, &same_boot, registries);
        if (!sound && !first_wrong)
            first_wrong = number;
    }
    return first_wrong || (ended && line == bytes + length) ? first_wrong : number + 1;
}
