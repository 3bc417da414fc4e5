#include "cli/journal/record.h"

#include <stddef.h>
#include <stdlib.h>
#include <string.h>

/* So many decimal digits fit 64 bits. */
#define SAFE_DIGITS 19
#define LATEST_TIME (UINT64_C(1) << 36)

/* No name that the plugin writes comes near this. */
#define IDENTITY_TEXT_LIMIT 255

#define AS_KEY(name, value, kinds) \
    {#name "=", sizeof #name, offsetof(struct journal_record, name), VALUE_##value, kinds},
static const struct key_field {
    char text[LINE_SLACK];
    size_t length, offset;
    enum journal_value value;
    unsigned kinds;
} keys[] = {JOURNAL_KEYS(AS_KEY)};

#define BLANK_TEXT ""
#define BLANK_TIME 0
#define BLANK_NUMBER UNKNOWN
#define BLANK_LEVEL UNKNOWN
#define AS_BLANK(name, value, ...) .name = BLANK_##value,
static const struct journal_record blank = {JOURNAL_KEYS(AS_BLANK)};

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

/* Ends the value with a NUL. Gives the next key, or NULL if none follows. */
static char *cut_value(char *value, bool keeps_all) {
    if (*value == '"') {
        char *rest = unquote(value, keeps_all);
        return rest && *rest == ' ' ? rest + 1 : NULL;
    }
    for (;; value++) {
        if (*value > ' ' && *value <= '~')
            continue;
        if (*value == ' ')
            break;
        if (!*value)
            return NULL;
        *value = kept_byte((unsigned char)*value, keeps_all);
    }
    *value = '\0';
    return value + 1;
}

static uint64_t word_at(const char *text) {
    uint64_t word;
    memcpy(&word, text, sizeof word);
    return word;
}

/* Eight bytes at a time, since a call for each key would be a tenth of all the work. */
static inline bool begins_with(const char *text, const struct key_field *key) {
    static const char ones[2 * sizeof(uint64_t)] = "\xff\xff\xff\xff\xff\xff\xff\xff";
    size_t at = 0;
    for (; key->length - at > sizeof(uint64_t); at += sizeof(uint64_t))
        if (word_at(text + at) != word_at(key->text + at))
            return false;
    uint64_t mask = word_at(ones + sizeof(uint64_t) - (key->length - at));
    return (word_at(text + at) & mask) == word_at(key->text + at);
}

/* Looks from `first` on, and then at the keys before it. */
static const struct key_field *find_key(const char *text, enum journal_kind kind,
                                        const struct key_field *first) {
    for (const struct key_field *key = first; key < keys + COUNT_OF(keys); key++)
        if (*key->text == *text && key->kinds & kind && begins_with(text, key))
            return key;
    for (const struct key_field *key = keys; key < first; key++)
        if (*key->text == *text && key->kinds & kind && begins_with(text, key))
            return key;
    return NULL;
}

static void store_number(void *field, enum journal_value type, uint64_t number) {
    if (type == VALUE_TIME)
        *(int64_t *)field = number <= LATEST_TIME ? (int64_t)number : 0;
    else
        *(double *)field = (double)number;
}

/* A number that is none is left out. */
static void store(struct journal_record *record, const struct key_field *key, const char *value) {
    void *field = (char *)record + key->offset;
    uint64_t number;
    if (key->value == VALUE_TEXT)
        *(const char **)field = value;
    else if (text_u64(value, UINT64_MAX, &number))
        store_number(field, key->value, number);
    else if (key->value == VALUE_LEVEL && text_made_of(value + (*value == '-'), DIGITS ".") &&
             strlen(value) <= SAFE_DIGITS)
        *(double *)field = strtod(value, NULL);
}

/* Gives the next key, or NULL if none follows. Most of a journal is plain numbers, which are read
 * in one pass. */
static char *take_value(struct journal_record *record, const struct key_field *key, char *value) {
    uint64_t number = 0;
    char *end = value;
    if (key->value != VALUE_TEXT)
        for (uint64_t digit; (digit = (unsigned char)*end - (uint64_t)'0') < 10; end++)
            number = 10 * number + digit;
    if (*end == ' ' && end > value && end - value <= SAFE_DIGITS) {
        store_number((char *)record + key->offset, key->value, number);
        return end + 1;
    }
    char *next = cut_value(value, is_true_name[key - keys]);
    if (next)
        store(record, key, value);
    return next;
}

static char *skip_unknown(char *text) {
    text += strcspn(text, "= ");
    return *text == '=' ? cut_value(text + 1, false) : NULL;
}

static enum parse_result finish(struct journal_record *record) {
    if (!(record->kind & JOURNAL_SPANS))
        record->from = record->to = record->time;
    else if (record->from && record->from == record->to && !(record->energy_mj > 0))
        return PARSE_PASSED_OVER;
    else if (record->from >= record->to)
        return PARSE_DAMAGED;
    bool has_host = *record->host && strlen(record->host) <= IDENTITY_TEXT_LIMIT;
    return has_host && record->from ? PARSE_WHOLE : PARSE_DAMAGED;
}

/* Gives what follows the kind, or NULL if that is not known. */
static char *take_kind(char *line, enum journal_kind *kind) {
    if (memcmp(line, "kind=", strlen("kind=")) != 0)
        return NULL;
    line += strlen("kind=");
    for (unsigned i = 0; i < JOURNAL_KINDS; i++) {
        const char *name = journal_kind_names[i];
        *kind = 1U << i;
        if (*line == *name && text_starts(line, name) && line[strlen(name)] == ' ')
            return line + strlen(name) + 1;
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
    *record = blank;
    record->kind = kind;
    for (const struct key_field *expected = keys; rest;) {
        if (memcmp(rest, "end=1", sizeof "end=1") == 0)
            return finish(record);
        const struct key_field *key = find_key(rest, kind, expected);
        /* A second host is that of a record which was appended to a torn one. */
        if (key == keys && *record->host)
            return PARSE_DAMAGED;
        rest = key ? take_value(record, key, rest + key->length) : skip_unknown(rest);
        expected = key ? key + 1 : expected;
    }
    return PARSE_DAMAGED;
}

/* Gives where the text starts. */
static size_t add_text(struct record_identity *identity, const char *text) {
    size_t start = identity->size, length = *text ? strnlen(text, IDENTITY_TEXT_LIMIT) : 0;
    if (length)
        memcpy(identity->bytes + start, text, length);
    identity->bytes[start + length] = '\0';
    identity->size += length + 1;
    return start;
}

void record_identify(const struct journal_record *record, struct record_identity *identity) {
    memcpy(identity->bytes, &record->run, sizeof record->run);
    identity->bytes[sizeof record->run] = (char)record->kind;
    identity->size = sizeof record->run + 1;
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
