#include "plugin/probes/child.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

/* The same numbers on every architecture that has accelerators. */
#ifndef SYS_pidfd_send_signal
#define SYS_pidfd_send_signal 424
#endif
#ifndef SYS_pidfd_open
#define SYS_pidfd_open 434
#endif

#define CHUNK 16384

static void close_if_open(int fd) {
    if (fd >= 0)
        close(fd);
}

/* Out of the way of the numbers that the child gets its descriptors under. */
static int raised(int fd) {
    if (fd < 0 || fd > PROGRESS_FD)
        return fd;
    int high = fcntl(fd, F_DUPFD_CLOEXEC, PROGRESS_FD + 1);
    close(fd);
    return high;
}

/* Sealed, so that no probe can shrink the mapping and make collectd fault on it. */
static int share_progress(struct child *child) {
    int fd = raised(memfd_create("accel-progress", MFD_CLOEXEC | MFD_ALLOW_SEALING));
    void *page = MAP_FAILED;
    if (fd >= 0 && ftruncate(fd, sizeof *child->progress) == 0 &&
        fcntl(fd, F_ADD_SEALS, F_SEAL_SHRINK | F_SEAL_SEAL) == 0)
        page = mmap(NULL, sizeof *child->progress, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    if (page == MAP_FAILED) {
        close_if_open(fd);
        return -1;
    }
    child->progress = page;
    child->progress->at = AT_START;
    return fd;
}

/* In a process group of its own, so that a Ctrl-C meant for collectd does not look like a crash. */
static int launch(pid_t *pid, char *const argv[], int socket, int progress) {
    posix_spawn_file_actions_t files;
    posix_spawnattr_t attributes;
    sigset_t all, none;
    sigfillset(&all);
    sigemptyset(&none);
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigdefault(&attributes, &all);
    posix_spawnattr_setsigmask(&attributes, &none);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGDEF | POSIX_SPAWN_SETSIGMASK |
                                              POSIX_SPAWN_SETPGROUP);
    posix_spawn_file_actions_init(&files);
    int error = posix_spawn_file_actions_adddup2(&files, socket, RECORD_FD);
    if (!error)
        error = posix_spawn_file_actions_adddup2(&files, progress, PROGRESS_FD);
    for (int fd = STDIN_FILENO; !error && fd <= STDERR_FILENO; fd++)
        error = posix_spawn_file_actions_addopen(&files, fd, "/dev/null", O_RDWR, 0);
    if (!error)
        error = posix_spawn(pid, argv[0], &files, &attributes, argv, environ);
    posix_spawn_file_actions_destroy(&files);
    posix_spawnattr_destroy(&attributes);
    return error;
}

int child_spawn(struct child *child, char *const argv[]) {
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
        return errno;
    *child = (struct child){.socket = ends[0], .pidfd = -1};
    int theirs = raised(ends[1]);
    int progress = theirs < 0 ? -1 : share_progress(child);
    int error = progress < 0 ? errno : launch(&child->pid, argv, theirs, progress);
    if (!error)
        child->pidfd = (int)syscall(SYS_pidfd_open, child->pid, 0);
    close_if_open(theirs);
    close_if_open(progress);
    if (error)
        child_abandon(child);
    return error;
}

void child_ask(struct child *child, const struct request *request) {
    struct buffer line = {0};
    request_encode(request, &line);
    child->asked_ns = now_ns();
    child->input.length = 0;
    child->progress->cut_short = false;
    if (!line.failed)
        send(child->socket, line.bytes, line.length, MSG_DONTWAIT | MSG_NOSIGNAL);
    buffer_free(&line);
}

bool child_receive(struct child *child, struct events *events) {
    struct buffer *input = &child->input;
    /* Bounded, so that a child that never stops writing cannot keep us here. */
    for (size_t chunks = 0; !child->ended && chunks < MAX_ANSWER_BYTES / CHUNK; chunks++) {
        if (!child->asked_ns)
            input->length = 0;
        if (input->length > MAX_ANSWER_BYTES || !buffer_reserve(input, CHUNK)) {
            child->ended = true;
            break;
        }
        ssize_t length = recv(child->socket, input->bytes + input->length, CHUNK, MSG_DONTWAIT);
        if (length <= 0) {
            child->ended = length == 0 || (errno != EAGAIN && errno != EINTR);
            break;
        }
        input->length += (size_t)length;
        if (events)
            events_decode(input, events);
        if (child->asked_ns && answer_complete(input->bytes, input->length))
            return true;
    }
    return false;
}

/* The probe writes these numbers, so they are checked. */
int32_t child_device(const struct child *child) {
    int32_t at = child->progress->at;
    return at >= 0 && at < MAX_DEVICES && (uint32_t)at < child->progress->positions ? at : -1;
}

uint64_t child_deadline(const struct child *child, uint64_t timeout_ns) {
    if (!child->asked_ns)
        return UINT64_MAX;
    uint64_t allowed_ns = child->progress->at == AT_START ? 3 * timeout_ns : timeout_ns;
    uint64_t since_ns = child->progress->since_ns;
    return max_u64(child->asked_ns, since_ns <= now_ns() ? since_ns : 0) + allowed_ns;
}

void child_stop(struct child *child) {
    shutdown(child->socket, SHUT_WR);
    child->asked_ns = 0;
    child->kill_ns = now_ns() + GRACE_NS;
}

static bool is_gone(struct child *child) {
    if (child->pidfd >= 0)
        return poll(&(struct pollfd){.fd = child->pidfd, .events = POLLIN}, 1, 0) == 1;
    child_receive(child, NULL);
    return child->ended;
}

bool child_reap(struct child *child) {
    if (is_gone(child)) {
        waitpid(child->pid, NULL, WNOHANG); /* for a collectd that does not ignore SIGCHLD */
        child_abandon(child);
        return true;
    }
    if (!child->killed && now_ns() >= child->kill_ns) {
        if (child->pidfd >= 0)
            syscall(SYS_pidfd_send_signal, child->pidfd, SIGKILL, NULL, 0);
        else
            kill(child->pid, SIGKILL);
        child->killed = true;
    }
    return false;
}

void child_abandon(struct child *child) {
    close(child->socket);
    close_if_open(child->pidfd);
    if (child->progress)
        munmap(child->progress, sizeof *child->progress);
    buffer_free(&child->input);
    *child = (struct child){0};
}

int child_descriptor(const struct child *child) {
    return child->kill_ns && child->pidfd >= 0 ? child->pidfd : child->socket;
}
