/* Finds the journal's files, DIR/HOST/YYYY-MM-DD.log and DIR/HOST/now.log, and reads them. */
#pragma once

#include "cli/folder.h"
#include "cli/journal/record.h"
#include "cli/period.h"

typedef void journal_visitor(const struct journal_record *record, void *context);

struct journal_query {
    unsigned kinds;
    journal_visitor *visit;
    void *context;
};

/* Visits the records of now.log. False if the host has none. */
bool journal_read_now(const struct folder *journal, const char *host, struct journal_query query);

/* Visits the records of now.log, and then of each day's file that can hold one between these times,
 * oldest first. The visitor also meets records outside the window, and records that were written
 * twice. False if the host has no journal. */
bool journal_read(const struct folder *journal, const char *host, int64_t from, int64_t to,
                  struct journal_query query);

/* When the host's journal begins; FAR_FUTURE if it has none. RRD files answer for the time before.
 */
int64_t journal_start(const struct folder *journal, const char *host);

/* One host's files, for a reader that decides as it goes which days it needs. */
struct journal_days {
    struct folder folder;
    int64_t *days; /* when each file's day begins, oldest first */
    size_t day_count;
    const char *needle; /* if set, `use` records that lack this text are passed over unread */
};

/* Visits the records of now.log before it lists the days, so that a record which closes meanwhile
 * is met twice, and not missed. False if the host has no journal. */
bool journal_days_open(struct journal_days *files, const struct folder *journal, const char *host,
                       struct journal_query query);
/* The first of the days whose file can hold a record that ends after `time`. */
size_t journal_first_day(const struct journal_days *files, int64_t time);
void journal_read_day(const struct journal_days *files, size_t day, struct journal_query query);
void journal_days_close(struct journal_days *files);
