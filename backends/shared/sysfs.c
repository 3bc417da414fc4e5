#include "backends/shared/sysfs.h"

#include "backends/backend.h"
#include "backends/shared/timing.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <string.h>
#include <unistd.h>

void (*sysfs_observer)(int folder, const char *name, int flags);

static int open_in(int folder, const char *name, int flags) {
    if (folder < 0 && folder != AT_FDCWD)
        return folder;
    if (sysfs_observer)
        sysfs_observer(folder, name, flags);
    int fd = openat(folder, name, O_RDONLY | O_CLOEXEC | flags);
    return fd < 0 ? -errno : fd;
}

int sysfs_folder(const char *format, ...) {
    char name[PATH_MAX], path[PATH_MAX];
    FORMAT_ARGUMENTS(name, format);
    if (!text_format(path, sizeof path, "%s/%s", settings.sysroot, name))
        return -ENAMETOOLONG;
    return sysfs_subfolder(AT_FDCWD, path);
}

int sysfs_subfolder(int folder, const char *name) {
    return open_in(folder, name, O_DIRECTORY | O_PATH);
}

void sysfs_close(int folder) {
    if (folder >= 0)
        close(folder);
}

int sysfs_each(int folder, const char *name, sysfs_visit *visit, void *context) {
    int fd = open_in(folder, name, O_DIRECTORY);
    if (fd < 0)
        return fd;
    DIR *entries = fdopendir(fd);
    if (!entries) {
        close(fd);
        return -ENOMEM;
    }
    errno = 0;
    for (const struct dirent *entry; (entry = readdir(entries)); errno = 0)
        if (entry->d_name[0] != '.')
            visit(fd, entry->d_name, context);
    int error = -errno;
    closedir(entries);
    return error;
}

bool sysfs_has_more(int folder, const char *name, size_t most) {
    int fd = open_in(folder, name, O_DIRECTORY);
    DIR *entries = fd < 0 ? NULL : fdopendir(fd);
    if (!entries) {
        sysfs_close(fd);
        return false;
    }
    size_t count = 0;
    for (const struct dirent *entry; count <= most && (entry = readdir(entries));)
        count += entry->d_name[0] != '.';
    closedir(entries);
    return count > most;
}

bool sysfs_exists(int folder, const char *name) {
    int fd = open_in(folder, name, O_PATH);
    sysfs_close(fd);
    return fd >= 0;
}

int sysfs_open(int folder, const char *name) {
    return open_in(folder, name, 0);
}

ssize_t sysfs_bytes(int folder, const char *name, void *bytes, size_t size) {
    int fd = open_in(folder, name, 0);
    if (fd < 0)
        return fd;
    timing_start();
    ssize_t length = read(fd, bytes, size);
    if (length < 0)
        length = -errno;
    timing_end_file(name);
    close(fd);
    return length;
}

int sysfs_text(int folder, const char *name, char *text, size_t size) {
    ssize_t result = sysfs_bytes(folder, name, text, size);
    /* Archived trees are padded with NULs to the size that sysfs claims. */
    size_t length = result > 0 ? strnlen(text, (size_t)result) : 0;
    bool whole = length && text[length - 1] == '\n';
    text[whole ? length - 1 : 0] = '\0';
    if (result <= 0)
        return result ? (int)result : -ENODATA;
    return whole ? 0 : -EBADMSG;
}

int sysfs_number(int folder, const char *name, int64_t *value) {
    char text[32];
    int error = sysfs_text(folder, name, text, sizeof text);
    return error || text_i64(text, value) ? error : -EBADMSG;
}

void sysfs_link(int folder, const char *name, char *target, size_t size) {
    char path[PATH_MAX];
    ssize_t length = readlinkat(folder, name, path, sizeof path - 1);
    path[length > 0 ? length : 0] = '\0';
    text_copy(target, size, basename(path));
}

void sysfs_module_version(const char *module, char version[INFO_SIZE]) {
    int folder = sysfs_folder("sys/module/%s", module);
    sysfs_text(folder, "version", version, INFO_SIZE);
    sysfs_close(folder);
}

enum status sysfs_status(int error) {
    switch (-error) {
    case 0:
        return STATUS_VALUE;
    case ENOENT:
    case ENODATA:
    case EINVAL:
    case EOPNOTSUPP:
        return STATUS_UNSUPPORTED;
    case EACCES:
        return STATUS_DENIED;
    default: /* EPERM too: drivers say that during a reset */
        return STATUS_FAILED;
    }
}

bool sysfs_line(const char *text, const char *key, char *value, size_t size) {
    while (!text_starts(text, key)) {
        text = strchr(text, '\n');
        if (!text)
            return false;
        text++;
    }
    text += strlen(key);
    text_copy(value, min_u64(size, strcspn(text, "\n") + 1), text);
    return true;
}
