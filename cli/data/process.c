#include "cli/data/process.h"

#include "cli/draw/format.h"
#include "plugin/schema/name.h"

#include <fcntl.h>
#include <string.h>
#include <unistd.h>

static size_t read_proc(double pid, const char *file, char *text, size_t size) {
    int fd = open(label("/proc/%.0f/%s", pid, file).text, O_RDONLY | O_CLOEXEC);
    ssize_t length = fd < 0 ? 0 : read(fd, text, size - 1);
    if (fd >= 0)
        close(fd);
    length = length < 0 ? 0 : length;
    text[length] = '\0';
    return (size_t)length;
}

void command_line_of(double pid, const char *command, char *line, size_t size) {
    char status[256], name[NAME_SIZE];
    read_proc(pid, "stat", status, sizeof status);
    char *from = strchr(status, '('), *to = strrchr(status, ')');
    /* Reading cmdline waits for a lock that a process stuck in its driver may hold. */
    if (!from || !to || text_starts(to, ") D"))
        return;
    *to = '\0';
    name_field(name, "", from + 1);
    if (strcmp(name, command) != 0 && strcmp(label("%s-%.0f", name, pid).text, command) != 0)
        return;
    size_t length = read_proc(pid, "cmdline", line, size);
    for (size_t i = 0; i + 1 < length; i++)
        if (!line[i])
            line[i] = ' ';
    text_printable(line, size, line);
}
