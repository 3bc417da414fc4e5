#include "plugin/storage/state.h"

void state_init(struct saved_state *state, const struct config *config, uint64_t interval_ns) {
    for (enum vendor_id id = 0; id < VENDOR_COUNT; id++)
        state->registries[id] = (struct registry){.vendor = id};
    state->same_boot = state->in_doubt = false;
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

void state_print_open(const struct saved_state *state, bool for_now, struct buffer *out) {
    health_print_open(&state->health, for_now, out);
    usage_print_open(&state->usage, for_now, out);
}
