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

/* The bytes of the UTF-8 character that starts here. 0 for a control character, or if it is none.
 */
static int printable_length(const unsigned char *at) {
    static const uint32_t least[] = {[2] = 0xa0, [3] = 0x800, [4] = 0x10000};
    if (*at < 0xc0 || *at > 0xf4)
        return *at >= ' ' && *at <= '~';
    int length = 2 + (*at >= 0xe0) + (*at >= 0xf0);
    uint32_t code = *at & 0x7fU >> length;
    for (int i = 1; i < length; i++) {
        if ((at[i] & 0xc0) != 0x80)
            return 0;
        code = code << 6 | (at[i] & 0x3fU);
    }
    bool is_surrogate = code >= 0xd800 && code <= 0xdfff;
    return code >= least[length] && code <= 0x10ffff && !is_surrogate ? length : 0;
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
    for (const char *at = value; *at;) {
        int length = printable_length((const unsigned char *)at);
        if (!length)
            buffer_format(out, "\\x%02x", (unsigned char)*at);
        else
            buffer_format(out, *at == '"' || *at == '\\' ? "\\%.*s" : "%.*s", length, at);
        at += length ? length : 1;
    }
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
    if (!text_starts(line, "kind="))
        return false;
    line += strlen("kind=");
    for (unsigned i = 0; i < JOURNAL_KINDS; i++) {
        const char *name = journal_kind_names[i];
        if (kinds >> i & 1 && text_starts(line, name) && line[strlen(name)] == ' ')
            return true;
    }
    return false;
}

const char *line_after(const char *line) {
    const char *end = strchrnul(line, '\n');
    return *end ? end + 1 : end;
}

uint64_t line_find_number(const char *line, enum journal_key key) {
    char start[32];
    text_format(start, sizeof start, " %s=", journal_key_names[key]);
    bool quoted = false;
    for (const char *at = line; *at && *at != '\n'; at++) {
        if (!quoted && text_starts(at, start))
            return strtoull(at + strlen(start), NULL, 10);
        if (*at == '\\' && at[1] != '\n' && at[1])
            at++;
        else if (*at == '"')
            quoted = !quoted;
    }
    return 0;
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
