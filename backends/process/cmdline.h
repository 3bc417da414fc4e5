/* A process's command line. Reading it can block for good, so the daemon's probes never do. */
#pragma once

#include "plugin/schema/base.h"

/* The arguments, with spaces between them and safe for a terminal; the caller frees them. NULL if
 * there are none, or they did not come in time: a second, and less after each miss. */
char *cmdline_read(uint32_t pid);
