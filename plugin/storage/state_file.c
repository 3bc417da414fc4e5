#include "plugin/storage/state_file.h"

#include "plugin/output.h"
#include "plugin/storage/files.h"
#include "plugin/storage/state_text.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#define MAX_DAMAGED_FILES 1000
#define RESERVE_BYTES (1U << 20)

static int replace(const char *path, const struct buffer *text, bool durable) {
    char draft[PATH_MAX];
    if (!text_format(draft, sizeof draft, "%s.new", path))
        return ENAMETOOLONG;
    return file_replace(path, draft, text, durable);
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
    if (!buffer_read_file(&text, "/proc/sys/kernel/random/boot_id", size) && text.length) {
        text.bytes[text.length - 1] = '\0';
        text_printable(boot, size, text.bytes);
    }
    buffer_free(&text);
}

bool state_file_lock(const char *path) {
    char name[PATH_MAX];
    text_format(name, sizeof name, "%s.lock", path);
    int flags = O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK,
        fd = open(name, flags | O_RDWR | O_CREAT, 0600);
    if (fd < 0)
        fd = open(name, flags | O_RDONLY);
    /* An ordinary user's collectd -T can open neither the daemon's lock nor write beside it. */
    if (fd < 0)
        return errno != EACCES || access(name, F_OK) != 0 || access(dirname(name), W_OK) == 0;
    if (flock(fd, LOCK_EX | LOCK_NB) == 0)
        return true;
    bool taken = errno == EWOULDBLOCK;
    close(fd);
    return !taken;
}

static void name_files(struct state_file *file, const char *path) {
    text_copy(file->path, sizeof file->path, path);
    text_format(file->recent, sizeof file->recent, "%s.recent", path);
    text_format(file->reserve, sizeof file->reserve, "%s.reserve", path);
}

static uint64_t modified_ns(const char *path) {
    struct stat status = {0};
    stat(path, &status);
    return (uint64_t)status.st_mtim.tv_sec * SECOND_NS + (uint64_t)status.st_mtim.tv_nsec;
}

/* After a power cut the copy may be empty, have holes, or be older than the file. */
static void prefer_recent(const struct state_file *file, const char *boot, struct buffer *text) {
    char start[80];
    struct buffer recent = {0};
    text_format(start, sizeof start, HEADING "\nboot %s\n", boot);
    bool whole =
        !buffer_read_file(&recent, file->recent, MAX_STATE_BYTES) && state_is_whole(&recent);
    if (whole &&
        (text_starts(recent.bytes, start) || modified_ns(file->recent) > modified_ns(file->path))) {
        buffer_free(text);
        *text = recent;
    } else
        buffer_free(&recent);
}

static void prefer_unsaved(struct state_file *file, struct buffer *text) {
    struct buffer copy = {0};
    unsaved_open(&file->unsaved, file->path, &copy);
    if (!file->writable || !*file->unsaved.path) {
        buffer_free(&copy);
    } else if (file->unsaved.whole) {
        output_log(LOG_NOTICE,
                   "StateFile: going on from %s, which the last collectd could not save",
                   file->unsaved.path);
        buffer_free(text);
        *text = copy;
    } else {
        output_log(LOG_ERR,
                   "StateFile: the last collectd could not save its state. Totals may "
                   "fall, and the records that it could not write to the journal are lost");
    }
}

/* A state that cannot be written now may not have been written by the last collectd either. */
static bool is_in_doubt(const struct state_file *file, const struct buffer *text) {
    if (file->unsaved.whole)
        return false;
    return *file->unsaved.path || replace(file->recent, text, false);
}

static void complete(const struct state_file *file, struct saved_state *state) {
    struct buffer whole = {0};
    buffer_read_file(&whole, file->path, MAX_STATE_BYTES);
    state_complete(&whole, state);
    buffer_free(&whole);
}

static void decode(struct state_file *file, struct buffer *text, struct saved_state *state) {
    state->in_doubt = !file->writable || is_in_doubt(file, text);
    size_t wrong_line = state_decode(text->bytes, text->length, state);
    if (state->partial)
        complete(file, state);
    if (!wrong_line || !file->writable)
        return;
    unlink(file->recent);
    keep_damaged(file, wrong_line);
    text->length = 0;
    state_encode(state, text);
    state_file_write(file, text);
}

void state_file_open(struct state_file *file, const char *path, bool ours,
                     struct saved_state *state) {
    *file = (struct state_file){.writable = ours};
    name_files(file, path);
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
    } else {
        if (error == EFBIG)
            output_log(LOG_ERR, "StateFile %s is read only up to the limit of %u MiB", path,
                       MAX_STATE_BYTES >> 20);
        if (error != ENOENT)
            prefer_recent(file, state->boot, &text);
    }
    if (ours)
        prefer_unsaved(file, &text);
    if (text.length || (!special && !error))
        decode(file, &text, state);
    buffer_free(&text);
}

int state_file_write(const struct state_file *file, const struct buffer *text) {
    return file->writable ? replace(file->path, text, true) : 0;
}

int state_file_write_recent(const struct state_file *file, const struct buffer *text) {
    int error = file->writable ? replace(file->recent, text, false) : EPERM;
    if (error)
        unlink(file->recent);
    /* The copy counts only beside the file, so that deleting the file starts afresh. */
    else if (access(file->path, F_OK) != 0 && rename(file->recent, file->path) != 0)
        error = errno;
    return error;
}

void state_file_reserve(const struct state_file *file, bool hold) {
    if (hold && file->writable)
        file_reserve(file->reserve, RESERVE_BYTES);
    else if (file->writable)
        unlink(file->reserve);
}
