#include "plugin/storage/files.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <limits.h>
#include <sys/stat.h>
#include <unistd.h>

/* Not every file system can, and then nothing more can be done. */
static void sync_folder_of(const char *path) {
    char copy[PATH_MAX];
    text_copy(copy, sizeof copy, path);
    int fd = open(dirname(copy), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (fd >= 0) {
        fsync(fd);
        close(fd);
    }
}

static int write_and_close(int fd, const struct buffer *text, bool durable) {
    int error = buffer_write(text, fd) && (!durable || fsync(fd) == 0) ? 0 : errno;
    return close(fd) != 0 && !error ? errno : error;
}

/* O_EXCL, so that root never writes through a link that someone has put there. */
int file_replace(const char *path, const struct buffer *text, mode_t mode, bool durable) {
    char draft[PATH_MAX];
    if (!text_format(draft, sizeof draft, "%s.new", path))
        return ENAMETOOLONG;
    unlink(draft);
    int fd = open(draft, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
    if (fd < 0)
        return errno;
    int error = write_and_close(fd, text, durable);
    /* ext4 writes out a file that is renamed over another, but not one that is exchanged. */
    bool exchanged =
        !error && !durable && renameat2(AT_FDCWD, draft, AT_FDCWD, path, RENAME_EXCHANGE) == 0;
    if (!error && !exchanged && rename(draft, path) != 0)
        error = errno;
    if (error || exchanged)
        unlink(draft);
    else if (durable)
        sync_folder_of(path);
    return error;
}

int file_append(const char *path, const struct buffer *text) {
    int fd = open(path, O_RDWR | O_APPEND | O_CREAT | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC, 0666);
    if (fd < 0)
        return errno;
    char last = '\n';
    off_t size = lseek(fd, 0, SEEK_END);
    if (size < 0 || (size && pread(fd, &last, 1, size - 1) < 0) ||
        (last != '\n' && write(fd, "\n", 1) < 0)) {
        int error = errno;
        close(fd);
        return error;
    }
    int error = write_and_close(fd, text, true);
    if (!size)
        sync_folder_of(path);
    return error;
}
