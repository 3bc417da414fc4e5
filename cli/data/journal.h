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

/* One host's files, for a reader that decides as it goes which days it needs. */
struct journal_days {
    struct folder folder;
    int64_t *days; /* when each file's day begins, oldest first */
    size_t day_count;
    const char *needle; /* if set, `use` records that lack this text are passed over unread */
};

/* Visits the records of now.log before it lists the days, so that a record which closes meanwhile
 * is met twice, and not missed. False if the host has no journal. */
bool journal_days_open(struct journal_days *files, const struct tree *tree, const char *host,
                       struct journal_query query);
/* The first of the days whose file can hold a record that ends after `time`. */
size_t journal_first_day(const struct journal_days *files, int64_t time);
void journal_read_day(const struct journal_days *files, size_t day, struct journal_query query);
void journal_days_close(struct journal_days *files);
