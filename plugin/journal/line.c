#include "plugin/journal/line.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#define LATEST_S UINT64_C(253402300799) /* a later day has no name of the form YYYY-MM-DD */

void line_start(struct buffer *out, enum journal_kind kind, const char *host) {
    buffer_add(out, "kind=");
    buffer_add(out, journal_kind_names[__builtin_ctz(kind)]);
    line_text(out, KEY_host, host);
}

void line_text(struct buffer *out, enum journal_key key, const char *value) {
    if (!*value)
        return;
    buffer_word(out, journal_key_names[key]);
    buffer_add(out, "=");
    if (text_made_of(value, LETTERS DIGITS "_-")) {
        buffer_add(out, value);
        return;
    }
    buffer_add(out, "\"");
    for (const char *at = value; *at; at++)
        if (*at < ' ' || *at > '~')
            buffer_format(out, "\\x%02x", (unsigned char)*at);
        else
            buffer_format(out, *at == '"' || *at == '\\' ? "\\%c" : "%c", *at);
    buffer_add(out, "\"");
}

void line_number(struct buffer *out, enum journal_key key, uint64_t value) {
    buffer_field(out, journal_key_names[key], value);
}

void line_level(struct buffer *out, enum journal_key key, double value) {
    if (value >= 0 && value == (double)(uint64_t)value)
        line_number(out, key, (uint64_t)value);
    else if (!isnan(value))
        buffer_format(out, " %s=%.1f", journal_key_names[key], value);
}

bool line_is_of(const char *line, unsigned kinds) {
    for (unsigned i = 0; i < JOURNAL_KINDS; i++) {
        char start[32];
        text_format(start, sizeof start, "kind=%s ", journal_kind_names[i]);
        if (kinds >> i & 1 && text_starts(line, start))
            return true;
    }
    return false;
}

/* Neither the kind nor the host has a blank. */
uint64_t line_time_s(const char *line) {
    for (int fields = 0; fields < 2; fields++) {
        line += strcspn(line, " \n");
        line += *line == ' ';
    }
    bool timed = text_starts(line, "from=") || text_starts(line, "time=");
    return timed ? min_u64(strtoull(line + strlen("from="), NULL, 10), LATEST_S) : 0;
}

bool line_is_whole(const char *line) {
    const char *last = strrchr(line, ' ');
    return text_starts(line, "kind=") && last && strcmp(last, " end=1") == 0 && line_time_s(line);
}
