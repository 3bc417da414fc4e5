#include "backends/probe/ask.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <poll.h>
#include <signal.h>
#include <sys/stat.h>
#include <unistd.h>

#define ANSWERS_WITHIN_MS 5000

/* The plugin writes its answer in one piece. */
static int receive(int fd, struct plugin_answer *answer) {
    char bytes[sizeof answer->text] = "", *text = bytes;
    uint64_t result;
    if (poll(&(struct pollfd){.fd = fd, .events = POLLIN}, 1, ANSWERS_WITHIN_MS) != 1)
        return ETIMEDOUT;
    if (read(fd, bytes, sizeof bytes - 1) < 0)
        return errno;
    if (!text_u64(text_cut(&text, ' '), CONTROL_NOT_YET, &result))
        return EPROTO;
    answer->result = (enum control_result)result;
    text_copy(answer->text, sizeof answer->text, text);
    return 0;
}

/* The FIFO for the answer belongs to whoever has the one for requests. */
static int exchange(int requests, const char *path, const struct buffer *line,
                    struct plugin_answer *answer) {
    struct stat status;
    if (fstat(requests, &status) != 0 || !S_ISFIFO(status.st_mode))
        return ENXIO;
    if (mkfifo(path, 0600) != 0)
        return errno;
    int fd = open(path, O_RDWR | O_NONBLOCK | O_NOFOLLOW | O_CLOEXEC);
    bool asked =
        fd >= 0 && fchown(fd, status.st_uid, (gid_t)-1) == 0 && buffer_write(line, requests);
    int error = asked ? receive(fd, answer) : errno;
    if (fd >= 0)
        close(fd);
    unlink(path);
    return error;
}

int ask_plugin(const char *pause_file, const char *request, const char *argument,
               struct plugin_answer *answer) {
    char path[PATH_MAX];
    uint64_t number = now_ns();
    text_format(path, sizeof path, "%s" REQUESTS_SUFFIX, pause_file);
    int requests = open(path, O_WRONLY | O_NONBLOCK | O_NOFOLLOW | O_CLOEXEC);
    if (requests < 0)
        return errno == ENOENT ? ENXIO : errno;
    signal(SIGPIPE, SIG_IGN); /* collectd may end at this very moment */
    struct buffer line = {0};
    buffer_format(&line, "%" PRIu64 " %s %s\n", number, request, argument);
    text_format(path, sizeof path, "%s" ANSWER_SUFFIX "%" PRIu64, pause_file, number);
    int error = exchange(requests, path, &line, answer);
    buffer_free(&line);
    close(requests);
    return error;
}
