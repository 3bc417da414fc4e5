/* The records of one file, gzipped or not, and however an editor has ended its lines. */
#pragma once

#include "cli/folder.h"
#include "cli/journal/record.h"

struct line_reading {
    unsigned kinds;
    const char *needle; /* if set, `use` records that lack this text are passed over unread */
    /* False ends the reading. */
    bool (*visit)(struct journal_record *record, void *context);
    void *context;
};

/* `name` is a path in the folder. Warns of what it has to skip, but not of a missing file. */
void lines_read(const struct folder *folder, const char *name, struct line_reading reading);
