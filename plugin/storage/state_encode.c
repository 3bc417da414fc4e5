#include "plugin/storage/state_faults.h"
#include "plugin/storage/state_text.h"

#include <inttypes.h>

static void encode_totals(const struct registry *registry, const char *whose,
                          const struct history *history, struct buffer *out) {
    for (enum series_id id = 0; id < SERIES_COUNT; id++) {
        const struct total *total = &history->totals[id];
        if (!history->has_total[id])
            continue;
        buffer_add(out, "total");
        buffer_word(out, vendors[registry->vendor].name);
        buffer_word(out, whose);
        buffer_word(out, device_series[id].name);
        const uint64_t numbers[] = {total->sum, total->basis, total->last.time_ns, total->last.raw,
                                    total->last.sum};
        for (size_t i = 0; i < COUNT_OF(numbers); i++)
            buffer_u64(out, numbers[i]);
        if (total->before_left)
            buffer_format(out, " left=%u time=%" PRIu64 " counter=%" PRIu64 " sum=%" PRIu64,
                          total->before_left, total->before.time_ns, total->before.raw,
                          total->before.sum);
        if (total->fell_after_ns)
            buffer_field(out, "fell", total->fell_after_ns);
        buffer_add(out, "\n");
    }
}

/* Starts a record whose fields are all named. */
static void begin_record(const char *record, const struct registry *registry,
                         const struct device *device, struct buffer *out) {
    buffer_add(out, record);
    buffer_add(out, " backend=");
    buffer_add(out, vendors[registry->vendor].name);
    buffer_add(out, " key=");
    buffer_add(out, device->id.key);
}

static void encode_event(const struct registry *registry, const struct device *device,
                         const struct past_event *event, struct buffer *out) {
    if (!event->time_ns)
        return;
    begin_record("event", registry, device, out);
    buffer_format(out, " type=%u code=%u time=%" PRIu64 " stamp=%" PRIu64 "\n", event->type,
                  event->code, event->time_ns, event->kernel_us);
}

static void encode_timer(enum condition_id id, const char *part, const struct registry *registry,
                         const struct device *device, const struct condition_timer *timer,
                         struct buffer *out) {
    if (!timer->seen_ns)
        return;
    begin_record("condition", registry, device, out);
    buffer_format(out, " name=%s%s%s lasted=%" PRIu64 " seen=%" PRIu64 "\n", conditions[id].name,
                  *part ? " part=" : "", part, timer->lasted_ns, timer->seen_ns);
}

static void encode_this_boot(const struct registry *registry, const struct device *device,
                             const struct device_health *health, struct buffer *out) {
    for (size_t i = 0; i < COUNT_OF(health->events.recent); i++)
        encode_event(registry, device, &health->events.recent[i], out);
    for (enum condition_id id = 0; id < CONDITION_COUNT; id++)
        encode_timer(id, "", registry, device, &health->conditions.timers[id], out);
    for (size_t i = 0; i < MAX_PARTS; i++) {
        const struct part_timer *part = &health->conditions.parts[i];
        encode_timer(CONDITION_idle, part->name, registry, device, &part->idle, out);
    }
    if (device->occupancy.hash || device->occupancy.charged_ms) {
        begin_record("occupancy", registry, device, out);
        buffer_field(out, "hash", device->occupancy.hash);
        buffer_field(out, "since", device->occupancy.since_ns);
        buffer_field(out, "seen", device->history.seen_ns);
        buffer_field(out, "charged", device->occupancy.charged_ms);
        buffer_add(out, "\n");
    }
    if (health->links.seen_up) {
        begin_record("links", registry, device, out);
        buffer_field(out, "seen_up", health->links.seen_up);
        buffer_field(out, "down", health->links.down);
        buffer_field(out, "basis", health->links.basis);
        buffer_add(out, "\n");
    }
}

static void encode_health(const struct device_health *health, struct buffer *out) {
    if (health->journal_state >= STATE_WARNING)
        buffer_field(out, "state", health->journal_state);
    if (health->conditions.widest.lanes) {
        buffer_field(out, "widest", health->conditions.widest.lanes);
        buffer_field(out, "widest_at", health->conditions.widest.seen_s);
    }
    if (*health->uuid) {
        buffer_add(out, " card=");
        buffer_add(out, health->uuid);
    }
}

static void encode_device(const struct registry *registry, const struct device *device,
                          const struct device_health *health, struct buffer *out) {
    const struct device_id *id = &device->id;
    buffer_format(out, "device %s %s %s %s", vendors[registry->vendor].name, id->key, id->label,
                  *id->uuid ? id->uuid : "-");
    buffer_format(out, " %d %u %" PRIu64, id->on_bus, id->position, id->lost_since_s);
    if (id->lost_for_ns)
        buffer_field(out, "lost_for", id->lost_for_ns);
    encode_health(health, out);
    buffer_add(out, "\n");
    faults_encode_device(health, vendors[registry->vendor].name, id->key, out);
    encode_this_boot(registry, device, health, out);
    encode_totals(registry, device->id.key, &device->history, out);
    for (const struct part *part = device->parts; part; part = part->next) {
        char whose[KEY_SIZE + PART_SIZE];
        text_join(whose, sizeof whose, device->id.key, '/', part->name);
        encode_totals(registry, whose, &part->history, out);
    }
}

static void encode_true_name(const char *field, const char *name, struct buffer *out) {
    if (!name || !*name)
        return;
    buffer_word(out, field);
    buffer_add(out, "=");
    true_name_encode(out, name);
}

