/* Running a program several times at once: no shell, LC_ALL=C, no descriptor of ours, and no life
 * beyond this process. What it starts ends with it. */
#pragma once

#include "plugin/schema/text.h"

#include <limits.h>
#include <sys/types.h>

#define COMMAND_MAX_OUTPUT (1 << 20)

struct command {
    char arguments[400];  /* separated by spaces */
    struct buffer output; /* standard output and error; the caller frees it */
    /* Empty if it ran to its end; else what happened, to follow the program's name. */
    char mishap[96];
    int exit_status;

    pid_t pid; /* while it runs */
    int pipe;
};

/* `folders` have colons between them, and may be NULL. A relative one is passed over, since we run
 * as root. */
bool command_find(const char *folders, const char *name, char path[PATH_MAX]);

/* Those that have not ended `limit_ns` from now are killed. */
void command_run_all(const char *path, struct command *commands, size_t count, uint64_t limit_ns);
