#include "plugin/storage/state_format.h"

#include <inttypes.h>
#include <string.h>

#define HEADING "accel-state 1"
#define NO_OWNER "." /* no name has a dot */

static const char *const account_records[ACCOUNT_KINDS] = {"user", "job", "process"};

void state_init(struct saved_state *state, const struct config *config, uint64_t interval_ns) {
    for (enum vendor_id id = 0; id < VENDOR_COUNT; id++)
        state->registries[id] = (struct registry){.vendor = id};
    state->same_boot = false;
    state->kernel_cursor = (struct kernel_cursor){0};
    ledger_init(&state->usage.ledger, config, interval_ns);
}

void state_free(struct saved_state *state) {
    for (enum vendor_id id = 0; id < VENDOR_COUNT; id++)
        registry_free(&state->registries[id]);
    usage_free(&state->usage);
}

static void finish(struct buffer *out, const uint64_t *numbers, size_t count) {
    for (size_t i = 0; i < count; i++)
        buffer_u64(out, numbers[i]);
    buffer_add(out, "\n");
}

static void encode_totals(const struct registry *registry, const char *whose,
                          const struct history *history, struct buffer *out) {
    for (enum series_id id = 0; id < SERIES_COUNT; id++) {
        const struct total *total = &history->totals[id];
        if (!history->has_total[id])
            continue;
        buffer_format(out, "total %s %s %s", vendors[registry->vendor].name, whose,
                      device_series[id].name);
        finish(out,
               (uint64_t[]){total->sum, total->basis, total->last.time_ns, total->last.raw,
                            total->last.sum},
               5);
    }
}

static void encode_event(const char *record, const struct registry *registry,
                         const struct device *device, const struct past_event *event,
                         struct buffer *out) {
    if (event->time_ns)
        buffer_format(out,
                      "%s backend=%s key=%s type=%u code=%u time=%" PRIu64 " stamp=%" PRIu64 "\n",
                      record, vendors[registry->vendor].name, device->id.key, event->type,
                      event->code, event->time_ns, event->kernel_us);
}

static void encode_health(const struct registry *registry, const struct device *device,
                          struct buffer *out) {
    const struct link_history *links = &device->links;
    for (size_t i = 0; i < COUNT_OF(device->events.recent); i++)
        encode_event("event", registry, device, &device->events.recent[i], out);
    encode_event("awaits_reset", registry, device, &device->events.awaiting_reset, out);
    if (links->seen_up)
        buffer_format(out,
                      "links backend=%s key=%s seen_up=%" PRIu64 " down=%" PRIu64 " basis=%u\n",
                      vendors[registry->vendor].name, device->id.key, links->seen_up, links->down,
                      links->basis);
}

static void encode_device(const struct registry *registry, const struct device *device,
                          struct buffer *out) {
    const struct device_id *id = &device->id;
    buffer_format(out, "device %s %s %s %s", vendors[registry->vendor].name, id->key, id->label,
                  *id->uuid ? id->uuid : "-");
    finish(out, (uint64_t[]){id->on_bus, id->position, id->lost_since_s}, 3);
    encode_health(registry, device, out);
    encode_totals(registry, device->id.key, &device->history, out);
    for (const struct part *part = device->parts; part; part = part->next) {
        char whose[KEY_SIZE + PART_SIZE];
        text_join(whose, sizeof whose, device->id.key, '/', part->name);
        encode_totals(registry, whose, &part->history, out);
    }
}

struct account_output {
    enum account_kind kind;
    struct buffer *out;
};

static bool encode_account(struct account *account, void *context) {
    const struct account_output *output = context;
    buffer_add(output->out, account_records[output->kind]);
    buffer_word(output->out, account->name);
    buffer_word(output->out, account->owner ? account->owner->name : NO_OWNER);
    buffer_u64(output->out, account->used_s);
    buffer_u64(output->out, account->known);
    finish(output->out, account->amounts, AMOUNT_COUNT);
    return true;
}

