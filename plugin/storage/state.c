#include "plugin/storage/state.h"

#include <inttypes.h>

void state_init(struct saved_state *state, const struct config *config, uint64_t interval_ns) {
    for (enum vendor_id id = 0; id < VENDOR_COUNT; id++)
        state->registries[id] = (struct registry){.vendor = id};
    state->same_boot = state->in_doubt = state->partial = false;
    state->origin = (struct state_origin){.here = state->origin.here};
    state->kernel_cursor = (struct kernel_cursor){0};
    state->health.journal = state->usage.journal = &state->journal;
    ledger_init(&state->usage.ledger, config, interval_ns);
}

void state_free(struct saved_state *state) {
    for (enum vendor_id id = 0; id < VENDOR_COUNT; id++)
        registry_free(&state->registries[id]);
    health_free(&state->health);
    usage_free(&state->usage);
    journal_free(&state->journal);
}

/* Only the kernel log's news stays, and the waiting records if they bear this host's name. */
static void start_afresh(struct saved_state *state) {
    const struct config *config = state->usage.ledger.config;
    uint64_t interval_ns = state->usage.ledger.interval_ns;
    struct kernel_cursor cursor = state->kernel_cursor;
    struct events pending[VENDOR_COUNT] = {0};
    struct buffer waiting = {0};
    char host[sizeof state->journal.host];
    text_copy(host, sizeof host, state->journal.host);
    if (state->origin.written.name == state->origin.here.name)
        buffer_add(&waiting, buffer_text(&state->journal.closed));
    for (enum vendor_id id = 0; id < VENDOR_COUNT; id++)
        events_move(&pending[id], &state->registries[id].pending);

    state_free(state);
    state_init(state, config, interval_ns);
    if (*host)
        journal_init(&state->journal, host);
    state->journal.closed = waiting;
    state->kernel_cursor = cursor;
    for (enum vendor_id id = 0; id < VENDOR_COUNT; id++)
        state->registries[id].pending = pending[id];
}

bool state_settle_origin(struct saved_state *state, const struct backend_read *backend) {
    if (!origin_is_in_question(&state->origin))
        return true;
    enum origin_verdict verdict =
        origin_judge(&state->origin, state->usage.ledger.config, state->registries, backend);
    if (verdict == ORIGIN_OPEN)
        return false;
    if (verdict == ORIGIN_FOREIGN) {
        output_log(LOG_WARNING, "StateFile is another host's, as from a disk image. Names and "
                                "totals start afresh");
        start_afresh(state);
    } else if (*state->journal.host) {
        state_change_writer(state); /* it may be a copy all the same, and the original in use */
    }
    state->origin.written = state->origin.here;
    return true;
}

void state_close_records(struct saved_state *state) {
    health_close_records(&state->health);
    usage_close_records(&state->usage);
}

void state_change_writer(struct saved_state *state) {
    state_close_records(state);
    journal_draw_writer(&state->journal);
}

/* The clock will pass the old records' times again, and a new record must not take their place. */
void state_follow_clock(struct saved_state *state, uint64_t now_s) {
    struct journal *journal = &state->journal;
    if (!*journal->host || journal->to_s <= now_s + LONGEST_WAIT_S)
        return;
    output_log(LOG_WARNING,
               "JournalDir: the clock has gone back by %" PRIu64
               " seconds. Records up to the Unix time %" PRIu64 " keep the times that it gave them",
               journal->to_s - now_s, journal->to_s);
    state_change_writer(state);
}

void state_print_open(const struct saved_state *state, bool for_now, struct buffer *out) {
    health_print_open(&state->health, for_now, out);
    usage_print_open(&state->usage, for_now, out);
}
