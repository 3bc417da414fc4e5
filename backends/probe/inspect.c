#include "backends/probe/inspect.h"

#include "backends/probe/collect.h"
#include "backends/probe/guard.h"
#include "backends/probe/show.h"

#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

/* Loads, and watts from an energy counter, need two reads. */
#define BETWEEN_READS_MS 500

/* Shared with the child, so that its successor can go on where it ended. */
struct inspection {
    struct progress progress;
    _Atomic bool waiting; /* and not for the driver: a pager can take as long as it likes */
    _Atomic bool answered, finished;
    bool done[MAX_DEVICES]; /* shown, or blamed */
};

static void set_waiting(struct inspection *shared, bool waiting) {
    shared->progress.since_ns = now_ns();
    shared->waiting = waiting;
}

static const struct sample *read_device(struct inspection *shared, uint32_t position,
                                        struct answer *answer) {
    const struct sample *sample =
        collect_device(&shared->progress, &(struct request){.ignored = ""}, position, answer);
    if (!sample)
        abort();
    return sample;
}

static const struct sample *find_sample(const struct answer *answer, const char *key) {
    for (size_t i = 0; i < answer->count; i++)
        if (strcmp(answer->samples[i].key, key) == 0)
            return &answer->samples[i];
    return NULL;
}

static void print_sample(struct inspection *shared, FILE *out, const struct sample *sample,
                         const struct sample *before) {
    set_waiting(shared, true);
    show_sample(out, sample, before);
    if (fflush(out) != 0)
        perror("accel-probe: cannot write");
    else if (*sample->key && sample->state < STATE_UNRESPONSIVE)
        shared->answered = true;
    shared->done[sample->position] = true;
    set_waiting(shared, false);
}

static _Noreturn void read_the_rest(struct inspection *shared) {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    guard_crashes(&shared->progress);
    /* Vendor libraries print on stdout. */
    FILE *out = fdopen(dup(STDOUT_FILENO), "w");
    if (!out || dup2(STDERR_FILENO, STDOUT_FILENO) < 0)
        _exit(1);

    struct answer first = {0}, second = {0};
    collect_list(&shared->progress, &first);
    for (uint32_t position = 0; position < first.positions; position++)
        if (!shared->done[position])
            read_device(shared, position, &first);
    if (first.count) {
        set_waiting(shared, true);
        poll(NULL, 0, BETWEEN_READS_MS);
        set_waiting(shared, false);
        collect_list(&shared->progress, &second);
    }
    for (uint32_t position = 0; position < second.positions; position++)
        if (!shared->done[position]) {
            const struct sample *sample = read_device(shared, position, &second);
            print_sample(shared, out, sample, find_sample(&first, sample->key));
        }
    const struct answer *last = first.count ? &second : &first;
    set_waiting(shared, true);
    if (last->fault.kind || !last->positions)
        show_fault(out, &last->fault);
    fflush(out);
    shared->finished = true;
    set_waiting(shared, false);
    collect_close();
    _exit(0);
}

/* False if the child made no progress in time. A child that cannot be killed is left behind. */
static bool await(pid_t child, const struct inspection *shared, double timeout_s) {
    const struct progress *progress = &shared->progress;
    while (waitpid(child, NULL, WNOHANG) == 0) {
        bool waiting = shared->waiting;
        uint64_t since_ns = progress->since_ns;
        if (!waiting &&
            to_seconds(now_ns() - since_ns) > timeout_s * (progress->at == AT_START ? 3 : 1)) {
            kill(child, SIGKILL);
            return false;
        }
        poll(NULL, 0, 2);
    }
    return true;
}

static void show_accident(const struct progress *progress, bool ended) {
    printf("%s: the driver %s", vendors[settings.vendor].name, ended ? "crashed" : "hung");
    if (progress->at >= 0)
        printf(" on device %d", progress->at);
    else
        printf(" while %s", progress->at == AT_START ? "starting" : "listing its devices");
    if (progress->signal)
        printf(" (%s)", strsignal(progress->signal));
    puts(ended ? ". Look in the kernel log; it may need a reset or another driver version"
               : ". It may only be busy; if this lasts, look in the kernel log");
}

bool inspect(double timeout_s) {
    struct inspection *shared =
        mmap(NULL, sizeof *shared, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (shared == MAP_FAILED) {
        perror("accel-probe: mmap");
        return false;
    }
    struct progress *progress = &shared->progress;
    for (;;) {
        set_waiting(shared, false);
        progress->at = AT_START;
        progress->signal = 0;
        fflush(stdout);
        pid_t child = fork();
        if (child == 0)
            read_the_rest(shared);
        if (child < 0) {
            perror("accel-probe: fork");
            break;
        }
        bool ended = await(child, shared, timeout_s);
        if (shared->finished)
            break;
        int32_t at = progress->at;
        show_accident(progress, ended);
        if (at < 0 || shared->done[at])
            break;
        shared->done[at] = true;
    }
    bool answered = shared->answered;
    munmap(shared, sizeof *shared);
    return answered;
}
