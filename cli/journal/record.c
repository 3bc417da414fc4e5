#include "cli/journal/record.h"

#include <endian.h>
#include <stdlib.h>
#include <string.h>

#define LEVEL_LENGTH 19
#define HOST_SIZE 256
#define LATEST_TIME 0x1p36

#define EACH_BYTE(byte) (UINT64_C(0x0101010101010101) * (byte))

/* An empty text, past whose end a word can be read. */
static char no_key[LINE_SLACK];

#define BLANK_TEXT no_key
#define BLANK_TIME 0
#define BLANK_NUMBER UNKNOWN
#define BLANK_LEVEL UNKNOWN
#define SET_BLANK(name, value, ...) record->name = BLANK_##value;

static const bool is_true_name[JOURNAL_KEY_COUNT] = {
    [KEY_user] = true,      [KEY_job] = true,  [KEY_account] = true, [KEY_cluster] = true,
    [KEY_partition] = true, [KEY_name] = true, [KEY_command] = true};

static char kept_byte(unsigned long byte, bool keeps_all) {
    return (char)((byte >= ' ' && byte <= '~') || (byte && keeps_all) ? byte : '?');
}

/* Decodes in place what begins at a quote. Gives what follows it, or NULL if it is damaged. */
static char *unquote(char *value, bool keeps_all) {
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
        *value++ = kept_byte(byte, keeps_all);
    }
    *value = '\0';
    return from + 1;
}

static char *cut_odd_value(char *value, bool keeps_all) {
    if (*value == '"') {
        char *rest = unquote(value, keeps_all);
        return rest && *rest == ' ' ? rest + 1 : no_key;
    }
    for (; *value != ' '; value++) {
        if (!*value)
            return no_key;
        *value = kept_byte((unsigned char)*value, keeps_all);
    }
    *value = '\0';
    return value + 1;
}

/* Ends the value with a NUL. Gives the next key, or `no_key` if none follows. */
static inline char *cut_value(char *value, bool keeps_all) {
    char *end = value;
    while (*end > '"' && *end <= '~')
        end++;
    if (*end != ' ')
        return cut_odd_value(value, keeps_all);
    *end = '\0';
    return end + 1;
}

/* A number that is none is left out. */
static char *take_odd_number(char *value, double *number, bool is_level) {
    uint64_t whole;
    char *next = cut_value(value, false);
    if (text_u64(value, UINT64_MAX, &whole))
        *number = (double)whole;
    else if (is_level && text_made_of(value + (*value == '-'), DIGITS ".") &&
             strlen(value) <= LEVEL_LENGTH)
        *number = strtod(value, NULL);
    return next;
}

static inline __attribute__((always_inline)) char *take_number(char *value, double *number,
                                                               bool is_level) {
    int64_t whole = 0, digits = 0;
#pragma GCC unroll 16
    for (; digits < 16; digits++) {
        unsigned digit = (unsigned char)value[digits] - (unsigned)'0';
        if (digit > 9)
            break;
        whole = 10 * whole + digit;
    }
    if (!digits || value[digits] != ' ')
        return take_odd_number(value, number, is_level);
    *number = (double)whole;
    return value + digits + 1;
}

static inline char *take_time(char *value, int64_t *time) {
    double number = 0;
    char *next = take_number(value, &number, false);
    *time = number <= LATEST_TIME ? (int64_t)number : 0;
    return next;
}

static inline char *take_text(char *value, const char **text, enum journal_key key) {
    /* A second host is that of a record which was appended to a torn one. */
    if (key == KEY_host && **text)
        return no_key;
    *text = value;
    char *next = cut_value(value, is_true_name[key]);
    return key == KEY_host && next != no_key && next - value > HOST_SIZE ? no_key : next;
}

