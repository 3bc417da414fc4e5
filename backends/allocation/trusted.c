#include "backends/allocation/trusted.h"

#include "backends/backend.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

bool trusted_is_unchanged(const struct stat *a, const struct stat *b) {
    return a->st_ino == b->st_ino && a->st_size == b->st_size && a->st_mode == b->st_mode &&
           a->st_uid == b->st_uid && a->st_mtim.tv_sec == b->st_mtim.tv_sec &&
           a->st_ctim.tv_sec == b->st_ctim.tv_sec && a->st_ctim.tv_nsec == b->st_ctim.tv_nsec;
}

const char *trusted_writers(const struct stat *file) {
    if (file->st_uid != 0 && file->st_uid != geteuid())
        return "it belongs neither to root nor to collectd's user";
    return file->st_mode & S_IWOTH ? "every user may write to it" : NULL;
}

static const char *distrust(const struct stat *file, size_t limit) {
    if (!S_ISREG(file->st_mode))
        return "it is not a plain file";
    return (uint64_t)file->st_size > limit ? "it is too large" : trusted_writers(file);
}

/* Another file may have taken the name since it was looked at. */
static int read_same_file(const char *path, const struct stat *seen, struct buffer *text) {
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY);
    if (fd < 0)
        return errno;
    struct stat opened;
    size_t size = (size_t)seen->st_size;
    int error = buffer_reserve(text, size) ? 0 : ENOMEM;
    if (!error && (fstat(fd, &opened) != 0 || !trusted_is_unchanged(seen, &opened) ||
                   read(fd, text->bytes, size) != (ssize_t)size))
        error = EAGAIN;
    if (!error)
        text->bytes[text->length = size] = '\0';
    close(fd);
    return error;
}

bool trusted_read(struct trusted_file *file, const char *path, const struct stat *now, size_t limit,
                  struct buffer *text) {
    if (trusted_is_unchanged(&file->seen, now)) {
        if (file->problem && !file->told)
            report_notice("%s is ignored: %s", path,
                          file->error ? strerror(file->error) : file->problem);
        file->told = file->problem;
        if (!file->error)
            return false;
    } else
        *file = (struct trusted_file){.seen = *now};
    file->problem = distrust(now, limit);
    file->error = file->problem ? 0 : read_same_file(path, now, text);
    if (file->error)
        file->problem = "it cannot be read";
    return true;
}