void state_encode(struct saved_state *state, struct buffer *out) {
    buffer_format(out, HEADING "\nboot %s\n", state->boot);
    if (state->kernel_cursor.started)
        buffer_format(out, "kernel_log next=%" PRIu64 "\n", state->kernel_cursor.next_sequence);
    for (enum vendor_id id = 0; id < VENDOR_COUNT; id++) {
        const struct registry *registry = &state->registries[id];
        if (!registry->known && !registry->count)
            continue;
        buffer_format(out, "backend %s", vendors[id].name);
        finish(out, (uint64_t[]){registry->restarts, registry->rejected}, 2);
        for (size_t i = 0; i < registry->count; i++)
            encode_device(registry, registry->devices[i], out);
    }
    for (enum account_kind kind = 0; kind < ACCOUNT_KINDS; kind++)
        accounts_sweep(&state->usage.ledger.tables[kind], encode_account,
                       &(struct account_output){kind, out});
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
    uint64_t read[3];
    if (!numbers(line, read, 3) || read[0] > 1 || read[1] >= MAX_DEVICES || read[2] > INT64_MAX ||
        !sample_key_is_valid(key, label) || strlen(uuid) >= NAME_SIZE ||
        registry_find(registry, key))
        return false;
    struct device_id id = {
        .on_bus = read[0], .position = (uint32_t)read[1], .lost_since_s = read[2]};
    text_copy(id.key, KEY_SIZE, key);
    text_copy(id.label, LABEL_SIZE, label);
    name_dashless(id.uuid, "", strcmp(uuid, "-") == 0 ? "" : uuid);
    if (!registry_add(registry, &id))
        return false;
    return registry->known = true;
}

static struct history *find_history(char *whose, struct registry *registry) {
    struct device *device = registry_find(registry, text_cut(&whose, '/'));
    if (!device || !*whose)
        return device ? &device->history : NULL;
    struct part *part = sample_part_is_valid(whose) ? parts_get(&device->parts, whose) : NULL;
    return part ? &part->history : NULL;
}

static bool decode_total(char *line, struct registry *registry, bool same_boot) {
    struct history *history = find_history(text_cut(&line, ' '), registry);
    enum series_id id = series_find(text_cut(&line, ' '));
    uint64_t read[5];
    if (!history || id == SERIES_COUNT || device_series[id].kind != KIND_TOTAL ||
        history->has_total[id] || !numbers(line, read, 5) || read[0] > INT64_MAX ||
        read[1] > UINT32_MAX || read[4] > read[0])
        return false;
    history->has_total[id] = true;
    history->totals[id] = (struct total){.sum = read[0], .basis = (uint32_t)read[1]};
    if (same_boot)
        history->totals[id].last = (struct mark){read[2], read[3], read[4]};
    if (same_boot && id == SERIES_ENERGY)
        history->seen_ns = history->energy_ns = read[2];
    return true;
}

/* A process name is a plugin instance, a slash and a command. */
static bool is_account_name(const char *name, enum account_kind kind) {
    static const char safe[] = LETTERS DIGITS "_-";
    size_t length = strspn(name, safe);
    if (kind == ACCOUNT_PROCESS && length < NAME_SIZE && name[length] == '/') {
        name += length + 1;
        length = strspn(name, safe);
    }
    return length && length < NAME_SIZE && !name[length];
}

static bool decode_account(char *line, struct ledger *ledger, enum account_kind kind) {
    struct account_table *table = &ledger->tables[kind];
    const char *name = text_cut(&line, ' '), *owner = text_cut(&line, ' ');
    uint64_t read[2 + AMOUNT_COUNT];
    if (!is_account_name(name, kind) || accounts_find(table, name) ||
        !numbers(line, read, COUNT_OF(read)) || read[1] >> AMOUNT_COUNT ||
        (read[2] | read[3] | read[4]) > INT64_MAX || table->counted > MOST_NAMES)
        return false;
    struct account *account = accounts_add(
        table, name,
        kind == ACCOUNT_USER ? NULL : accounts_find(&ledger->tables[ACCOUNT_USER], owner));
    if (!account)
        return false;
    account->used_s = read[0];
    account->known = (uint32_t)read[1];
    memcpy(account->amounts, read + 2, sizeof account->amounts);
    return true;
}

/* Ends the line before its fields of the form NAME=VALUE, and gives those. */
static const char *cut_named_fields(char *line) {
    char *equals = strchr(line, '=');
    char *space = equals ? memrchr(line, ' ', (size_t)(equals - line)) : NULL;
    if (!space)
        return "";
    *space = '\0';
    return space + 1;
}

