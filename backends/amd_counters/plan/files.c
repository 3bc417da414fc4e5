/* Getting pmc files off the disk. */
#include "backends/amd_counters/plan/pmc.h"

#include <dirent.h>
#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#define MAX_FILE_BYTES (4 << 20)

static const char *keep_name(struct pmc *pmc, const char *path) {
    char **files = realloc(pmc->files, (pmc->file_count + 1) * sizeof *files);
    if (!files)
        return NULL;
    pmc->files = files;
    files[pmc->file_count] = strdup(path);
    return files[pmc->file_count++];
}

static void read_one(struct pmc *pmc, const char *path) {
    struct buffer text = {0};
    const char *name = keep_name(pmc, path);
    int error = name ? buffer_read_file(&text, path, MAX_FILE_BYTES) : ENOMEM;
    if (error)
        pmc_error(pmc, (struct pmc_place){path, 0}, "cannot read it: %s", strerror(error));
    else
        pmc_parse(pmc, name, text.bytes, text.length);
    buffer_free(&text);
}

static int is_visible(const struct dirent *entry) {
    return *entry->d_name != '.';
}

void pmc_read(struct pmc *pmc, const char *path) {
    struct dirent **entries;
    int count = scandir(path, &entries, is_visible, alphasort);
    if (count < 0) {
        read_one(pmc, path);
        return;
    }
    bool found = false;
    for (int i = 0; i < count; i++) {
        char file[PATH_MAX + NAME_MAX + 1];
        const char *ending = strrchr(entries[i]->d_name, '.');
        text_format(file, sizeof file, "%s%s%s", path, path[strlen(path) - 1] == '/' ? "" : "/",
                    entries[i]->d_name);
        if (ending && strcasecmp(ending, ".txt") == 0) {
            read_one(pmc, file);
            found = true;
        } else {
            text_printable(file, sizeof file, file);
            buffer_format(&pmc->unread, "%.900s: not read, since it is not a *.txt file\n", file);
        }
        free(entries[i]);
    }
    free(entries);
    if (!found)
        pmc_error(pmc, (struct pmc_place){path, 0}, "this folder has no *.txt file");
}
