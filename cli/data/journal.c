#include "cli/data/journal.h"

#include <errno.h>
#include <fcntl.h>
#include <stddef.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define RECORD_S 3600
/* A longer line is none of ours. */
#define CHUNK_SIZE 65536
/* So many decimal digits fit 64 bits. */
#define SAFE_DIGITS 19
#define LATEST_TIME (UINT64_C(1) << 36)

enum value_type { VALUE_TEXT, VALUE_TIME, VALUE_NUMBER };

/* A key and its "=" fit in two words, which are compared at once. */
#define KEY_SIZE 16
#define KEY(name, type) \
    { #name "=", sizeof #name, offsetof(struct journal_record, name), type }

/* In the order in which they are written, which makes the next key quick to find. */
static const struct journal_key {
    char text[KEY_SIZE];
    size_t length, offset;
    enum value_type type;
} keys[] = {
    KEY(host, VALUE_TEXT),           KEY(from, VALUE_TIME),        KEY(to, VALUE_TIME),
    KEY(device, VALUE_TEXT),         KEY(part, VALUE_TEXT),        KEY(uuid, VALUE_TEXT),
    KEY(user, VALUE_TEXT),           KEY(job, VALUE_TEXT),         KEY(run, VALUE_TIME),
    KEY(account, VALUE_TEXT),        KEY(cluster, VALUE_TEXT),     KEY(partition, VALUE_TEXT),
    KEY(name, VALUE_TEXT),           KEY(energy_mj, VALUE_NUMBER), KEY(seen_ms, VALUE_NUMBER),
    KEY(allocated_ms, VALUE_NUMBER), KEY(held_ms, VALUE_NUMBER),   KEY(busy_ms, VALUE_NUMBER),
    KEY(peak_memory, VALUE_NUMBER),  KEY(idle_since, VALUE_TIME),  KEY(time, VALUE_TIME),
    KEY(type, VALUE_TEXT),           KEY(code, VALUE_NUMBER),      KEY(severity, VALUE_TEXT),
    KEY(text, VALUE_TEXT),           KEY(interval, VALUE_NUMBER),  KEY(state, VALUE_NUMBER),
    KEY(reason, VALUE_TEXT),         KEY(pid, VALUE_NUMBER),       KEY(command, VALUE_TEXT),
    KEY(count, VALUE_NUMBER),        KEY(memory, VALUE_NUMBER)};

static const struct journal_record blank = {.host = "",
                                            .device = "",
                                            .part = "",
                                            .uuid = "",
                                            .user = "",
                                            .job = "",
                                            .account = "",
                                            .cluster = "",
                                            .partition = "",
                                            .name = "",
                                            .command = "",
                                            .type = "",
                                            .severity = "",
                                            .text = "",
                                            .reason = "",
                                            .energy_mj = UNKNOWN,
                                            .seen_ms = UNKNOWN,
                                            .allocated_ms = UNKNOWN,
                                            .held_ms = UNKNOWN,
                                            .busy_ms = UNKNOWN,
                                            .peak_memory = UNKNOWN,
                                            .code = UNKNOWN,
                                            .state = UNKNOWN,
                                            .interval = UNKNOWN,
                                            .pid = UNKNOWN,
                                            .count = UNKNOWN,
                                            .memory = UNKNOWN};

static const struct {
    const char *start;
    enum journal_kind kind;
} starts[] = {{"kind=use ", JOURNAL_USE},
              {"kind=device ", JOURNAL_DEVICE},
              {"kind=event ", JOURNAL_EVENT},
              {"kind=state ", JOURNAL_STATE},
              {"kind=process ", JOURNAL_PROCESS}};

static char printable(unsigned long byte) {
    return (char)(byte >= ' ' && byte <= '~' ? byte : '?');
}

/* Decodes in place what begins at a quote. Gives what follows it, or NULL if it is damaged. */
static char *unquote(char *value) {
    char *from = value + 1;
    while (*from != '"') {
        unsigned long byte = (unsigned char)*from++;
        if (byte == '\\' && *from == 'x' && strspn(from + 1, HEX_DIGITS "ABCDEF") >= 2) {
            byte = strtoul((char[]){from[1], from[2], '\0'}, NULL, 16);
            from += 3;
        } else if (byte == '\\' && *from) {
            byte = (unsigned char)*from++;
        } else if (!byte) {
            return NULL;
        }
        *value++ = printable(byte);
    }
    *value = '\0';
    return from + 1;
}

/* Ends the value with a NUL. Gives the next key, or NULL if none follows. */
static char *cut_value(char *value) {
    if (*value == '"') {
        char *rest = unquote(value);
        return rest && *rest == ' ' ? rest + 1 : NULL;
    }
    for (;; value++) {
        if (*value > ' ' && *value <= '~')
            continue;
        if (*value == ' ')
            break;
        if (!*value)
            return NULL;
        *value = '?';
    }
    *value = '\0';
    return value + 1;
}

/* A line may be read up to KEY_SIZE bytes past its end. */
static bool begins_with(const char *text, const struct journal_key *key) {
    static const char ones[2 * KEY_SIZE] =
        "\xff\xff\xff\xff\xff\xff\xff\xff\xff\xff\xff\xff\xff\xff\xff\xff";
    uint64_t have[2], want[2], mask[2];
    memcpy(have, text, KEY_SIZE);
    memcpy(want, key->text, KEY_SIZE);
    memcpy(mask, ones + KEY_SIZE - key->length, KEY_SIZE);
    return (have[0] & mask[0]) == want[0] && (have[1] & mask[1]) == want[1];
}

/* Looks from `first` on, and then at the keys before it. */
static const struct journal_key *find_key(const char *text, const struct journal_key *first) {
    for (const struct journal_key *key = first; key < keys + COUNT_OF(keys); key++)
        if (begins_with(text, key))
            return key;
    for (const struct journal_key *key = keys; key < first; key++)
        if (begins_with(text, key))
            return key;
    return NULL;
}

static void store_number(void *field, enum value_type type, uint64_t number) {
    if (type == VALUE_TIME)
        *(int64_t *)field = number <= LATEST_TIME ? (int64_t)number : 0;
    else
        *(double *)field = (double)number;
}

/* A number that is none is left out. Only an interval has a fraction, and only a code a sign. */
static void store(struct journal_record *record, const struct journal_key *key, const char *value) {
    void *field = (char *)record + key->offset;
    uint64_t number;
    int64_t code;
    if (key->type == VALUE_TEXT)
        *(const char **)field = value;
    else if (text_u64(value, UINT64_MAX, &number))
        store_number(field, key->type, number);
    else if (field == &record->code && text_i64(value, &code))
        record->code = (double)code;
    else if (field == &record->interval && text_made_of(value, DIGITS ".") && strlen(value) < 20)
        record->interval = strtod(value, NULL);
}

/* Gives the next key, or NULL if none follows. Most of a journal is plain numbers, which are read
 * in one pass. */
static char *take_value(struct journal_record *record, const struct journal_key *key, char *value) {
    uint64_t number = 0;
    char *end = value;
    for (; key->type != VALUE_TEXT && *end >= '0' && *end <= '9'; end++)
        number = 10 * number + (uint64_t)(*end - '0');
    if (*end == ' ' && end > value && end - value <= SAFE_DIGITS) {
        store_number((char *)record + key->offset, key->type, number);
        return end + 1;
    }
    char *next = cut_value(value);
    if (next)
        store(record, key, value);
    return next;
}

static char *skip_unknown(char *text) {
    text += strcspn(text, "= ");
    return *text == '=' ? cut_value(text + 1) : NULL;
}

static bool is_whole(struct journal_record *record) {
    if (record->kind & (JOURNAL_USE | JOURNAL_DEVICE))
        return *record->host && record->from && record->from < record->to;
    record->from = record->to = record->time;
    return *record->host && record->time;
}

/* It changes the line. False if that is torn or damaged, or of none of these kinds. */
static bool parse_line(char *line, unsigned kinds, struct journal_record *record) {
    size_t kind = 0;
    while (kind < COUNT_OF(starts) &&
           !((kinds & starts[kind].kind) && text_starts(line, starts[kind].start)))
        kind++;
    if (kind == COUNT_OF(starts))
        return false;
    *record = blank;
    record->kind = starts[kind].kind;
    const struct journal_key *expected = keys;
    for (char *rest = line + strlen(starts[kind].start); rest;) {
        if (memcmp(rest, "end=1", sizeof "end=1") == 0)
            return is_whole(record);
        const struct journal_key *key = find_key(rest, expected);
        /* A second host is that of a record which was appended to a torn one. */
        if (key == keys && *record->host)
            return false;
        rest = key ? take_value(record, key, rest + key->length) : skip_unknown(rest);
        expected = key ? key + 1 : expected;
    }
    return false;
}

struct log_reading {
    struct journal_query query;
    const char *needle;
    bool open;
};

static void visit_line(char *line, const struct log_reading *reading) {
    struct journal_record record;
    if (reading->needle && text_starts(line, "kind=use ") && !strstr(line, reading->needle))
        return;
    if (!parse_line(line, reading->query.kinds, &record))
        return;
    record.open = reading->open;
    reading->query.visit(&record, reading->query.context);
}

/* False if a read fails. */
static bool read_lines(int fd, const struct log_reading *reading) {
    char chunk[CHUNK_SIZE + 1 + KEY_SIZE] = "";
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

bool journal_read_now(const struct tree *tree, const char *host, struct journal_query query) {
    struct folder folder;
    if (!folder_open(&folder, &tree->journal, "", host))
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

bool journal_days_open(struct journal_days *files, const struct tree *tree, const char *host,
                       struct journal_query query) {
    *files = (struct journal_days){0};
    if (!folder_open(&files->folder, &tree->journal, "", host))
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

bool journal_read(const struct tree *tree, const char *host, int64_t from, int64_t to,
                  struct journal_query query) {
    struct journal_days files;
    if (!journal_days_open(&files, tree, host, query))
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