/* The value of a named field; "" if the line lacks it. */
static const char *named_text(const char *named, const char *name, char value[NAME_SIZE]) {
    size_t length = strlen(name);
    while (named && (!text_starts(named, name) || named[length] != '=')) {
        const char *space = strchr(named, ' ');
        named = space ? space + 1 : NULL;
    }
    named = named ? named + length + 1 : "";
    text_copy(value, min_u64(strcspn(named, " ") + 1, NAME_SIZE), named);
    return value;
}

/* 0 if the line lacks it, or it is above `max`. */
static uint64_t named_number(const char *named, const char *name, uint64_t max) {
    uint64_t number = 0;
    text_u64(named_text(named, name, (char[NAME_SIZE]){0}), max, &number);
    return number;
}

/* These hold only for the boot in which they were written. Other kinds are a later release's. */
static void decode_named_record(const char *record, const char *named, struct saved_state *state) {
    char text[NAME_SIZE];
    if (strcmp(record, "kernel_log") == 0)
        state->kernel_cursor =
            (struct kernel_cursor){true, named_number(named, "next", UINT64_MAX)};
    enum vendor_id vendor = vendor_find(named_text(named, "backend", text));
    struct device *device = vendor == VENDOR_COUNT ? NULL
                                                   : registry_find(&state->registries[vendor],
                                                                   named_text(named, "key", text));
    if (!device)
        return;
    struct past_event event = {named_number(named, "time", INT64_MAX),
                               named_number(named, "stamp", INT64_MAX),
                               (enum event_type)named_number(named, "type", EVENT_TYPES - 1),
                               (uint32_t)named_number(named, "code", UINT32_MAX)};
    if (strcmp(record, "event") == 0)
        events_remember(&device->events, event);
    else if (strcmp(record, "awaits_reset") == 0)
        device->events.awaiting_reset = event;
    else if (strcmp(record, "links") == 0)
        device->links = (struct link_history){
            named_number(named, "seen_up", UINT64_MAX), named_number(named, "down", UINT64_MAX),
            .basis = (uint32_t)named_number(named, "basis", UINT32_MAX)};
}

static bool decode_line(char *line, struct saved_state *state) {
    const char *named = cut_named_fields(line), *record = text_cut(&line, ' ');
    if (*named && !*line) {
        if (state->same_boot)
            decode_named_record(record, named, state);
        return true;
    }
    if (strcmp(record, "boot") == 0) {
        state->same_boot = *state->boot && strcmp(line, state->boot) == 0;
        return true;
    }
    for (enum account_kind kind = 0; kind < ACCOUNT_KINDS; kind++)
        if (strcmp(record, account_records[kind]) == 0)
            return decode_account(line, &state->usage.ledger, kind);
    enum vendor_id vendor = vendor_find(text_cut(&line, ' '));
    if (vendor == VENDOR_COUNT)
        return false;
    struct registry *registry = &state->registries[vendor];
    if (strcmp(record, "backend") == 0)
        return decode_backend(line, registry);
    if (strcmp(record, "device") == 0)
        return decode_device(line, registry);
    return strcmp(record, "total") == 0 && decode_total(line, registry, state->same_boot);
}

size_t state_decode(char *bytes, size_t length, struct saved_state *state) {
    size_t number = 0, first_wrong = 0;
    bool ended = false;
    char *line = bytes;
    /* A last line without its newline may have lost digits, and is not read. */
    for (char *end; (end = memchr(line, '\n', length - (size_t)(line - bytes))); line = end + 1) {
        *end = '\0';
        bool sound = line + strlen(line) == end;
        for (char *last = end; last > line && strchr(" \t\r", last[-1]);) /* left by an editor */
            *--last = '\0';
        ended = strcmp(line, "end") == 0 || (ended && !*line);
        if (++number == 1) {
            sound = strcmp(line, HEADING) == 0;
            if (!sound && text_starts(line, "accel-state "))
                return 1; /* a later version's lines may mean something else */
        } else if (*line && !ended)
            sound = sound && decode_line(line, state);
        if (!sound && !first_wrong)
            first_wrong = number;
    }
    return first_wrong || (ended && line == bytes + length) ? first_wrong : number + 1;
}