static void encode_run(const struct run *run, struct buffer *out) {
    buffer_format(out, "run job=%s first=%" PRIu64 " allocated=%" PRIu64 " unnamed=%d", run->job,
                  run->first_s, run->allocated_s, run->unnamed);
    if (run->user.has_uid)
        buffer_field(out, "uid", run->user.uid);
    encode_true_name("user", run->user.name, out);
    buffer_add(out, "\n");
}

struct row_output {
    enum row_kind kind;
    struct buffer *out;
};

static bool encode_row(struct ledger_row *row, void *context) {
    const struct row_output *output = context;
    struct buffer *out = output->out;
    enum amount which = 0;
    buffer_add(out, row_records[output->kind]);
    if (output->kind == ROW_ACCOUNT)
        buffer_format(out, " name=%s used=%" PRIu64, row->name, row->used_s);
    else {
        buffer_word(out, row->name);
        buffer_word(out, row->owner ? row->owner->name : NO_OWNER);
        buffer_u64(out, row->used_s);
        buffer_u64(out, row->known % (1U << PLACED_AMOUNTS));
        for (; which < PLACED_AMOUNTS; which++)
            buffer_u64(out, row->amounts[which]);
    }
    for (; which < AMOUNT_COUNT; which++)
        if (row->known >> which & 1)
            buffer_field(out, amount_fields[which], row->amounts[which]);
    if (row->has_uid)
        buffer_field(out, "uid", row->uid);
    encode_true_name("for", row->true_name, out);
    buffer_add(out, "\n");
    return true;
}

/* An open record is kept as if it were closed, which it is for the next start. */
static void encode_books(const struct saved_state *state, struct buffer *out) {
    const struct usage *usage = &state->usage;
    struct buffer lines = {0};
    if (usage->ledger.allocating || state->journal.to_s)
        buffer_format(out, "books allocating=%d to=%" PRIu64 "\n", usage->ledger.allocating,
                      state->journal.to_s);
    if (*state->journal.writer)
        buffer_format(out, "writer name=%s\n", state->journal.writer);
    for (const struct run *run = usage->ledger.runs.first; run; run = run->next)
        if (!run->set_aside)
            encode_run(run, out);
    buffer_add(&lines, buffer_text(&state->journal.closed));
    state_print_open(state, false, &lines);
    for (char *rest = lines.bytes; rest && *rest;) {
        buffer_add(out, "journal");
        buffer_word(out, text_cut(&rest, '\n'));
        buffer_add(out, "\n");
    }
    out->failed |= lines.failed;
    buffer_free(&lines);
}

/* Events that have not reached their devices yet are to be read again. */
static void encode_kernel_cursor(const struct saved_state *state, struct buffer *out) {
    struct kernel_cursor cursor = state->kernel_cursor;
    for (enum vendor_id id = 0; id < VENDOR_COUNT; id++)
        for (size_t i = 0; i < state->registries[id].pending.count; i++) {
            const struct event *event = &state->registries[id].pending.at[i];
            cursor.started &= !event->backlog;
            if (event->kernel_us)
                cursor.next_sequence = min_u64(cursor.next_sequence, event->sequence);
        }
    if (cursor.started)
        buffer_format(out, "kernel_log next=%" PRIu64 "\n", cursor.next_sequence);
}

static void encode_origin(const struct state_origin *origin, struct buffer *out) {
    struct host_marks marks = origin_is_in_question(origin) ? origin->written : origin->here;
    if (marks.name)
        buffer_format(out, "host name=%u board=%u\n", marks.name, marks.board);
}

static void encode_rows(struct row_table *table, bool whole, struct buffer *out) {
    struct buffer *asleep = &table->asleep_text;
    rows_sweep_awake(table, encode_row, &(struct row_output){table->kind, out});
    if (!whole)
        return;
    if (!asleep->length || asleep->failed) {
        buffer_free(asleep);
        rows_sweep_asleep(table, encode_row, &(struct row_output){table->kind, asleep});
    }
    buffer_add(out, buffer_text(asleep));
    out->failed |= asleep->failed;
}

static void encode(struct saved_state *state, bool whole, struct buffer *out) {
    buffer_format(out, HEADING "\nboot %s\n", state->boot);
    encode_origin(&state->origin, out);
    encode_kernel_cursor(state, out);
    for (enum vendor_id id = 0; id < VENDOR_COUNT; id++) {
        const struct registry *registry = &state->registries[id];
        if (!registry->known && !registry->count)
            continue;
        const struct backend_health *health = &state->health.backends[id];
        buffer_format(out, "backend %s %" PRIu64 " %" PRIu64, vendors[id].name, registry->restarts,
                      registry->rejected);
        if (health->journal_state >= STATE_WARNING)
            buffer_field(out, "state", health->journal_state);
        buffer_add(out, "\n");
        faults_encode_backend(health, vendors[id].name, out);
        out->failed |= !health_follow(&state->health, registry);
        for (size_t i = 0; i < health->count; i++)
            encode_device(registry, registry->devices[i], &health->devices[i], out);
    }
    for (enum row_kind kind = 0; kind < ROW_KINDS; kind++)
        encode_rows(&state->usage.ledger.tables[kind], whole, out);
    if (!whole)
        buffer_add(out, "rows partial=1\n");
    encode_books(state, out);
    buffer_add(out, "end\n");
}

void state_encode(struct saved_state *state, struct buffer *out) {
    encode(state, true, out);
}

void state_encode_partial(struct saved_state *state, struct buffer *out) {
    encode(state, false, out);
}
