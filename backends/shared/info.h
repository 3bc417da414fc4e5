/* Taking a serial number, a version or a name from a driver, which may have a placeholder for it.
 */
#pragma once

#include "plugin/schema/sample.h"

/* Whether the text only says that there is none, as "N/A", "unknown" and all zeros do. */
bool info_is_placeholder(const char *text);

/* Copies the text without the blanks around it. It need not end in a NUL if it has `size` bytes.
 * A placeholder leaves `info` as it was. */
void info_take(char info[INFO_SIZE], const char *text, size_t size);

/* The same from a file, which is not read if `info` has a text already. */
void info_read(char info[INFO_SIZE], int folder, const char *name);
