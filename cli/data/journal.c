#include "cli/data/journal.h"

#include <errno.h>
#include <fcntl.h>
#include <stddef.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define DAY_S 86400
#define RECORD_S 3600
/* A longer line is none of ours. */
#define CHUNK_SIZE 65536
#define LATEST_TIME (UINT64_C(1) << 36)

enum value_type { VALUE_TEXT, VALUE_TIME, VALUE_NUMBER };

#define KEY(name, type) \
    { #name, sizeof #name - 1, offsetof(struct journal_record, name), type }

/* In the order in which they are written, which makes the next key quick to find. */
static const struct journal_key {
    const char *name;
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
    for (; *value != ' '; value++) {
        if (!*value)
            return NULL;
        *value = printable((unsigned char)*value);
    }
    *value = '\0';
    return value + 1;
}

/* Looks from `*next` on, and leaves that at the key after the one found. */
static const struct journal_key *find_key(const char *name, size_t length, size_t *next) {
    for (size_t i = 0; i < COUNT_OF(keys); i++) {
        const struct journal_key *key = &keys[(*next + i) % COUNT_OF(keys)];
        if (key->length == length && *key->name == *name && memcmp(key->name, name, length) == 0) {
            *next += i + 1;
            return key;
        }
    }
    return NULL;
}

/* A number that is none is left out. Only an interval has a fraction, and only a code a sign. */
static void store(struct journal_record *record, const struct journal_key *key, const char *value) {
    void *field = (char *)record + key->offset;
    uint64_t number;
    int64_t code;
    if (key->type == VALUE_TEXT)
        *(const char **)field = value;
    else if (key->type == VALUE_TIME)
        *(int64_t *)field = text_u64(value, LATEST_TIME, &number) ? (int64_t)number : 0;
    else if (text_u64(value, UINT64_MAX, &number))
        *(double *)field = (double)number;
    else if (field == &record->code && text_i64(value, &code))
        record->code = (double)code;
    else if (field == &record->interval && text_made_of(value, DIGITS ".") && strlen(value) < 20)
        record->interval = strtod(value, NULL);
}

static bool is_whole(struct journal_record *record) {
    if (record->kind & (JOURNAL_USE | JOURNAL_DEVICE))
        return *record->host && record->from && record->from < record->to;
    record->from = record->to = record->time;
    return *record->host && record->time;
}

bool journal_parse(char *line, unsigned kinds, struct journal_record *record) {
    size_t kind = 0, next = 0;
    while (kind < COUNT_OF(starts) &&
           !((kinds & starts[kind].kind) && text_starts(line, starts[kind].start)))
        kind++;
    if (kind == COUNT_OF(starts))
        return false;
    *record = blank;
    record->kind = starts[kind].kind;
    for (char *name = line + strlen(starts[kind].start); name;) {
        char *value = name;
        while (*value && *value != '=' && *value != ' ')
            value++;
        size_t length = (size_t)(value - name);
        if (*value++ != '=')
            return false;
        if (length == 3 && strcmp(name, "end=1") == 0)
            return is_whole(record);
        const struct journal_key *key = find_key(name, length, &next);
        /* A second host is that of a record which was appended to a torn one. */
        if (key == keys && *record->host)
            return false;
        name = cut_value(value);
        if (name && key)
            store(record, key, value);
    }
    return false;
}

static void visit_line(char *line, bool open, const struct journal_query *query) {
    struct journal_record record;
    if (!journal_parse(line, query->kinds, &record))
        return;
    record.open = open;
    query->visit(&record, query->context);
}

/* False if a read fails. */
static bool read_lines(int fd, bool open, const struct journal_query *query) {
    char chunk[CHUNK_SIZE + 1];
    size_t kept = 0;
    bool too_long = false;
    ssize_t got;
    while ((got = read(fd, chunk + kept, CHUNK_SIZE - kept)) > 0) {
        char *line = chunk, *stop = chunk + kept + got;
        for (char *end; (end = memchr(line, '\n', (size_t)(stop - line))); line = end + 1) {
            *end = '\0';
            if (!too_long)
                visit_line(line, open, query);
            too_long = false;
        }
        kept = (size_t)(stop - line) % CHUNK_SIZE;
        too_long |= stop - line == CHUNK_SIZE;
        memmove(chunk, line, kept);
    }
    chunk[kept] = '\0';
    if (!too_long && got == 0)
        visit_line(chunk, open, query);
    return got == 0;
}

static bool read_log(const struct folder *host, const char *stem,
                     const struct journal_query *query) {
    char name[FILE_NAME_SIZE + 4];
    struct stat status;
    text_format(name, sizeof name, "%s.log", stem);
    int fd = openat(host->fd, name, O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
    if (fd < 0) {
        if (errno != ENOENT)
            warn_once("skipped %s/%s: %s", host->path, name, strerror(errno));
        return false;
    }
    if (fstat(fd, &status) != 0 || !S_ISREG(status.st_mode))
        warn_once("skipped %s/%s: it is not a regular file", host->path, name);
    else if (!read_lines(fd, strcmp(stem, "now") == 0, query))
        warn_once("skipped the rest of %s/%s: %s", host->path, name, strerror(errno));
    close(fd);
    return true;
}

bool journal_read_now(const struct tree *tree, const char *host, struct journal_query query) {
    struct folder folder;
    if (!folder_open(&folder, &tree->journal, "", host))
        return false;
    bool found = read_log(&folder, "now", &query);
    folder_close(&folder);
    return found;
}

/* When the day of a file's name begins, or 0 if it names none. */
static int64_t day_of(const char *stem) {
    struct tm date = {0};
    const char *rest = strptime(stem, "%Y-%m-%d", &date);
    return rest && !*rest ? timegm(&date) : 0;
}

bool journal_read(const struct tree *tree, const char *host, int64_t from, int64_t to,
                  struct journal_query query) {
    struct folder folder;
    if (!folder_open(&folder, &tree->journal, "", host))
        return false;
    /* A record that closes meanwhile is then met twice, and not missed. */
    read_log(&folder, "now", &query);
    struct names days = folder_list(&folder, "", ".log");
    for (size_t i = 0; i < days.count; i++) {
        int64_t day = day_of(days.items[i]);
        if (day && day + DAY_S + RECORD_S > from)
            read_log(&folder, days.items[i], &query);
        /* One file past the window is read, for a record that spans a gap is filed by its end. */
        if (day > to)
            break;
    }
    free(days.items);
    folder_close(&folder);
    return true;
}
