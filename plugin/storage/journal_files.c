#include "plugin/storage/journal_files.h"

#include "plugin/storage/files.h"

#include <dirent.h>
#include <errno.h>
#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define MAX_NOW_BYTES (64U << 20)

void journal_files_init(struct journal_files *files, const char *top, const char *host,
                        uint32_t days) {
    *files = (struct journal_files){.days = days};
    text_join(files->folder, sizeof files->folder, top, '/', host);
}

static int is_day_file(const struct dirent *entry) {
    return fnmatch("[0-9][0-9][0-9][0-9]-[0-9][0-9]-[0-9][0-9].log", entry->d_name, 0) == 0;
}

static void prune(const struct journal_files *files) {
    struct dirent **entries;
    int count = scandir(files->folder, &entries, is_day_file, alphasort);
    for (int i = 0; i < count; i++) {
        char path[PATH_MAX];
        text_join(path, sizeof path, files->folder, '/', entries[i]->d_name);
        if ((uint32_t)(count - i) > files->days)
            unlink(path);
        free(entries[i]);
    }
    if (count >= 0)
        free(entries);
}

/* Appends the lines at the start that are of one day, and gives their length. */
static int append_day(struct journal_files *files, char *lines, size_t *length) {
    uint64_t day = line_time_s(lines) / DAY_S;
    char *end = lines, name[32], path[PATH_MAX];
    struct tm date;
    while (*end && line_time_s(end) / DAY_S == day) {
        end = strchrnul(end, '\n');
        end += *end == '\n';
    }
    *length = (size_t)(end - lines);
    strftime(name, sizeof name, "%Y-%m-%d.log", gmtime_r(&(time_t){(time_t)(day * DAY_S)}, &date));
    text_join(path, sizeof path, files->folder, '/', name);
    int error = file_append(path, &(struct buffer){lines, *length, *length, false});
    if (day != files->pruned_day) /* also after a failure, since it may make room */
        prune(files);
    files->pruned_day = day;
    return error;
}

static int append(struct journal_files *files, char *lines, uint64_t *written) {
    for (size_t length; lines && *lines; lines += length) {
        int error = append_day(files, lines, &length);
        if (error)
            return error;
        *written += length;
    }
    return 0;
}

static int rescue_open_records(struct journal_files *files, const char *now_path) {
    struct buffer old = {0}, records = {0};
    buffer_read_file(&old, now_path, MAX_NOW_BYTES);
    for (char *rest = old.bytes; old.length && *rest;) {
        const char *line = text_cut(&rest, '\n');
        if (line_is_whole(line) && line_is_of(line, JOURNAL_SPANS)) {
            buffer_add(&records, line);
            buffer_add(&records, "\n");
        }
    }
    int error = append(files, records.bytes, &(uint64_t){0});
    files->rescue = error;
    buffer_free(&old);
    buffer_free(&records);
    return error;
}

static int make_folders(const struct journal_files *files) {
    if (access(files->folder, F_OK) == 0)
        return 0;
    char path[PATH_MAX];
    for (const char *end = files->folder; *end;) {
        end = strchrnul(end + 1, '/');
        text_copy(path, (size_t)(end - files->folder) + 1, files->folder);
        if (mkdir(path, 0777) != 0 && errno != EEXIST)
            return errno;
    }
    return 0;
}

int journal_files_write(struct journal_files *files, const struct buffer *closed, uint64_t end,
                        const struct buffer *now) {
    char now_path[PATH_MAX];
    text_join(now_path, sizeof now_path, files->folder, '/', "now.log");
    int error = make_folders(files);
    if (!error && files->rescue)
        error = rescue_open_records(files, now_path);
    if (!error && end > files->written)
        error =
            append(files, closed->bytes + closed->length - (end - files->written), &files->written);
    return error ? error : file_replace(now_path, now, 0666, false);
}
