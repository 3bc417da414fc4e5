/* Adds up a journal's text by the rules of docs/formats.md, without the project's own reader. */
#pragma once

#include "tests/support/test.h"

/* The sum of one figure over the records that stand and match a shell pattern. Of two copies with
 * the same end, the greater stands. */
double books_sum(const char *text, const char *pattern, const char *figure);
/* The value of a field of the line that starts here; "" if it has none. */
const char *books_field(const char *line, const char *key, char value[64]);
