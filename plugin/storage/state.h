/* All that outlives collectd, and its text. Pure. docs/state-file.md describes the format. */
#pragma once

#include "plugin/health/health.h"
#include "plugin/health/kernel_log.h"
#include "plugin/storage/origin.h"
#include "plugin/usage/usage.h"

struct saved_state {
    char boot[40];  /* names this boot: counters and monotonic times mean nothing in another */
    bool same_boot; /* the state file was written in this boot */
    bool in_doubt;  /* totals may have been sent since it was written, so nothing is caught up */
    struct state_origin origin;
    struct kernel_cursor kernel_cursor;
    struct registry registries[VENDOR_COUNT];
    struct health health;
    struct usage usage;
    struct journal journal;
};

void state_init(struct saved_state *state, const struct config *config, uint64_t interval_ns);
void state_free(struct saved_state *state);

/* Before each read. False until it is known whether the state is this host's. One that is not is
 * then dropped. */
bool state_settle_origin(struct saved_state *state, const struct backend_read *backend);

/* As journal_print, for all devices and backends. */
void state_print_open(const struct saved_state *state, bool for_now, struct buffer *out);

void state_encode(struct saved_state *state, struct buffer *out);

/* Takes every line that makes sense into an empty state, destroying the bytes. Returns 0 if that
 * was all of them, else the number of the first line that is wrong or missing. */
size_t state_decode(char *bytes, size_t length, struct saved_state *state);
