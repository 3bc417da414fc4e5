#include "cli/journal/files.h"

#include "cli/journal/lines.h"
#include "plugin/schema/event.h"

#include <stdlib.h>
#include <string.h>

#define RECORD_S 3600
#define NOW_LOG "now.log"
#define DAY_LENGTH strlen("2025-03-01")

/* When the day that a file's name starts with begins, or 0 if it starts with none. */
static int64_t day_of(const char *name) {
    char start[16];
    struct tm date = {0};
    text_copy(start, DAY_LENGTH + 1, name);
    const char *rest = strptime(start, "%Y-%m-%d", &date);
    return rest == start + DAY_LENGTH ? later(timegm(&date), 0) : 0;
}

/* What follows the day, or "now". The files of one writer share it. */
static const char *ending_of(const char *name) {
    return name + (text_starts(name, NOW_LOG) ? strlen("now") : DAY_LENGTH);
}

static void read_lines_of(const struct journals *journal, const char *folder, const char *name,
                          struct line_reading reading) {
    char path[2 * FILE_NAME_SIZE];
    text_join(path, sizeof path, folder, '/', name);
    lines_read(&journal->folder, path, reading);
}

static int oldest_first(const void *left, const void *right) {
    const struct journal_file *a = left, *b = right;
    int order = (a->day > b->day) - (a->day < b->day);
    return order ? order : strcmp(a->name, b->name);
}

/* Adds the folder's files that have this ending, or all for "". now.log.new is being written. */
static void list_files(struct journal_days *days, const char *name, const char *ending) {
    struct folder folder;
    if (!folder_open(&folder, &days->journal->folder, "", name))
        return;
    struct names names = folder_list(&folder, "", "");
    for (size_t i = 0; i < names.count; i++) {
        struct journal_file file = {day_of(names.items[i]), name, ""};
        char path[sizeof folder.path + FILE_NAME_SIZE];
        text_copy(file.name, sizeof file.name, names.items[i]);
        if (file.day || text_starts(file.name, NOW_LOG)) {
            if ((!*ending || !strcmp(ending, ending_of(file.name))) &&
                strcmp(file.name, NOW_LOG ".new") != 0)
                *APPEND(days->files, days->file_count) = file;
        } else if (strcmp(name, ".") != 0) {
            text_join(path, sizeof path, folder.path, '/', file.name);
            warn_of_skipped(path, "its name does not start with a day, such as 2025-03-01");
        }
    }
    free(names.items);
    folder_close(&folder);
    if (days->file_count)
        qsort(days->files, days->file_count, sizeof *days->files, oldest_first);
}

static bool take_host(struct journal_record *record, void *host) {
    text_copy(host, FILE_NAME_SIZE, record->host);
    return false;
}

/* `host` becomes that of the file's first record, or "". */
static void peek(const struct journals *journal, const char *folder, const char *name,
                 char host[FILE_NAME_SIZE]) {
    *host = '\0';
    read_lines_of(journal, folder, name, (struct line_reading){~0U, NULL, take_host, host});
}

/* A folder that has the name of the host in its newest file is that host's. In any other, each file
 * may be another's. */
void journal_survey(struct journals *journal, const char *folder) {
    char host[FILE_NAME_SIZE];
    struct journal_days days = {.journal = journal};
    if (journal->folder.fd < 0)
        return;
    peek(journal, folder, NOW_LOG, host);
    if (!*host || !same_but_for_domain(host, folder))
        list_files(&days, folder, "");
    if (!*host && days.file_count)
        peek(journal, folder, days.files[days.file_count - 1].name, host);
    if (*host && same_but_for_domain(host, folder))
        journal_add_source(journal, host, folder, "");
    else
        for (size_t i = 0; i < days.file_count; i++) {
            peek(journal, folder, days.files[i].name, host);
            if (*host)
                journal_add_source(
                    journal, host, folder,
                    same_but_for_domain(host, folder) ? "" : ending_of(days.files[i].name));
        }
    journal_days_close(&days);
}

struct file_reading {
    const struct journal_days *days;
    const struct journal_file *file;
    struct journal_query query;
    bool is_open;
};

static bool take_record(struct journal_record *record, void *context) {
    const struct file_reading *reading = context;
    const struct host *host = reading->days->host;
    const struct journal_file *file = reading->file;
    record->open = reading->is_open;
    if (record_text_is(record->host, host->short_name) ||
        record_text_is(record->host, host->full_name))
        reading->query.visit(record, reading->query.context);
    else
        journal_add_source(reading->days->journal, record->host, file->folder,
                           ending_of(file->name));
    return true;
}

