#include "plugin/control.h"

#include "plugin/output.h"
#include "plugin/schema/thread.h"
#include "plugin/storage/files.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

static struct {
    pthread_t thread;
    int fd; /* negative while it is not running */
    _Atomic bool stopping;
    const char *pause_file;
    char path[PATH_MAX];
    control_handler *handler;
} self = {.fd = -1};

/* Someone else may have made it first, in a folder that others can write to. */
static bool is_private_fifo(int fd) {
    struct stat status;
    return fstat(fd, &status) == 0 && S_ISFIFO(status.st_mode) && file_is_private(&status);
}

/* A request whose command has given up is not carried out. */
static void answer(char *line) {
    const char *number = text_cut(&line, ' '), *request = text_cut(&line, ' ');
    char path[PATH_MAX];
    if (!text_made_of(number, DIGITS) ||
        !text_format(path, sizeof path, "%s" ANSWER_SUFFIX "%s", self.pause_file, number))
        return;
    int fd = open(path, O_WRONLY | O_NONBLOCK | O_NOFOLLOW | O_CLOEXEC);
    if (fd < 0)
        return;
    if (is_private_fifo(fd)) {
        struct buffer text = {0}, whole = {0};
        buffer_format(&whole, "%u ", self.handler(request, line, &text));
        buffer_add(&whole, buffer_text(&text));
        buffer_write(&whole, fd);
        buffer_free(&text);
        buffer_free(&whole);
    }
    close(fd);
}

/* A request is written in one piece, and this has room for all that a FIFO holds. */
static void *serve_requests(void *unused) {
    static char lines[(64 << 10) + 1];
    (void)unused;
    for (ssize_t length; (length = read(self.fd, lines, sizeof lines - 1)) > 0 && !self.stopping;) {
        lines[length] = '\0';
        for (char *rest = lines; *rest;)
            answer(text_cut(&rest, '\n'));
    }
    return NULL;
}

/* NULL, or why not. It is opened for writing too, so that it never reads as ended. */
static const char *open_fifo(void) {
    if (mkfifo(self.path, 0600) != 0 && errno != EEXIST)
        return strerror(errno);
    self.fd = open(self.path, O_RDWR | O_NOFOLLOW | O_CLOEXEC);
    if (self.fd < 0)
        return strerror(errno);
    if (!is_private_fifo(self.fd))
        return "it is not a FIFO that only this user may open";
    if (flock(self.fd, LOCK_EX | LOCK_NB) != 0)
        return "another collectd has the same PauseFile";
    int error = thread_start(&self.thread, serve_requests, NULL);
    return error ? strerror(error) : NULL;
}

void control_start(const char *pause_file, control_handler *handler) {
    self.pause_file = pause_file;
    self.handler = handler;
    self.stopping = false;
    text_format(self.path, sizeof self.path, "%s" REQUESTS_SUFFIX, pause_file);
    const char *problem = open_fifo();
    if (!problem)
        return;
    output_log(LOG_NOTICE,
               "cannot listen at %s: %s. So accel-probe clear will not work, and a pause begins "
               "only at the next read",
               self.path, problem);
    if (self.fd >= 0)
        close(self.fd);
    self.fd = -1;
}

void control_stop(void) {
    if (self.fd < 0)
        return;
    unlink(self.path);
    self.stopping = true;
    if (write(self.fd, "\n", 1) == 1)
        pthread_join(self.thread, NULL);
    close(self.fd);
    self.fd = -1;
}
