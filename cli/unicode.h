/* Names are any bytes, and local users choose some of them. What is not UTF-8, or could move the
 * cursor, hide text or turn it round, is shown as an escape. Nothing here depends on the locale. */
#pragma once

#include "plugin/schema/text.h"

/* Takes the next character off a text that is not at its end. A byte that is not UTF-8 gives a code
 * of its own, which is not harmless. */
unsigned unicode_next(const char **text);
bool unicode_is_harmless(unsigned code);

struct escape {
    char text[12];
};

/* "\x1b", "\xff" or "\u202e", as bash reads them in $'...'. */
struct escape unicode_escape(unsigned code);
/* No text grows by more than this factor. */
#define ESCAPE_GROWTH 4
/* Writes it as valid UTF-8, or as ASCII. */
void unicode_copy(char *to, const char *text, bool ascii);
