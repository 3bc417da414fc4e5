/* Finds a host's files in the journal: now.log, and each one whose name starts with a day. */
#pragma once

#include "cli/journal/record.h"
#include "cli/journal/sources.h"
#include "cli/period.h"

typedef void journal_visitor(const struct journal_record *record, void *context);

/* The visitor meets only the host's own records. Another's add a source to the journal. */
struct journal_query {
    unsigned kinds;
    journal_visitor *visit;
    void *context;
};

/* Adds the sources that one of the journal's folders has, as far as a first look can tell. */
void journal_survey(struct journals *journal, const char *folder);

/* Visits the records of now.log. Of several, that is the one whose states are nearest to now. */
void journal_read_now(struct journals *journal, const struct host *host,
                      struct journal_query query);
/* How near those states are; FAR_FUTURE if there are none. */
int64_t journal_distance_s(struct journals *journal, const struct host *host);

/* Visits the records of now.log, and then of each day's files that can hold one between these
 * times, oldest first. The visitor also meets records outside the window, and records that were
 * written twice. */
void journal_read(struct journals *journal, const struct host *host, int64_t from, int64_t to,
                  struct journal_query query);

/* When the host's journal begins; FAR_FUTURE if it has none. RRD files answer for the time before.
 */
int64_t journal_start(struct journals *journal, const struct host *host);

struct journal_file {
    int64_t day; /* when it begins; 0 for now.log */
    const char *folder;
    char name[FILE_NAME_SIZE];
};

/* One host's files, for a reader that decides as it goes which days it needs. */
struct journal_days {
    struct journals *journal;
    const struct host *host;
    struct journal_file *files; /* oldest first */
    size_t file_count;
    int64_t *days; /* of those files, each once */
    size_t day_count;
    const char *needle; /* if set, `use` records that lack this text are passed over unread */
};

/* Visits the records of each now.log before it lists the days, so that a record which closes
 * meanwhile is met twice, and not missed. */
struct journal_days journal_days_open(struct journals *journal, const struct host *host,
                                      struct journal_query query);
/* The first of the days whose files can hold a record that ends after `time`. */
size_t journal_first_day(const struct journal_days *days, int64_t time);
void journal_read_day(const struct journal_days *days, size_t day, struct journal_query query);
void journal_days_close(struct journal_days *days);
