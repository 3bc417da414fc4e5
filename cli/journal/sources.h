/* The journal's folder, and which hosts' records have been met where in it. A record belongs to the
 * host that it names, whichever folder it is in. */
#pragma once

#include "cli/host.h"
#include "cli/key_index.h"

#include <pthread.h>

struct journals {
    struct folder folder;
    struct key_index sources;
    pthread_mutex_t adding; /* several hosts are read at once */
};

/* Its folder is not open yet. */
struct journals *journals_new(void);
void journals_free(struct journals *journal);

/* Adds it, unless it is known. */
void journal_add_source(struct journals *journal, const char *host, const char *folder,
                        const char *ending);
size_t journal_source_count(const struct journals *journal);
/* Its texts last as long as the journal. */
struct host_source journal_source(const struct journals *journal, size_t number);
