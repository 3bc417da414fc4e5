/* Getting pmc files off the disk. */
#include "backends/amd_counters/plan/pmc.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

#define MAX_FILE_BYTES (4 << 20)
#define CHUNK_BYTES 65536

static const char *keep_name(struct pmc *pmc, const char *path) {
    char **files = realloc(pmc->files, (pmc->file_count + 1) * sizeof *files);
    if (!files)
        return NULL;
    pmc->files = files;
    files[pmc->file_count] = strdup(path);
    return files[pmc->file_count++];
}

/* Gives 0 or an errno value. */
static int load(const char *path, struct buffer *text) {
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY), error = 0;
    if (fd < 0)
        return errno;
    for (ssize_t length = 1; length && !error;) {
        if (text->length > MAX_FILE_BYTES)
            error = EFBIG;
        else if (!buffer_reserve(text, CHUNK_BYTES))
            error = ENOMEM;
        else if ((length = read(fd, text->bytes + text->length, CHUNK_BYTES)) < 0)
            error = errno;
        else
            text->bytes[text->length += (size_t)length] = '\0';
    }
    close(fd);
    return error;
}

static void read_one(struct pmc *pmc, const char *path) {
    struct buffer text = {0};
    const char *name = keep_name(pmc, path);
    int error = name ? load(path, &text) : ENOMEM;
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
            buffer_add(&pmc->unread, file);
            buffer_add(&pmc->unread, ": not read, since it is not a *.txt file\n");
        }
        free(entries[i]);
    }
    free(entries);
    if (!found)
        pmc_error(pmc, (struct pmc_place){path, 0}, "this folder has no *.txt file");
}
