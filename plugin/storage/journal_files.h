/* A host's folder of the journal. */
#pragma once

#include "plugin/journal/journal.h"

#include <limits.h>

/* In place of an errno value: a file that this writer began has gone. A copy of it may have been
 * gathered, which a second file of that name would replace. */
#define NEEDS_NEW_WRITER (-1)

struct journal_files {
    char folder[PATH_MAX];
    uint32_t days;
    /* The now.log and the .open file that are there may have records that the state lacks. */
    bool rescue_now, rescue_open;
    uint64_t written; /* the bytes of closed records that have been appended, in all */
    uint64_t pruned_day;
    char open_path[PATH_MAX]; /* of the copy of the open records; empty for none */

    char writer[WRITER_SIZE];
    uint64_t begun_days[2]; /* the last even and the last odd day for which it has a file */
    uint64_t awaited_day;   /* by the state file it has one for this day; 0 once that was seen */
};

void journal_files_init(struct journal_files *files, const char *top, const struct journal *journal,
                        uint32_t days);
/* Appends what is new of the closed records, which end at byte `end` of all, and then replaces
 * now.log. Gives 0, an errno value or NEEDS_NEW_WRITER. */
int journal_files_write(struct journal_files *files, const char *writer,
                        const struct buffer *closed, uint64_t end, const struct buffer *now);
