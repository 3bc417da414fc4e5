#include "plugin/storage/state_file.h"

#include "plugin/output.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define MAX_STATE_BYTES (64U << 20)
#define MAX_DAMAGED_FILES 1000

/* Reads up to the limit. Returns 0 or an errno value. */
static int read_file(const char *path, struct buffer *text) {
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (fd < 0)
        return errno;
    int error = 0;
    for (ssize_t length = 1; length && !error && text->length < MAX_STATE_BYTES;) {
        length = buffer_reserve(text, 4096) ? read(fd, text->bytes + text->length, 4096) : -1;
        if (length >= 0)
            text->length += (size_t)length;
        else if (errno != EINTR)
            error = errno;
    }
    close(fd);
    return error;
}

/* Under a name that no earlier damaged file has. */
static void keep_damaged(struct state_file *file, size_t line) {
    char kept[PATH_MAX];
    for (int number = 1; number <= MAX_DAMAGED_FILES; number++) {
        text_format(kept, sizeof kept, number == 1 ? "%s.damaged" : "%s.damaged.%d", file->path,
                    number);
        if (access(kept, F_OK) != 0)
            break;
    }
    file->writable = rename(file->path, kept) == 0;
    output_log(LOG_ERR,
               "StateFile %s is damaged at line %zu, or is a later version's. Its sound lines are "
               "used; %s %s",
               file->path, line,
               file->writable ? "the file is kept as"
                              : "nothing is saved, as it cannot be renamed to",
               kept);
}

static void find_boot(char *boot, size_t size) {
    struct buffer text = {0};
    *boot = '\0';
    if (!read_file("/proc/sys/kernel/random/boot_id", &text) && text.length) {
        text.bytes[text.length - 1] = '\0';
        text_printable(boot, size, text.bytes);
    }
    buffer_free(&text);
}

void state_file_open(struct state_file *file, const char *path, struct saved_state *state) {
    *file = (struct state_file){.path = path, .writable = true};
    find_boot(state->boot, sizeof state->boot);

    struct stat status;
    struct buffer text = {0};
    bool special = stat(path, &status) == 0 && !S_ISREG(status.st_mode);
    int error = special ? 0 : read_file(path, &text);
    if (special || (error && error != ENOENT)) {
        file->writable = false;
        output_log(LOG_ERR,
                   "cannot use StateFile %s: %s. Names and totals will not survive a restart", path,
                   special ? "it is not a regular file" : strerror(error));
    } else if (!error) {
        if (text.length >= MAX_STATE_BYTES)
            output_log(LOG_ERR, "StateFile %s is read only up to the limit of %u MiB", path,
                       MAX_STATE_BYTES >> 20);
        size_t wrong_line = state_decode(text.bytes, text.length, state);
        if (wrong_line) {
            keep_damaged(file, wrong_line);
            text.length = 0;
            state_encode(state, &text);
            state_file_write(file, &text);
        }
    }
    buffer_free(&text);
}

/* O_EXCL, so that root never writes through a link that someone has put there. */
static int replace_file(const char *path, const struct buffer *text) {
    char draft[PATH_MAX];
    if (!text_format(draft, sizeof draft, "%s.new", path))
        return ENAMETOOLONG;
    unlink(draft);
    int fd = open(draft, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0644);
    if (fd < 0)
        return errno;
    int error = buffer_write(text, fd) && fsync(fd) == 0 ? 0 : errno;
    if (close(fd) != 0 && !error)
        error = errno;
    if (!error && rename(draft, path) != 0)
        error = errno;
    if (error)
        unlink(draft);
    return error;
}

void state_file_write(struct state_file *file, const struct buffer *text) {
    char problem[WHY_SIZE] = "";
    int error = file->writable ? replace_file(file->path, text) : 0;
    if (error)
        text_format(problem, sizeof problem,
                    "cannot write %s: %s. Until that is mended, names and totals will not survive "
                    "a restart",
                    file->path, strerror(error));
    complain(&file->complaint, LOG_ERR, "StateFile", problem, "is being written again");
}
