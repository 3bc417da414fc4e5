#include "cli/journal/lines.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

struct skipped {
    size_t lines, bytes;
};

/* False ends the reading. */
static bool take_line(char *line, char *end, const struct line_reading *reading,
                      struct skipped *skipped) {
    size_t size = (size_t)(end - line) + 1;
    struct journal_record record;
    while (end > line && end[-1] != '1' && end[-1] && strchr(BLANKS, end[-1]))
        end--;
    *end = '\0';
    if (*line != 'k') {
        line += text_starts(line, BYTE_ORDER_MARK) ? strlen(BYTE_ORDER_MARK) : 0;
        line += strspn(line, BLANKS);
    }
    if (reading->needle && text_starts(line, "kind=use ") && !strstr(line, reading->needle))
        return true;
    enum parse_result result = record_parse(line, reading->kinds, &record);
    if (result == PARSE_DAMAGED && line < end) {
        skipped->lines++;
        skipped->bytes += size;
    }
    return result != PARSE_WHOLE || reading->visit(&record, reading->context);
}

/* False if the visitor ended it. */
static bool read_lines(gzFile file, const struct line_reading *reading, struct skipped *skipped) {
    char chunk[LINE_SIZE + 1 + LINE_SLACK];
    size_t kept = 0;
    for (int got; (got = gzread(file, chunk + kept, (unsigned)(LINE_SIZE - kept))) > 0;) {
        char *line = chunk, *stop = chunk + kept + got;
        memset(stop, 0, 1 + LINE_SLACK);
        char ending = memchr(chunk, '\n', (size_t)(stop - chunk)) ? '\n' : '\r';
        for (char *end; (end = memchr(line, ending, (size_t)(stop - line))); line = end + 1)
            if (!take_line(line, end, reading, skipped))
                return false;
        kept = (size_t)(stop - line);
        memmove(chunk, line, kept);
        /* What is left of a line that is too long begins with a byte that no record has. */
        if (kept == LINE_SIZE) {
            skipped->bytes += LINE_SIZE - 1;
            *chunk = '?';
            kept = 1;
        }
    }
    return !kept || take_line(chunk, chunk + kept, reading, skipped);
}

static void read_file(int fd, const char *path, const struct line_reading *reading) {
    struct skipped skipped = {0};
    int error;
    gzFile file = checked(gzdopen(fd, "r"));
    if (read_lines(file, reading, &skipped)) {
        gzerror(file, &error);
        if (error)
            warn_of_skipped(path, "only in part, from where it is cut off or cannot be read");
        if (skipped.lines)
            warn_of_skipped_lines(path, skipped.lines, skipped.bytes);
    }
    gzclose(file);
}

void lines_read(const struct folder *folder, const char *name, struct line_reading reading) {
    char path[sizeof folder->path + (size_t)2 * FILE_NAME_SIZE];
    struct stat status;
    text_join(path, sizeof path, folder->path, '/', name);
    int fd = openat(folder->fd, name, O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
    if (fd < 0) {
        if (errno != ENOENT && errno != ENOTDIR)
            warn_of_skipped(path, strerror(errno));
    } else if (fstat(fd, &status) == 0 && S_ISREG(status.st_mode)) {
        read_file(fd, path, &reading);
    } else {
        warn_of_skipped(path, "it is not a regular file");
        close(fd);
    }
}
