#include "backends/inspect.h"

#include "backends/collect.h"
#include "backends/guard.h"
#include "backends/show.h"

#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

struct inspection {
    struct progress progress;
    _Atomic bool answered, finished;
};

static _Noreturn void read_from(uint32_t first, struct inspection *shared) {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    guard_crashes(&shared->progress);
    /* Vendor libraries print on stdout. */
    FILE *out = fdopen(dup(STDOUT_FILENO), "w");
    if (!out || dup2(STDERR_FILENO, STDOUT_FILENO) < 0)
        _exit(1);

    struct answer answer = {0};
    collect_list(&shared->progress, &answer);
    if (answer.fault.kind)
        show_fault(out, &answer.fault);
    for (uint32_t position = first; position < answer.positions; position++) {
        const struct sample *sample =
            collect_device(&shared->progress, &(struct request){.ignored = ""}, position, &answer);
        if (!sample)
            _exit(1);
        show_sample(out, sample);
        fflush(out);
        if (sample->state != STATE_LOST)
            shared->answered = true;
    }
    fflush(out);
    shared->finished = true;
    collect_close();
    _exit(0);
}

/* False if the child made no progress in time. A child that cannot be killed is left behind. */
static bool await(pid_t child, const struct progress *progress, double timeout_s) {
    while (waitpid(child, NULL, WNOHANG) == 0) {
        uint64_t since_ns = progress->since_ns;
        if (to_seconds(now_ns() - since_ns) > timeout_s * (progress->at == AT_START ? 3 : 1)) {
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
    puts(". Look in the kernel log; it may need a reset or another driver version");
}

bool inspect(double timeout_s) {
    struct inspection *shared =
        mmap(NULL, sizeof *shared, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (shared == MAP_FAILED) {
        perror("accel-probe: mmap");
        return false;
    }
    struct progress *progress = &shared->progress;
    uint32_t first = 0;
    do {
        progress->since_ns = now_ns();
        progress->at = AT_START;
        progress->signal = 0;
        fflush(stdout);
        pid_t child = fork();
        if (child == 0)
            read_from(first, shared);
        if (child < 0) {
            perror("accel-probe: fork");
            break;
        }
        bool ended = await(child, progress, timeout_s);
        if (shared->finished)
            break;
        show_accident(progress, ended);
        first = (uint32_t)progress->at + 1;
    } while (progress->at >= 0);
    bool answered = shared->answered;
    munmap(shared, sizeof *shared);
    return answered;
}
