#include "cli/model/command_line.h"

#include "plugin/schema/cmdline.h"
#include "plugin/schema/name.h"

#include <stdlib.h>
#include <string.h>

static bool runs_command(uint32_t pid, const char *command) {
    char path[32], status[256] = "", name[NAME_SIZE], with_pid[NAME_SIZE + 16];
    text_format(path, sizeof path, "/proc/%u/stat", pid);
    struct buffer text = {0};
    if (buffer_read_file(&text, path, 4096) == 0)
        text_copy(status, sizeof status, text.bytes);
    buffer_free(&text);
    char *from = strchr(status, '('), *to = strrchr(status, ')');
    /* A process that is stuck in its driver is likely to hold the lock that cmdline needs. */
    if (!from || !to || text_starts(to, ") D"))
        return false;
    *to = '\0';
    name_field(name, "", from + 1);
    text_format(with_pid, sizeof with_pid, "%s-%u", name, pid);
    return strcmp(name, command) == 0 || strcmp(with_pid, command) == 0 ||
           strcmp(from + 1, command) == 0;
}

void command_line_of(double pid, const char *command, char *line, size_t size) {
    if (!(pid >= 1 && pid <= UINT32_MAX) || !runs_command((uint32_t)pid, command))
        return;
    char *arguments = cmdline_read("", (uint32_t)pid);
    if (arguments)
        text_copy(line, size, arguments);
    free(arguments);
}
