#include "cli/unicode.h"

#include <string.h>

#define LAST_CODE 0x10ffffU
/* A stray byte is added to this. No character has such a code. */
#define STRAY_BYTE 0xdc00U

unsigned unicode_next(const char **text) {
    static const unsigned least[] = {0, 0x80, 0x800, 0x10000};
    const unsigned char *bytes = (const unsigned char *)(*text)++;
    if (*bytes < 0x80)
        return *bytes;
    int more = (*bytes >= 0xc0) + (*bytes >= 0xe0) + (*bytes >= 0xf0), taken = 0;
    unsigned code = *bytes & 0x7fU >> more;
    while (taken < more && (bytes[taken + 1] & 0xc0) == 0x80)
        code = code << 6 | (bytes[++taken] & 0x3f);
    bool is_surrogate = code >= 0xd800 && code <= 0xdfff;
    if (!more || taken < more || code < least[more] || code > LAST_CODE || is_surrogate)
        return STRAY_BYTE + *bytes;
    *text += more;
    return code;
}

/* The two joiners, U+200C and U+200D, are part of ordinary words in Persian and other languages. */
bool unicode_is_harmless(unsigned code) {
    static const unsigned harmful[][2] = {{0, 0x1f},        {0x7f, 0x9f},     {0xad, 0xad},
                                          {0x61c, 0x61c},   {0x200b, 0x200b}, {0x200e, 0x200f},
                                          {0x2028, 0x202e}, {0x2060, 0x206f}, {0xd800, 0xdfff},
                                          {0xfeff, 0xfeff}, {0xfff9, 0xffff}, {0xe0000, 0xe007f}};
    for (size_t i = 0; i < COUNT_OF(harmful) && code >= harmful[i][0]; i++)
        if (code <= harmful[i][1])
            return false;
    return true;
}

struct escape unicode_escape(unsigned code) {
    struct escape escape;
    if (code < 0x80 || (code & ~0xffU) == STRAY_BYTE)
        text_format(escape.text, sizeof escape.text, "\\x%02x", code & 0xff);
    else
        text_format(escape.text, sizeof escape.text, code > 0xffff ? "\\U%08x" : "\\u%04x", code);
    return escape;
}

void unicode_copy(char *to, const char *text, bool ascii) {
    while (*text) {
        const char *first = text;
        unsigned code = unicode_next(&text);
        if (unicode_is_harmless(code) && (code < 0x80 || !ascii))
            to = mempcpy(to, first, (size_t)(text - first));
        else
            to = stpcpy(to, unicode_escape(code).text);
    }
    *to = '\0';
}
