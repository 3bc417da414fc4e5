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
    if (!buffer_read_file(&text, "/proc/sys/kernel/random/boot_id", size) && text.length) {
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
    int error = special ? 0 : buffer_read_file(&text, path, MAX_STATE_BYTES);
    if (special || (error && error != ENOENT && error != EFBIG)) {
        file->writable = false;
        output_log(LOG_ERR,
                   "cannot use StateFile %s: %s. Names and totals will not survive a restart", path,
                   special ? "it is not a regular file" : strerror(error));
    } else if (error != ENOENT) {
        if (error == EFBIG)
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