#define TAKE_TEXT(value, name) take_text(value, &record->name, KEY_##name)
#define TAKE_TIME(value, name) take_time(value, &record->name)
#define TAKE_NUMBER(value, name) take_number(value, &record->name, false)
#define TAKE_LEVEL(value, name) take_number(value, &record->name, true)
#define TAKE_KEY(name, value, kinds)                                  \
    if (kind & (kinds) && memcmp(rest, #name "=", sizeof #name) == 0) \
        rest = TAKE_##value(rest + sizeof #name, name);

/* Takes keys for as long as they come in the order of their table, and gives what follows. With a
 * test of its own for each key, the processor can guess the way through a line. */
static char *take_keys(char *rest, enum journal_kind kind, struct journal_record *record) {
    JOURNAL_KEYS(TAKE_KEY)
    return rest;
}

static char *skip_unknown(char *text) {
    text += strcspn(text, "= ");
    return *text == '=' ? cut_value(text + 1, false) : no_key;
}

static enum parse_result finish(struct journal_record *record) {
    if (!(record->kind & JOURNAL_SPANS))
        record->from = record->to = record->time;
    else if (record->from && record->from == record->to && !(record->energy_mj > 0))
        return PARSE_PASSED_OVER;
    else if (record->from >= record->to)
        return PARSE_DAMAGED;
    return *record->host && record->from ? PARSE_WHOLE : PARSE_DAMAGED;
}

/* Gives what follows the kind, or NULL if that is not known. */
static char *take_kind(char *line, enum journal_kind *kind) {
    if (memcmp(line, "kind=", strlen("kind=")) != 0)
        return NULL;
    for (unsigned i = 0; i < JOURNAL_KINDS; i++) {
        const char *name = journal_kind_names[i];
        char *at = line + strlen("kind=");
        for (; *name && *name == *at; name++)
            at++;
        *kind = 1U << i;
        if (!*name && *at == ' ')
            return at + 1;
    }
    return NULL;
}

enum parse_result record_parse(char *line, unsigned kinds, struct journal_record *record) {
    enum journal_kind kind;
    char *rest = take_kind(line, &kind);
    if (!rest)
        return PARSE_DAMAGED;
    if (!(kinds & kind))
        return PARSE_PASSED_OVER;
    JOURNAL_KEYS(SET_BLANK)
    record->open = false;
    record->kind = kind;
    while (memcmp(rest, "end=1", sizeof "end=1") != 0) {
        char *next = take_keys(rest, kind, record);
        rest = next == rest ? skip_unknown(rest) : next;
        if (rest == no_key)
            return PARSE_DAMAGED;
    }
    return finish(record);
}

/* Gives where the text starts. Each is filled up to whole words, in which it is then hashed. */
static size_t add_text(struct record_identity *identity, const char *text) {
    size_t start = identity->size, at = 0;
    for (uint64_t zeros = 0; !zeros; at += sizeof zeros) {
        uint64_t word;
        memcpy(&word, text + at, sizeof word);
        word = le64toh(word);
        zeros = (word - EACH_BYTE(1)) & ~word & EACH_BYTE(0x80);
        if (at + sizeof word == IDENTITY_TEXT_SIZE)
            zeros |= UINT64_C(1) << 63;
        word = htole64(zeros ? word & (((zeros & -zeros) >> 7) - 1) : word);
        memcpy(identity->bytes + start + at, &word, sizeof word);
    }
    identity->size = start + at;
    return start;
}

void record_identify(const struct journal_record *record, struct record_identity *identity) {
    uint64_t start = (uint64_t)record->run << 8 | record->kind;
    memcpy(identity->bytes, &start, sizeof start);
    identity->size = sizeof start;
    identity->writer = add_text(identity, record->writer);
    identity->device = add_text(identity, record->device);
    identity->part = add_text(identity, record->part);
    identity->user = add_text(identity, record->user);
    identity->job = add_text(identity, record->job);
}

bool record_replaces(const struct journal_record *record, int64_t to, double energy_mj, bool open) {
    if (record->to != to)
        return record->to > to;
    if (open != record->open)
        return open;
    /* A record grows without a later end while the clock catches up. */
    return record->energy_mj > energy_mj;
}
