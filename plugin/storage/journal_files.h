/* A host's folder of the journal. */
#pragma once

#include "plugin/journal/line.h"

#include <limits.h>

struct journal_files {
    char folder[PATH_MAX];
    uint32_t days;
    bool rescue;      /* the now.log that is there may have records that the state lacks */
    uint64_t written; /* the bytes of closed records that have been appended, in all */
    uint64_t pruned_day;
};

void journal_files_init(struct journal_files *files, const char *top, const char *host,
                        uint32_t days);
/* Appends what is new of the closed records, which end at byte `end` of all, and then replaces
 * now.log. Gives 0 or an errno value. */
int journal_files_write(struct journal_files *files, const struct buffer *closed, uint64_t end,
                        const struct buffer *now);
