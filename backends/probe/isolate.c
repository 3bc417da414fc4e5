#include "backends/probe/isolate.h"

#include "backends/probe/collect.h"
#include "backends/probe/guard.h"

#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

enum child_end { CHILD_ENDED, CHILD_HUNG, CHILD_PAUSED };

bool is_paused(const char *pause_file) {
    return access(pause_file, F_OK) == 0;
}

void *isolate_share(size_t size) {
    void *shared = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (shared == MAP_FAILED) {
        perror("accel-probe: mmap");
        exit(1);
    }
    return shared;
}

void isolate_waiting(struct inspection *shared, bool waiting) {
    shared->progress.since_ns = now_ns();
    shared->waiting = waiting;
}

void isolate_sleep(struct inspection *shared, int milliseconds) {
    isolate_waiting(shared, true);
    poll(NULL, 0, milliseconds);
    isolate_waiting(shared, false);
}

const struct sample *isolate_read(struct inspection *shared, uint32_t position,
                                  struct answer *answer) {
    const struct sample *sample =
        collect_device(&shared->progress, &(struct request){.ignored = ""}, position, answer);
    if (!sample)
        abort();
    return sample;
}

void isolate_read_all(struct inspection *shared, struct answer *answer) {
    collect_list(&shared->progress, answer);
    for (uint32_t position = 0; position < answer->positions; position++)
        if (!shared->done[position])
            isolate_read(shared, position, answer);
}

void isolate_done(struct inspection *shared, FILE *out, const struct sample *sample) {
    if (fflush(out) != 0)
        perror("accel-probe: cannot write");
    else if (*sample->key && sample->state < STATE_UNRESPONSIVE)
        shared->answered = true;
    shared->done[sample->position] = true;
}

const struct sample *find_sample(const struct answer *answer, const char *key) {
    for (size_t i = 0; i < answer->count; i++)
        if (strcmp(answer->samples[i].key, key) == 0)
            return &answer->samples[i];
    return NULL;
}

static _Noreturn void be_the_child(const struct task *task, struct inspection *shared) {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    guard_crashes(&shared->progress);
    /* Vendor libraries print on stdout. */
    FILE *out = fdopen(dup(STDOUT_FILENO), "w");
    if (!out || dup2(STDERR_FILENO, STDOUT_FILENO) < 0)
        _exit(1);
    task->run(shared, out);
    fflush(out);
    shared->finished = true;
    isolate_waiting(shared, false);
    collect_close();
    _exit(0);
}

/* A child that cannot be killed is left behind. */
static enum child_end await(pid_t child, const struct inspection *shared, double timeout_s,
                            const char *pause_file) {
    const struct progress *progress = &shared->progress;
    while (waitpid(child, NULL, WNOHANG) == 0) {
        bool paused = is_paused(pause_file), waiting = shared->waiting;
        uint64_t since_ns = progress->since_ns;
        double limit_s = timeout_s * (progress->at == AT_START ? 3 : 1);
        if (paused || (!waiting && to_seconds(now_ns() - since_ns) > limit_s)) {
            kill(child, SIGKILL);
            return paused ? CHILD_PAUSED : CHILD_HUNG;
        }
        poll(NULL, 0, 2);
    }
    return CHILD_ENDED;
}

static void tell_accident(const struct task *task, const struct progress *progress, bool crashed) {
    char where[32], cause[64] = "", text[WHY_SIZE];
    int32_t at = progress->at;
    if (at >= 0)
        text_format(where, sizeof where, "on device %d", at);
    else
        text_format(where, sizeof where, "while %s",
                    at == AT_START ? "starting" : "listing its devices");
    if (progress->signal)
        text_format(cause, sizeof cause, " (%s)", strsignal(progress->signal));
    text_format(text, sizeof text, "the driver %s %s%s. %s", crashed ? "crashed" : "hung", where,
                cause,
                crashed ? "Look in the kernel log; it may need a reset or another driver version"
                        : "It may only be busy; if this lasts, look in the kernel log");
    task->accident(at, text);
}

enum ending isolate(const struct task *task, double timeout_s, const char *pause_file) {
    struct inspection *shared = isolate_share(sizeof *shared);
    struct progress *progress = &shared->progress;
    enum child_end end = CHILD_ENDED;
    for (;;) {
        isolate_waiting(shared, false);
        progress->at = AT_START;
        progress->signal = 0;
        fflush(stdout);
        if (is_paused(pause_file)) {
            end = CHILD_PAUSED;
            break;
        }
        pid_t child = fork();
        if (child == 0)
            be_the_child(task, shared);
        if (child < 0) {
            perror("accel-probe: fork");
            break;
        }
        end = await(child, shared, timeout_s, pause_file);
        if (shared->finished || end == CHILD_PAUSED)
            break;
        int32_t at = progress->at;
        tell_accident(task, progress, end == CHILD_ENDED);
        if (at < 0 || shared->done[at])
            break;
        shared->done[at] = true;
    }
    enum ending ending = shared->answered ? ENDING_ANSWERED : ENDING_SILENT;
    munmap(shared, sizeof *shared);
    return end == CHILD_PAUSED ? ENDING_PAUSED : ending;
}
