/* What only this machine's /proc can tell of a process. */
#pragma once

#include "cli/common.h"

/* Printable ASCII. Leaves `line` alone unless that PID still runs `command`, as a series names it.
 */
void command_line_of(double pid, const char *command, char *line, size_t size);
