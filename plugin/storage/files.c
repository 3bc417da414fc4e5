#include "plugin/storage/files.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <limits.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* Whatever the umask, only collectd's user may write. */
#define FILE_MODE 0644
#define FOLDER_MODE 0755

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
static int create(const char *path) {
    const int flags = O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC;
    int fd = open(path, flags, FILE_MODE);
    if (fd >= 0 || errno != EEXIST)
        return fd;
    unlink(path);
    return open(path, flags, FILE_MODE);
}

int file_replace(const char *path, const char *draft, const struct buffer *text, bool durable) {
    int fd = create(draft);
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
    int fd =
        open(path, O_RDWR | O_APPEND | O_CREAT | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC, FILE_MODE);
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

int file_make_folders(const char *folder) {
    if (access(folder, F_OK) == 0)
        return 0;
    char path[PATH_MAX];
    for (const char *end = folder; *end;) {
        end = strchrnul(end + 1, '/');
        text_copy(path, (size_t)(end - folder) + 1, folder);
        if (mkdir(path, FOLDER_MODE) != 0 && errno != EEXIST)
            return errno;
    }
    return 0;
}

int file_reserve(const char *path, size_t bytes) {
    int fd = create(path);
    if (fd < 0)
        return errno;
    int error = fallocate(fd, FALLOC_FL_KEEP_SIZE, 0, (off_t)bytes) == 0 ? 0 : errno;
    close(fd);
    return error;
}

bool file_is_private(const struct stat *status) {
    return status->st_uid == geteuid() && !(status->st_mode & (S_IRWXG | S_IRWXO));
}
