#include "plugin/storage/journal_files.h"

#include "plugin/storage/files.h"

#include <dirent.h>
#include <errno.h>
#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define MAX_NOW_BYTES (64U << 20)
#define DATE_LENGTH (sizeof "YYYY-MM-DD" - 1)

void journal_files_init(struct journal_files *files, const char *top, const struct journal *journal,
                        uint32_t days) {
    *files = (struct journal_files){.days = days};
    text_join(files->folder, sizeof files->folder, top, '/', journal->host);
    text_copy(files->writer, WRITER_SIZE, journal->writer);
    if (journal->to_s)
        files->awaited_day = (journal->to_s - 1) / DAY_S;
    files->begun_days[files->awaited_day % 2] = files->awaited_day;
}

static void name_date(char date[DATE_LENGTH + 1], uint64_t day) {
    struct tm parts = {0};
    gmtime_r(&(time_t){(time_t)(day * DAY_S)}, &parts);
    if (!strftime(date, DATE_LENGTH + 1, "%Y-%m-%d", &parts))
        *date = '\0';
}

static void name_day_file(char path[PATH_MAX], const struct journal_files *files, uint64_t day,
                          const char *ending) {
    char date[DATE_LENGTH + 1];
    name_date(date, day);
    text_format(path, PATH_MAX, "%s/%s.%s.%s", files->folder, date, files->writer, ending);
}

static int is_day_file(const struct dirent *entry) {
    static const char *const patterns[] = {"[0-9][0-9][0-9][0-9]-[0-9][0-9]-[0-9][0-9]*.log*",
                                           "[0-9][0-9][0-9][0-9]-[0-9][0-9]-[0-9][0-9].*.open*"};
    return fnmatch(patterns[0], entry->d_name, 0) == 0 ||
           fnmatch(patterns[1], entry->d_name, 0) == 0;
}

static int newest_first(const struct dirent **a, const struct dirent **b) {
    return strcmp((*b)->d_name, (*a)->d_name);
}

/* Days after this one do not count, since a wrong clock may have named them. */
static void prune(const struct journal_files *files, uint64_t day) {
    struct dirent **entries;
    char date[DATE_LENGTH + 1], path[PATH_MAX];
    name_date(date, day);
    uint32_t days = 1;
    int count = scandir(files->folder, &entries, is_day_file, newest_first);
    for (int i = 0; i < count; i++) {
        const char *name = entries[i]->d_name;
        if (strncmp(name, date, DATE_LENGTH) < 0) {
            text_copy(date, sizeof date, name);
            days++;
        }
        text_join(path, sizeof path, files->folder, '/', name);
        if (days > files->days)
            unlink(path);
        free(entries[i]);
    }
    if (count >= 0)
        free(entries);
}

static bool has_gone(const struct journal_files *files, uint64_t day) {
    char path[PATH_MAX];
    name_day_file(path, files, day, "log");
    return files->begun_days[day % 2] == day && access(path, F_OK) != 0 && errno == ENOENT;
}

/* Appends the lines at the start that are of one day, and gives their length. */
static int append_day(struct journal_files *files, char *lines, size_t *length) {
    uint64_t day = line_time_s(lines) / DAY_S;
    if (has_gone(files, day))
        return NEEDS_NEW_WRITER;
    const char *end = lines;
    while (*end && line_time_s(end) / DAY_S == day)
        end = line_after(end);
    *length = (size_t)(end - lines);
    char path[PATH_MAX];
    name_day_file(path, files, day, "log");
    int error = file_append(path, &(struct buffer){lines, *length, *length, false});
    if (!error)
        files->begun_days[day % 2] = max_u64(files->begun_days[day % 2], day);
    if (day != files->pruned_day) /* also after a failure, since it may make room */
        prune(files, day);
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

/* Takes the whole records that have a span, destroying the text. Gives their earliest day. */
static uint64_t take_spans(struct buffer *text, struct buffer *spans) {
    uint64_t from_s = UINT64_MAX;
    for (char *rest = text->bytes; text->length && *rest;) {
        char *line = text_cut(&rest, '\n');
        line[strcspn(line, "\r")] = '\0';
        if (!line_is_of(line, JOURNAL_SPANS) || !line_is_whole(line))
            continue;
        buffer_add(spans, line);
        buffer_add(spans, "\n");
        from_s = min_u64(from_s, line_time_s(line));
    }
    return from_s / DAY_S;
}

/* Appends the open records of a file that is about to be replaced. */
static int rescue(struct journal_files *files, const char *path) {
    struct buffer old = {0}, spans = {0};
    buffer_read_file(&old, path, MAX_NOW_BYTES);
    take_spans(&old, &spans);
    int error = append(files, spans.bytes, &(uint64_t){0});
    buffer_free(&old);
    buffer_free(&spans);
    return error;
}

/* Another writer of this host's name replaces now.log, here or where it is gathered. So the open
 * records have a copy under this writer's name. */
static int copy_open_records(struct journal_files *files, const struct buffer *now,
                             const char *draft) {
    struct buffer all = {0}, spans = {0};
    char path[PATH_MAX] = "";
    buffer_add(&all, buffer_text(now));
    uint64_t day = take_spans(&all, &spans);
    int error = all.failed || spans.failed ? ENOMEM : 0;
    if (spans.length)
        name_day_file(path, files, day, "open");
    if (!error && *path && files->rescue_open) {
        error = rescue(files, path);
        files->rescue_open = error;
    }
    if (!error && *path)
        error = file_replace(path, draft, &spans, false);
    if (!error && strcmp(path, files->open_path) != 0) {
        unlink(files->open_path);
        text_copy(files->open_path, sizeof files->open_path, path);
    }
    buffer_free(&all);
    buffer_free(&spans);
    return error;
}

static int take_writer(struct journal_files *files, const char *writer) {
    if (strcmp(writer, files->writer) != 0) {
        text_copy(files->writer, WRITER_SIZE, writer);
        files->awaited_day = files->begun_days[0] = files->begun_days[1] = 0;
    }
    if (files->awaited_day && has_gone(files, files->awaited_day))
        return NEEDS_NEW_WRITER;
    files->awaited_day = 0;
    return 0;
}

int journal_files_write(struct journal_files *files, const char *writer,
                        const struct buffer *closed, uint64_t end, const struct buffer *now) {
    char now_path[PATH_MAX], draft[PATH_MAX];
    text_join(now_path, sizeof now_path, files->folder, '/', "now.log");
    /* Machines of one name may share the folder. */
    if (!text_format(draft, sizeof draft, "%s/.%s.new", files->folder, writer))
        return ENAMETOOLONG;
    int error = file_make_folders(files->folder);
    if (!error)
        error = take_writer(files, writer);
    if (!error && files->rescue_now) {
        error = rescue(files, now_path);
        files->rescue_now = error;
    }
    if (!error && end > files->written)
        error =
            append(files, closed->bytes + closed->length - (end - files->written), &files->written);
    if (!error)
        error = copy_open_records(files, now, draft);
    return error ? error : file_replace(now_path, draft, now, false);
}