static void read_file(const struct journal_days *days, const struct journal_file *file,
                      struct journal_query query) {
    struct file_reading reading = {days, file, query, !file->day || strstr(file->name, ".open")};
    read_lines_of(days->journal, file->folder, file->name,
                  (struct line_reading){query.kinds, days->needle, take_record, &reading});
}

static void read_now(struct journals *journal, const struct host *host, const char *folder,
                     struct journal_query query) {
    read_file(&(struct journal_days){.journal = journal, .host = host},
              &(struct journal_file){0, folder, NOW_LOG}, query);
}

static void note_distance(const struct journal_record *record, void *context) {
    int64_t *distance_s = context;
    *distance_s = earlier(*distance_s, llabs(time(NULL) - record->time));
}

/* The folder whose now.log is nearest to the present, or NULL. */
static const char *find_present(struct journals *journal, const struct host *host,
                                int64_t *least_s) {
    const char *folder = NULL;
    *least_s = FAR_FUTURE;
    for (size_t i = 0; i < host->source_count; i++) {
        int64_t distance_s = FAR_FUTURE;
        if (host->sources[i].is_journal)
            read_now(journal, host, host->sources[i].folder,
                     (struct journal_query){JOURNAL_STATE, note_distance, &distance_s});
        if (distance_s < *least_s) {
            *least_s = distance_s;
            folder = host->sources[i].folder;
        }
    }
    return folder;
}

int64_t journal_distance_s(struct journals *journal, const struct host *host) {
    int64_t distance_s;
    find_present(journal, host, &distance_s);
    return distance_s;
}

void journal_read_now(struct journals *journal, const struct host *host,
                      struct journal_query query) {
    const char *folder = NULL;
    size_t count = 0;
    for (size_t i = 0; i < host->source_count; i++)
        if (host->sources[i].is_journal && !count++)
            folder = host->sources[i].folder;
    if (count > 1)
        folder = find_present(journal, host, &(int64_t){0});
    if (folder)
        read_now(journal, host, folder, query);
}

struct journal_days journal_days_open(struct journals *journal, const struct host *host,
                                      struct journal_query query) {
    struct journal_days days = {.journal = journal, .host = host};
    for (size_t i = 0; i < host->source_count; i++)
        if (host->sources[i].is_journal) {
            read_now(journal, host, host->sources[i].folder, query);
            list_files(&days, host->sources[i].folder, host->sources[i].ending);
        }
    for (size_t i = 0; i < days.file_count; i++) {
        const struct journal_file *file = &days.files[i];
        if (!file->day && strcmp(file->name, NOW_LOG) != 0) /* such as now.log.gz */
            read_file(&days, file, query);
        if (file->day && (!i || file->day != file[-1].day))
            *APPEND(days.days, days.day_count) = file->day;
    }
    return days;
}

size_t journal_first_day(const struct journal_days *days, int64_t time) {
    size_t day = 0;
    while (day < days->day_count && days->days[day] + DAY_S + RECORD_S <= time)
        day++;
    return day;
}

void journal_read_day(const struct journal_days *days, size_t day, struct journal_query query) {
    for (size_t i = day; i < days->file_count && days->files[i].day <= days->days[day]; i++)
        if (days->files[i].day == days->days[day])
            read_file(days, &days->files[i], query);
}

void journal_days_close(struct journal_days *days) {
    free(days->files);
    free(days->days);
}

void journal_read(struct journals *journal, const struct host *host, int64_t from, int64_t to,
                  struct journal_query query) {
    struct journal_days days = journal_days_open(journal, host, query);
    for (size_t day = journal_first_day(&days, from); day < days.day_count; day++) {
        journal_read_day(&days, day, query);
        /* One day past the window is read, for a record that spans a gap is filed by its end. */
        if (days.days[day] > to)
            break;
    }
    journal_days_close(&days);
}

/* The kernel log's events can be from long before the plugin first ran. */
static void note_start(const struct journal_record *record, void *context) {
    int64_t *start = context;
    if (record->kind != JOURNAL_EVENT || strcmp(record->type, event_type_names[EVENT_STATE]) == 0)
        *start = earlier(*start, record->from);
}

int64_t journal_start(struct journals *journal, const struct host *host) {
    int64_t start = FAR_FUTURE;
    struct journal_query query = {JOURNAL_USE | JOURNAL_DEVICE | JOURNAL_EVENT | JOURNAL_STATE,
                                  note_start, &start};
    struct journal_days days = journal_days_open(journal, host, query);
    for (size_t day = 0; day < days.day_count && days.days[day] < start; day++)
        journal_read_day(&days, day, query);
    journal_days_close(&days);
    return start;
}
