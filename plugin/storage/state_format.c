#include "plugin/storage/state_records.h"

#include <inttypes.h>

void state_init(struct saved_state *state, const struct config *config, uint64_t interval_ns) {
    for (enum vendor_id id = 0; id < VENDOR_COUNT; id++)
        state->registries[id] = (struct registry){.vendor = id};
    state->same_boot = state->in_doubt = false;
    state->kernel_cursor = (struct kernel_cursor){0};
    ledger_init(&state->usage.ledger, config, interval_ns);
}

void state_free(struct saved_state *state) {
    for (enum vendor_id id = 0; id < VENDOR_COUNT; id++)
        registry_free(&state->registries[id]);
    usage_free(&state->usage);
}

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
        buffer_add(out, "\n");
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

static void encode_this_boot(const struct registry *registry, const struct device *device,
                             struct buffer *out) {
    const struct link_history *links = &device->links;
    for (size_t i = 0; i < COUNT_OF(device->events.recent); i++)
        encode_event("event", registry, device, &device->events.recent[i], out);
    encode_event("awaits_reset", registry, device, &device->events.awaiting_reset, out);
    if (device->occupancy.hash)
        buffer_format(out,
                      "occupancy backend=%s key=%s hash=%u since=%" PRIu64 " seen=%" PRIu64 "\n",
                      vendors[registry->vendor].name, device->id.key, device->occupancy.hash,
                      device->occupancy.since_ns, device->history.seen_ns);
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
    buffer_format(out, " %d %u %" PRIu64, id->on_bus, id->position, id->lost_since_s);
    if (device->journal_state >= STATE_WARNING)
        line_number(out, "state", device->journal_state);
    buffer_add(out, "\n");
    encode_this_boot(registry, device, out);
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
    struct buffer *out = output->out;
    enum amount which = 0;
    buffer_add(out, account_records[output->kind]);
    if (output->kind == ACCOUNT_PROJECT)
        buffer_format(out, " name=%s used=%" PRIu64, account->name, account->used_s);
    else {
        buffer_word(out, account->name);
        buffer_word(out, account->owner ? account->owner->name : NO_OWNER);
        buffer_u64(out, account->used_s);
        buffer_u64(out, account->known % (1U << PLACED_AMOUNTS));
        for (; which < PLACED_AMOUNTS; which++)
            buffer_u64(out, account->amounts[which]);
    }
    for (; which < AMOUNT_COUNT; which++)
        if (account->known >> which & 1)
            line_number(out, amount_fields[which], account->amounts[which]);
    if (account->has_uid)
        line_number(out, "uid", account->uid);
    buffer_add(out, "\n");
    return true;
}

/* An open record is kept as if it were closed, which it is for the next start. */
static void encode_usage(const struct usage *usage, struct buffer *out) {
    struct buffer lines = {0};
    if (usage->ledger.allocating || usage->journal.to_s)
        buffer_format(out, "books allocating=%d to=%" PRIu64 "\n", usage->ledger.allocating,
                      usage->journal.to_s);
    for (const struct run *run = usage->ledger.runs.first; run; run = run->next)
        buffer_format(out, "run job=%s first=%" PRIu64 " allocated=%" PRIu64 " unnamed=%d\n",
                      run->job, run->first_s, run->allocated_s, run->unnamed);
    buffer_add(&lines, usage->journal.closed.length ? usage->journal.closed.bytes : "");
    usage_print_open(usage, false, &lines);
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

void state_encode(struct saved_state *state, struct buffer *out) {
    buffer_format(out, HEADING "\nboot %s\n", state->boot);
    encode_kernel_cursor(state, out);
    for (enum vendor_id id = 0; id < VENDOR_COUNT; id++) {
        const struct registry *registry = &state->registries[id];
        if (!registry->known && !registry->count)
            continue;
        buffer_format(out, "backend %s %" PRIu64 " %" PRIu64 "\n", vendors[id].name,
                      registry->restarts, registry->rejected);
        for (size_t i = 0; i < registry->count; i++)
            encode_device(registry, registry->devices[i], out);
    }
    for (enum account_kind kind = 0; kind < ACCOUNT_KINDS; kind++)
        accounts_sweep(&state->usage.ledger.tables[kind], encode_account,
                       &(struct account_output){kind, out});
    encode_usage(&state->usage, out);
    buffer_add(out, "end\n");
}
