/* A process's command line. Reading it can block for good, so only the two commands do. */
#pragma once

#include "plugin/schema/base.h"

/* The arguments from ROOT/proc, with spaces between them and safe for a terminal; the caller frees
 * them. NULL if there are none, or they did not come in time: a second, and less after each miss.
 */
char *cmdline_read(const char *root, uint32_t pid);
