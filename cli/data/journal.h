/* Reads the journal: DIR/HOST/YYYY-MM-DD.log and DIR/HOST/now.log. docs/journal.md has the format.
 */
#pragma once

#include "cli/data/tree.h"

/* These are bits, so that a reader can ask for several kinds. */
enum journal_kind {
    JOURNAL_EVENT = 1,
    JOURNAL_USE = 2,
    JOURNAL_DEVICE = 4,
    JOURNAL_STATE = 8,
    JOURNAL_PROCESS = 16
};

/* A text that the line lacks is "", a time is 0, and a number is NaN. The texts are printable, and
 * last until the visitor returns. */
struct journal_record {
    enum journal_kind kind;
    bool open; /* it is from now.log */
    const char *host, *device, *part, *uuid;
    const char *user, *job, *account, *cluster, *partition, *name, *command;
    const char *type, *severity, *text, *reason;
    int64_t time;     /* of an event, a state or a process */
    int64_t from, to; /* of use or a device, where from < to; both are `time` for the others */
    int64_t run, idle_since;
    double energy_mj, seen_ms, allocated_ms, held_ms, busy_ms, peak_memory;
    double code, state, interval, pid, count, memory;
};

/* Takes a line without its newline, and changes it. False if it is torn or damaged, or of none of
 * these kinds. */
bool journal_parse(char *line, unsigned kinds, struct journal_record *record);

typedef void journal_visitor(const struct journal_record *record, void *context);

struct journal_query {
    unsigned kinds;
    journal_visitor *visit;
    void *context;
};

/* Visits the records of now.log. False if the host has none. */
bool journal_read_now(const struct tree *tree, const char *host, struct journal_query query);

/* Visits the records of now.log, and then of each day's file that can hold one between these times,
 * oldest first. The visitor also meets records outside the window, and records that were written
 * twice. False if the host has no journal. */
bool journal_read(const struct tree *tree, const char *host, int64_t from, int64_t to,
                  struct journal_query query);
