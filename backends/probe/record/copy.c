#include "backends/probe/record/copy.h"

#include "backends/probe/isolate.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static int root;
static bool *failed; /* in any child */

bool copy_open(const char *folder) {
    if (mkdir(folder, 0777) != 0 && errno != EEXIST)
        return false;
    DIR *entries = opendir(folder);
    if (!entries)
        return false;
    bool empty = true;
    for (const struct dirent *entry; (entry = readdir(entries));)
        empty &= strcmp(entry->d_name, ".") == 0 || strcmp(entry->d_name, "..") == 0;
    root = fcntl(dirfd(entries), F_DUPFD_CLOEXEC, 0);
    closedir(entries);
    failed = isolate_share(sizeof *failed);
    if (!empty)
        errno = ENOTEMPTY;
    return empty && root >= 0;
}

void copy_fail(const char *path, const char *why) {
    if (!*failed)
        fprintf(stderr, "accel-probe: cannot record %s: %s\n", path, why);
    *failed = true;
}

bool copy_is_whole(void) {
    return !*failed;
}

static void check(const char *path, int result) {
    if (result < 0 && errno != EEXIST)
        copy_fail(path, strerror(errno));
}

static void make_parents(const char *path) {
    char parent[PATH_MAX];
    for (const char *slash = path; (slash = strchr(slash, '/')); slash++) {
        text_copy(parent, min_u64(sizeof parent, (size_t)(slash - path) + 1), path);
        check(parent, mkdirat(root, parent, 0777));
    }
}

void copy_folder(const char *path) {
    make_parents(path);
    check(path, mkdirat(root, path, 0777));
}

void copy_link(const char *path, const char *target) {
    make_parents(path);
    check(path, symlinkat(target, root, path));
}

void copy_file(const char *path, const void *bytes, size_t size) {
    make_parents(path);
    int fd = openat(root, path, O_WRONLY | O_CREAT | O_APPEND | O_NOFOLLOW | O_CLOEXEC, 0666);
    check(path, fd);
    if (fd < 0)
        return;
    errno = ENOSPC; /* what a short write means */
    if (size && write(fd, bytes, size) != (ssize_t)size)
        check(path, -1);
    check(path, close(fd));
}

void copy_text(const char *path, const char *format, ...) {
    char text[1024];
    FORMAT_ARGUMENTS(text, format);
    copy_file(path, text, strlen(text));
}

bool copy_has(const char *path) {
    struct stat file;
    return fstatat(root, path, &file, AT_SYMLINK_NOFOLLOW) == 0 && file.st_size > 0;
}
