#include "plugin/storage/fields.h"

#include <string.h>

/* It stands for a space, and no reason has one. */
#define SPACE_MARK '~'

const char *find_named(const char *named, const char *name) {
    size_t length = strlen(name);
    while (named && (!text_starts(named, name) || named[length] != '=')) {
        const char *space = strchr(named, ' ');
        named = space ? space + 1 : NULL;
    }
    return named ? named + length + 1 : "";
}

static void copy_value(const char *named, const char *name, char *value, size_t size) {
    named = find_named(named, name);
    text_copy(value, min_u64(strcspn(named, " ") + 1, size), named);
}

const char *named_text(const char *named, const char *name, char value[NAME_SIZE]) {
    copy_value(named, name, value, NAME_SIZE);
    return value;
}

void named_true_name(const char *named, const char *name, char value[TRUE_NAME_SIZE]) {
    if (!true_name_decode(value, find_named(named, name)))
        *value = '\0';
}

uint64_t named_number(const char *named, const char *name, uint64_t max) {
    uint64_t number = 0;
    text_u64(named_text(named, name, (char[NAME_SIZE]){0}), max, &number);
    return number;
}

void named_sentence(const char *named, const char *name, char *text, size_t size) {
    copy_value(named, name, text, size);
    for (char *at = text; *at; at++)
        if (*at == SPACE_MARK || *at < ' ' || *at > '~')
            *at = ' ';
}

void buffer_sentence(struct buffer *out, const char *name, const char *text) {
    buffer_format(out, " %s=", name);
    size_t start = out->length;
    buffer_add(out, text);
    for (size_t at = start; at < out->length; at++)
        if (out->bytes[at] <= ' ' || out->bytes[at] > '~')
            out->bytes[at] = SPACE_MARK;
}
