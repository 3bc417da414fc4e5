#include "backends/probe/guard.h"

#include "plugin/schema/thread.h"

#include <fcntl.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <unistd.h>

#define MAX_GROWTH_BYTES (UINT64_C(256) << 20)
#define MAX_GROWTH_FDS 256

static struct progress *shared;
static int lifeline;

/* Exiting here also defeats a core_pattern pipe, which ignores the resource limit. */
static void on_crash(int signal) {
    shared->signal = signal;
    _exit(128 + signal);
}

void guard_crashes(struct progress *progress) {
    static char stack[64 << 10];
    static const int fatal[] = {SIGSEGV, SIGBUS, SIGABRT, SIGFPE, SIGILL, SIGSYS, SIGTRAP};
    shared = progress;
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    sigaltstack(&(stack_t){.ss_sp = stack, .ss_size = sizeof stack}, NULL);
    for (size_t i = 0; i < COUNT_OF(fatal); i++)
        sigaction(fatal[i], &(struct sigaction){.sa_handler = on_crash, .sa_flags = SA_ONSTACK},
                  NULL);
}

/* Without SA_RESTART, so that a driver call that can be interrupted returns. */
static void on_terminate(int signal) {
    shared->signal = signal;
    probe_stopping = true;
    shutdown(lifeline, SHUT_RD);
}

/* A thread, since no handler runs while the main one is stuck in the driver. */
static void *await_hangup(void *unused) {
    (void)unused;
    while (poll(&(struct pollfd){.fd = lifeline, .events = POLLRDHUP}, 1, -1) < 1)
        continue;
    kill(getpid(), SIGTERM);
    poll(NULL, 0, (int)(GRACE_NS / MILLISECOND_NS));
    kill(getpid(), SIGKILL);
    return NULL;
}

bool guard_lifetime(int socket) {
    lifeline = socket;
    sigaction(SIGTERM, &(struct sigaction){.sa_handler = on_terminate}, NULL);
    /* A write to a dead collectd must fail, not end us before the library is shut down. */
    sigaction(SIGPIPE, &(struct sigaction){.sa_handler = on_terminate}, NULL);

    pthread_t thread;
    return !thread_start(&thread, await_hangup, NULL) && !pthread_detach(thread);
}

static uint64_t resident_bytes(int statm) {
    char text[128] = "";
    const char *resident = pread(statm, text, sizeof text - 1, 0) > 0 ? strchr(text, ' ') : NULL;
    return resident ? strtoull(resident, NULL, 10) * (uint64_t)getpagesize() : 0;
}

bool guard_bloated(void) {
    static bool started;
    static int statm, first_fd;
    static uint64_t first_bytes;
    if (!started)
        statm = open("/proc/self/statm", O_RDONLY | O_CLOEXEC);
    /* Leaked descriptors fill the table from below, so the lowest free one measures them. */
    int fd = fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0);
    if (fd < 0)
        return true;
    close(fd);
    uint64_t bytes = resident_bytes(statm);
    if (!started) {
        first_fd = fd;
        first_bytes = bytes;
        started = true;
    }
    return fd >= first_fd + MAX_GROWTH_FDS || bytes >= first_bytes + MAX_GROWTH_BYTES;
}
