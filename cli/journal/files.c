#include "cli/journal/files.h"

#include "plugin/schema/event.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define RECORD_S 3600
/* A longer line is none of ours. */
#define CHUNK_SIZE 65536

struct log_reading {
    struct journal_query query;
    const char *needle;
    bool open;
};

static void visit_line(char *line, const struct log_reading *reading) {
    struct journal_record record;
    if (reading->needle && text_starts(line, "kind=use ") && !strstr(line, reading->needle))
        return;
    if (!record_parse(line, reading->query.kinds, &record))
        return;
    record.open = reading->open;
    reading->query.visit(&record, reading->query.context);
}

/* False if a read fails. */
static bool read_lines(int fd, const struct log_reading *reading) {
    char chunk[CHUNK_SIZE + 1 + LINE_SLACK] = "";
    size_t kept = 0;
    bool too_long = false;
    ssize_t got;
    while ((got = read(fd, chunk + kept, CHUNK_SIZE - kept)) > 0) {
        char *line = chunk, *stop = chunk + kept + got;
        for (char *end; (end = memchr(line, '\n', (size_t)(stop - line))); line = end + 1) {
            *end = '\0';
            if (!too_long)
                visit_line(line, reading);
            too_long = false;
        }
        kept = (size_t)(stop - line) % CHUNK_SIZE;
        too_long |= stop - line == CHUNK_SIZE;
        memmove(chunk, line, kept);
    }
    chunk[kept] = '\0';
    if (!too_long && got == 0)
        visit_line(chunk, reading);
    return got == 0;
}

static bool read_log(const struct folder *host, const char *stem, struct log_reading reading) {
    char name[FILE_NAME_SIZE + 4], path[sizeof host->path + sizeof name];
    struct stat status;
    text_format(name, sizeof name, "%s.log", stem);
    text_format(path, sizeof path, "%s/%s", host->path, name);
    int fd = openat(host->fd, name, O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
    if (fd < 0) {
        if (errno != ENOENT)
            warn_of_skipped(path, strerror(errno));
        return false;
    }
    if (fstat(fd, &status) != 0 || !S_ISREG(status.st_mode))
        warn_of_skipped(path, "it is not a regular file");
    else if (!read_lines(fd, &reading))
        warn_of_skipped(path, strerror(errno));
    close(fd);
    return true;
}

bool journal_read_now(const struct folder *journal, const char *host, struct journal_query query) {
    struct folder folder;
    if (!folder_open(&folder, journal, "", host))
        return false;
    bool found = read_log(&folder, "now", (struct log_reading){query, NULL, true});
    folder_close(&folder);
    return found;
}

struct day_stem {
    char text[32];
};

static struct day_stem stem_of(int64_t day) {
    struct day_stem stem = {""};
    struct tm date;
    if (gmtime_r(&(time_t){day}, &date))
        strftime(stem.text, sizeof stem.text, "%Y-%m-%d", &date);
    return stem;
}

/* When the day of a file's name begins, or 0 if it names none. */
static int64_t day_of(const char *stem) {
    struct tm date = {0};
    int64_t day = strptime(stem, "%Y-%m-%d", &date) ? timegm(&date) : 0;
    return day > 0 && strcmp(stem, stem_of(day).text) == 0 ? day : 0;
}

static int oldest_first(const void *left, const void *right) {
    const int64_t *a = left, *b = right;
    return (*a > *b) - (*a < *b);
}

bool journal_days_open(struct journal_days *files, const struct folder *journal, const char *host,
                       struct journal_query query) {
    *files = (struct journal_days){0};
    if (!folder_open(&files->folder, journal, "", host))
        return false;
    read_log(&files->folder, "now", (struct log_reading){query, NULL, true});
    struct names stems = folder_list(&files->folder, "", ".log");
    for (size_t i = 0; i < stems.count; i++) {
        int64_t day = day_of(stems.items[i]);
        if (day)
            *APPEND(files->days, files->day_count) = day;
    }
    free(stems.items);
    if (files->day_count)
        qsort(files->days, files->day_count, sizeof *files->days, oldest_first);
    return true;
}

size_t journal_first_day(const struct journal_days *files, int64_t time) {
    size_t day = 0;
    while (day < files->day_count && files->days[day] + DAY_S + RECORD_S <= time)
        day++;
    return day;
}

void journal_read_day(const struct journal_days *files, size_t day, struct journal_query query) {
    read_log(&files->folder, stem_of(files->days[day]).text,
             (struct log_reading){query, files->needle, false});
}

void journal_days_close(struct journal_days *files) {
    free(files->days);
    folder_close(&files->folder);
}

bool journal_read(const struct folder *journal, const char *host, int64_t from, int64_t to,
                  struct journal_query query) {
    struct journal_days files;
    if (!journal_days_open(&files, journal, host, query))
        return false;
    for (size_t day = journal_first_day(&files, from); day < files.day_count; day++) {
        journal_read_day(&files, day, query);
        /* One file past the window is read, for a record that spans a gap is filed by its end. */
        if (files.days[day] > to)
            break;
    }
    journal_days_close(&files);
    return true;
}

/* The kernel log's events can be from long before the plugin first ran. */
static void note_start(const struct journal_record *record, void *context) {
    int64_t *start = context;
    if (record->kind != JOURNAL_EVENT || strcmp(record->type, event_type_names[EVENT_STATE]) == 0)
        *start = earlier(*start, record->from);
}

int64_t journal_start(const struct folder *journal, const char *host) {
    int64_t start = FAR_FUTURE;
    struct journal_days files;
    struct journal_query query = {JOURNAL_USE | JOURNAL_DEVICE | JOURNAL_EVENT | JOURNAL_STATE,
                                  note_start, &start};
    if (!journal_days_open(&files, journal, host, query))
        return start;
    for (size_t day = 0; day < files.day_count && files.days[day] < start; day++)
        journal_read_day(&files, day, query);
    journal_days_close(&files);
    return start;
}
