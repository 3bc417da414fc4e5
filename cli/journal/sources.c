#include "cli/journal/sources.h"

#include <stdlib.h>
#include <string.h>

struct journals *journals_new(void) {
    struct journals *journal = allocate(1, sizeof *journal);
    journal->folder.fd = -1;
    pthread_mutex_init(&journal->adding, NULL);
    return journal;
}

void journals_free(struct journals *journal) {
    folder_close(&journal->folder);
    key_index_free(&journal->sources);
    free(journal);
}

void journal_add_source(struct journals *journal, const char *host, const char *folder,
                        const char *ending) {
    char key[3 * FILE_NAME_SIZE];
    int size = snprintf(key, sizeof key, "%s%c%s%c%s", host, '\0', folder, '\0', ending) + 1;
    pthread_mutex_lock(&journal->adding);
    key_index_add(&journal->sources, key, min_u64(size, sizeof key));
    pthread_mutex_unlock(&journal->adding);
}

size_t journal_source_count(const struct journals *journal) {
    return journal->sources.count;
}

struct host_source journal_source(const struct journals *journal, size_t number) {
    const char *host = journal->sources.keys[number].bytes, *folder = host + strlen(host) + 1;
    return (struct host_source){host, folder, true, folder + strlen(folder) + 1};
}
