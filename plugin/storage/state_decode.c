#include "plugin/storage/fields.h"
#include "plugin/storage/state_faults.h"
#include "plugin/storage/state_text.h"

#include <string.h>

/* The rest of the line must be exactly these numbers. */
static bool numbers(char *line, uint64_t *values, size_t count) {
    for (size_t i = 0; i < count; i++)
        if (!text_u64(text_cut(&line, ' '), UINT64_MAX, &values[i]))
            return false;
    return !*line;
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

static bool decode_backend(char *line, const char *named, struct registry *registry,
                           struct health *health) {
    uint64_t counts[2];
    if (!numbers(line, counts, 2) || counts[0] > INT64_MAX || counts[1] > INT64_MAX)
        return false;
    registry->restarts = counts[0];
    registry->rejected = counts[1];
    health->backends[registry->vendor].journal_state =
        (enum state)named_number(named, "state", STATE_LOST);
    return registry->known = true;
}

static void decode_health(const char *named, struct device_health *health) {
    health->journal_state = (enum state)named_number(named, "state", STATE_LOST);
    health->conditions.widest =
        (struct widest_link){(uint32_t)named_number(named, "widest", UINT8_MAX),
                             named_number(named, "widest_at", INT64_MAX)};
    name_field(health->uuid, "", named_text(named, "card", (char[NAME_SIZE]){0}));
}

static bool decode_device(char *line, const char *named, struct registry *registry,
                          struct health *health) {
    const char *key = text_cut(&line, ' '), *label = text_cut(&line, ' ');
    const char *uuid = text_cut(&line, ' ');
    uint64_t read[3];
    if (!numbers(line, read, 3) || read[0] > 1 || read[1] >= MAX_DEVICES || read[2] > INT64_MAX ||
        !sample_key_is_valid(key, label) || strlen(uuid) >= NAME_SIZE ||
        registry_find(registry, key))
        return false;
    struct device_id id = {
        .on_bus = read[0], .position = (uint32_t)read[1], .lost_since_s = read[2]};
    if (id.lost_since_s)
        id.lost_for_ns = named_number(named, "lost_for", INT64_MAX);
    text_copy(id.key, KEY_SIZE, key);
    text_copy(id.label, LABEL_SIZE, label);
    name_dashless(id.uuid, "", strcmp(uuid, "-") == 0 ? "" : uuid);
    if (!registry_add(registry, &id) || !health_follow(health, registry))
        return false;
    decode_health(named, &health->backends[registry->vendor].devices[registry->count - 1]);
    return registry->known = true;
}

static struct history *find_history(char *whose, struct registry *registry) {
    struct device *device = registry_find(registry, text_cut(&whose, '/'));
    if (!device || !*whose)
        return device ? &device->history : NULL;
    struct part *part = sample_part_is_valid(whose) ? parts_get(&device->parts, whose) : NULL;
    return part ? &part->history : NULL;
}

static bool decode_total(char *line, const char *named, struct registry *registry, bool catch_up) {
    struct history *history = find_history(text_cut(&line, ' '), registry);
    enum series_id id = series_find(text_cut(&line, ' '));
    uint64_t read[5];
    if (!history || id == SERIES_COUNT || device_series[id].kind != KIND_TOTAL ||
        history->has_total[id] || !numbers(line, read, 5) || read[0] > INT64_MAX ||
        read[1] > UINT32_MAX || read[4] > read[0])
        return false;
    history->has_total[id] = true;
    struct total *total = &history->totals[id];
    *total = (struct total){.sum = read[0], .basis = (uint32_t)read[1]};
    if (!catch_up)
        return true;
    total->last = (struct mark){read[2], read[3], read[4]};
    total->fell_after_ns = named_number(named, "fell", read[2]);
    total->before_left = (unsigned)named_number(named, "left", DIP_READINGS);
    total->before = (struct mark){named_number(named, "time", INT64_MAX),
                                  named_number(named, "counter", UINT64_MAX),
                                  named_number(named, "sum", read[0])};
    if (id == SERIES_ENERGY) {
        history->energy_ns = read[2];
        history->seen_ns = max_u64(history->seen_ns, read[2]);
    }
    return true;
}

/* A process name is a plugin instance, a slash and a command. */
static bool is_row_name(const char *name, enum row_kind kind) {
    static const char safe[] = LETTERS DIGITS "_-";
    size_t length = strspn(name, safe);
    if (kind == ROW_PROCESS && length < NAME_SIZE && name[length] == '/') {
        name += length + 1;
        length = strspn(name, safe);
    }
    return length && length < NAME_SIZE && !name[length];
}

/* NULL if it cannot be. */
static struct ledger_row *add_row(struct ledger *ledger, enum row_kind kind, const char *name,
                                  const char *owner) {
    struct row_table *table = &ledger->tables[kind];
    if (!is_row_name(name, kind) || rows_find(table, name) || table->counted > MOST_NAMES)
        return NULL;
    return rows_add(table, name,
                    kind == ROW_USER ? NULL : rows_find(&ledger->tables[ROW_USER], owner));
}

static void decode_named_fields(const char *named, struct ledger_row *row, enum amount first) {
    char text[TRUE_NAME_SIZE];
    named_true_name(named, "for", text);
    if (*text)
        row->true_name = strdup(text);
    for (enum amount which = first; which < AMOUNT_COUNT; which++)
        if (text_u64(named_text(named, amount_fields[which], text), INT64_MAX,
                     &row->amounts[which]))
            row->known |= UINT32_C(1) << which;
}

static bool decode_row(char *line, const char *named, struct ledger *ledger, enum row_kind kind) {
    const char *name = text_cut(&line, ' '), *owner = text_cut(&line, ' ');
    uint64_t read[2 + PLACED_AMOUNTS];
    if (!numbers(line, read, COUNT_OF(read)) || read[1] >> PLACED_AMOUNTS ||
        (read[2] | read[3] | read[4]) > INT64_MAX)
        return false;
    struct ledger_row *row = add_row(ledger, kind, name, owner);
    if (!row)
        return false;
    row->used_s = read[0];
    row->known = (uint32_t)read[1];
    memcpy(row->amounts, read + 2, PLACED_AMOUNTS * sizeof *read);
    decode_named_fields(named, row, PLACED_AMOUNTS);
    row->has_uid = *find_named(named, "uid");
    row->uid = (uint32_t)named_number(named, "uid", UINT32_MAX);
    return true;
}

static void decode_run(const char *named, struct runs *runs) {
    char job[NAME_SIZE];
    named_text(named, "job", job);
    if (!is_row_name(job, ROW_JOB) || name_is_reserved(job) || runs_find(runs, job))
        return;
    struct run *run = runs_add(runs, job, named_number(named, "first", INT64_MAX));
    if (run) {
        run->allocated_s = named_number(named, "allocated", INT64_MAX);
        run->unnamed = named_number(named, "unnamed", 1);
        named_true_name(named, "user", run->user.name);
        run->user.has_uid = *find_named(named, "uid");
        run->user.uid = (uint32_t)named_number(named, "uid", UINT32_MAX);
    }
}

static void decode_condition(const char *named, struct condition_history *history) {
    char name[NAME_SIZE], part[NAME_SIZE];
    struct condition_timer timer = {named_number(named, "lasted", INT64_MAX),
                                    named_number(named, "seen", INT64_MAX)};
    named_text(named, "name", name);
    if (sample_part_is_valid(named_text(named, "part", part)))
        *conditions_part_timer(history, part) = timer;
    for (enum condition_id id = 0; !*part && id < CONDITION_COUNT; id++)
        if (strcmp(name, conditions[id].name) == 0)
            history->timers[id] = timer;
}

/* The device that a record names, and its health. NULL if there is none. */
static struct device *named_device(const char *named, struct saved_state *state,
                                   struct device_health **health) {
    char text[NAME_SIZE];
    enum vendor_id vendor = vendor_find(named_text(named, "backend", text));
    if (vendor == VENDOR_COUNT)
        return NULL;
    struct device *device =
        registry_find(&state->registries[vendor], named_text(named, "key", text));
    *health = state->health.backends[vendor].devices;
    while (device && (*health)->serial != device->id.serial)
        ++*health;
    return device;
}

static void decode_faults(const char *record, const char *named, struct saved_state *state) {
    char text[NAME_SIZE];
    struct device_health *health;
    enum vendor_id vendor = vendor_find(named_text(named, "backend", text));
    if (named_device(named, state, &health))
        faults_decode_device(record, named, state->same_boot, health);
    else if (vendor != VENDOR_COUNT && !*named_text(named, "key", text) && state->same_boot)
        faults_decode_backend(record, named, &state->health.backends[vendor]);
}

/* These hold only for the boot in which they were written. */
static void decode_this_boot(const char *record, const char *named, struct saved_state *state) {
    if (strcmp(record, "kernel_log") == 0)
        state->kernel_cursor =
            (struct kernel_cursor){true, named_number(named, "next", UINT64_MAX)};
    if (strcmp(record, "run") == 0)
        decode_run(named, &state->usage.ledger.runs);
    struct device_health *health;
    struct device *device = named_device(named, state, &health);
    if (!device)
        return;
    struct past_event event = {named_number(named, "time", INT64_MAX),
                               named_number(named, "stamp", INT64_MAX),
                               (enum event_type)named_number(named, "type", EVENT_TYPES - 1),
                               (uint32_t)named_number(named, "code", UINT32_MAX)};
    if (strcmp(record, "event") == 0)
        events_remember(&health->events, event);
    else if (strcmp(record, "condition") == 0)
        decode_condition(named, &health->conditions);
    else if (strcmp(record, "occupancy") == 0 && !state->in_doubt) {
        device->occupancy = (struct occupancy){(uint32_t)named_number(named, "hash", UINT32_MAX),
                                               named_number(named, "since", INT64_MAX),
                                               named_number(named, "charged", INT64_MAX)};
        device->history.seen_ns = named_number(named, "seen", INT64_MAX);
    } else if (strcmp(record, "links") == 0)
        health->links = (struct link_history){
            named_number(named, "seen_up", UINT64_MAX), named_number(named, "down", UINT64_MAX),
            .basis = (uint32_t)named_number(named, "basis", UINT32_MAX)};
}

static void decode_writer(const char *named, struct journal *journal) {
    char name[NAME_SIZE];
    if (text_made_of(named_text(named, "name", name), HEX_DIGITS) &&
        strlen(name) == WRITER_SIZE - 1)
        text_copy(journal->writer, WRITER_SIZE, name);
}

/* Other kinds are a later release's. */
static void decode_named_record(const char *record, const char *named, struct saved_state *state) {
    struct usage *usage = &state->usage;
    if (strcmp(record, "books") == 0) {
        usage->ledger.allocating = named_number(named, "allocating", 1);
        state->journal.to_s = state->journal.floor_s = named_number(named, "to", INT64_MAX);
    } else if (strcmp(record, "rows") == 0) {
        state->partial = named_number(named, "partial", 1);
    } else if (strcmp(record, "writer") == 0) {
        decode_writer(named, &state->journal);
    } else if (strcmp(record, "journal") == 0 && line_is_whole(named)) {
        buffer_add(&state->journal.closed, named);
        buffer_add(&state->journal.closed, "\n");
    } else if (strcmp(record, row_records[ROW_ACCOUNT]) == 0) {
        struct ledger_row *row = add_row(&usage->ledger, ROW_ACCOUNT,
                                         named_text(named, "name", (char[NAME_SIZE]){0}), "");
        if (row) {
            row->used_s = named_number(named, "used", INT64_MAX);
            decode_named_fields(named, row, 0);
        }
    } else if (strcmp(record, "host") == 0) {
        state->origin.written =
            (struct host_marks){(uint32_t)named_number(named, "name", UINT32_MAX),
                                (uint32_t)named_number(named, "board", UINT32_MAX)};
    } else {
        decode_faults(record, named, state);
        if (state->same_boot)
            decode_this_boot(record, named, state);
    }
}

static bool decode_line(char *line, struct saved_state *state) {
    const char *named = cut_named_fields(line), *record = text_cut(&line, ' ');
    if (*named && !*line) {
        decode_named_record(record, named, state);
        return true;
    }
    if (strcmp(record, "boot") == 0) {
        state->same_boot = *state->boot && strcmp(line, state->boot) == 0;
        return true;
    }
    for (enum row_kind kind = 0; kind < ROW_KINDS; kind++)
        if (kind != ROW_ACCOUNT && strcmp(record, row_records[kind]) == 0)
            return decode_row(line, named, &state->usage.ledger, kind);
    enum vendor_id vendor = vendor_find(text_cut(&line, ' '));
    if (vendor == VENDOR_COUNT)
        return false;
    struct registry *registry = &state->registries[vendor];
    if (strcmp(record, "backend") == 0)
        return decode_backend(line, named, registry, &state->health);
    if (strcmp(record, "device") == 0)
        return decode_device(line, named, registry, &state->health);
    return strcmp(record, "total") == 0 &&
           decode_total(line, named, registry, state->same_boot && !state->in_doubt);
}

bool state_is_whole(const struct buffer *text) {
    return text->length && strlen(text->bytes) == text->length &&
           text_starts(text->bytes, HEADING "\n") &&
           strcmp(text->bytes + text->length - strlen("\nend\n"), "\nend\n") == 0;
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

/* A row that the state has already is refused. */
void state_complete(struct buffer *whole, struct saved_state *state) {
    for (char *rest = whole->bytes; whole->length && strchr(rest, '\n');) {
        char *line = text_cut(&rest, '\n');
        bool is_row = false;
        for (enum row_kind kind = 0; kind < ROW_KINDS; kind++)
            is_row |= text_starts(line, row_records[kind]);
        line[strcspn(line, "\r")] = '\0';
        if (is_row)
            decode_line(line, state);
    }
}
