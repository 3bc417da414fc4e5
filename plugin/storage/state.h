/* All that outlives collectd, and its text. Pure. docs/formats.md describes the format. */
#pragma once

#include "plugin/health/health.h"
#include "plugin/health/kernel_log.h"
#include "plugin/storage/origin.h"
#include "plugin/usage/usage.h"

#define MAX_STATE_BYTES (64U << 20)

struct saved_state {
    char boot[40];  /* names this boot: counters and monotonic times mean nothing in another */
    bool same_boot; /* the state file was written in this boot */
    bool in_doubt;  /* totals may have been sent since it was written, so nothing is caught up */
    struct state_origin origin;
    bool partial; /* it was decoded from a partial text */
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

void state_close_records(struct saved_state *state);
/* Closes them, and lets the journal go on under a new writer. */
void state_change_writer(struct saved_state *state);
/* Before each read. If the clock has gone far back, the journal goes on under a new writer. */
void state_follow_clock(struct saved_state *state, uint64_t now_s);

/* As journal_print, for all devices and backends. */
void state_print_open(const struct saved_state *state, bool for_now, struct buffer *out);

void state_encode(struct saved_state *state, struct buffer *out);
/* Without the rows that are asleep. It needs a whole text from after they fell asleep. */
void state_encode_partial(struct saved_state *state, struct buffer *out);

/* Whether it has its first and its last line, and no hole. */
bool state_is_whole(const struct buffer *text);
/* Takes every line that makes sense into an empty state, destroying the bytes. Returns 0 if that
 * was all of them, else the number of the first line that is wrong or missing. */
size_t state_decode(char *bytes, size_t length, struct saved_state *state);
/* After that: takes the rows that a partial text lacked from a whole one, destroying its bytes. */
void state_complete(struct buffer *whole, struct saved_state *state);
