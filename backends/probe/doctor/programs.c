#include "backends/probe/doctor/programs.h"

#include "backends/shared/command.h"

#include <libgen.h>
#include <stdlib.h>

#define LIMIT_NS (30 * SECOND_NS)

const char *programs_own_folder(void) {
    static char path[PATH_MAX];
    return realpath("/proc/self/exe", path) ? dirname(path) : "/";
}

int programs_run(const char *folders, const char *name, const char *arguments,
                 struct buffer *output) {
    char path[PATH_MAX];
    struct command command = {0};
    text_copy(command.arguments, sizeof command.arguments, arguments);
    if (command_find(folders, name, path) || command_find(getenv("PATH"), name, path))
        command_run_all(path, &command, 1, LIMIT_NS);
    else
        text_copy(command.mishap, sizeof command.mishap, "is not on the PATH");
    *output = command.output;
    if (*command.mishap) {
        output->length = 0;
        buffer_format(output, "%s %s", name, command.mishap);
    }
    buffer_add(output, "\n"); /* which also ends the text */
    return *command.mishap || output->failed ? -1 : command.exit_status;
}
