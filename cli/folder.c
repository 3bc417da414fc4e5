#include "cli/folder.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

bool folder_open(struct folder *folder, const struct folder *parent, const char *prefix,
                 const char *name) {
    char whole[sizeof folder->path];
    text_format(whole, sizeof whole, "%s%s", prefix, name);
    text_format(folder->path, sizeof folder->path, "%s%s%s", parent ? parent->path : "",
                parent ? "/" : "", whole);
    folder->fd = -1;
    if (parent && parent->fd < 0)
        return false;
    folder->fd = openat(parent ? parent->fd : AT_FDCWD, whole, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (folder->fd < 0 && errno != ENOENT && errno != ENOTDIR)
        warn_of_skipped(folder->path, strerror(errno));
    return folder->fd >= 0;
}

void folder_close(struct folder *folder) {
    if (folder->fd >= 0)
        close(folder->fd);
    folder->fd = -1;
}

int natural_order(const void *a, const void *b) {
    return strverscmp(a, b);
}

struct names folder_list(const struct folder *folder, const char *prefix, const char *suffix) {
    struct names names = {0};
    int fd = openat(folder->fd, ".", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    DIR *dir = fd < 0 ? NULL : fdopendir(fd);
    if (!dir) {
        warn_of_skipped(folder->path, strerror(errno));
        return names;
    }
    size_t before = strlen(prefix), after = strlen(suffix);
    for (const struct dirent *entry; (entry = readdir(dir));) {
        const char *name = entry->d_name;
        size_t length = strlen(name);
        if (*name != '.' && length > before + after && text_starts(name, prefix) &&
            strcmp(name + length - after, suffix) == 0)
            text_copy(*APPEND(names.items, names.count), length - before - after + 1,
                      name + before);
    }
    closedir(dir);
    if (names.count)
        qsort(names.items, names.count, sizeof *names.items, natural_order);
    return names;
}
