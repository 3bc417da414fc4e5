/* Finding DRM clients among real processes. Only the GPU is played: /dev/full passes for its node.
 */
#include "backends/process/drm.h"
#include "tests/support/fake_proc.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#define BUS "0000:03:00.0"
#define CROWD 150
#define FILES 400 /* in each */
#define READS_IN_TWO_MINUTES 12

static unsigned long crowd_links; /* that have been read */

/* These two take the C library's place. */
// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): glibc's names are reserved
ssize_t readlinkat(int folder, const char *link, char *target, size_t size) {
    ssize_t length = syscall(SYS_readlinkat, folder, link, target, size);
    crowd_links += length == 12 && memcmp(target, "/dev/urandom", 12) == 0;
    if (length != 9 || memcmp(target, "/dev/full", 9) != 0)
        return length;
    text_copy(target, size, "/dev/dri/renderD128");
    return (ssize_t)strlen(target);
}

int statx(int folder, const char *path, int flags, unsigned mask, struct statx *node) {
    int result = (int)syscall(SYS_statx, folder, path, flags, mask, node);
    node->stx_rdev_major = 226;
    node->stx_rdev_minor = 128;
    return result;
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)

static pid_t crowd[CROWD];

/* It stops itself between steps. In the second it opens the node, in another descriptor's place if
 * it is to leave no sign. */
static _Noreturn void live(bool leaves_no_sign) {
    int last = open("/dev/urandom", O_RDONLY);
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    while (last >= 0 && last < FILES)
        last = dup(last);
    raise(SIGSTOP);
    if (leaves_no_sign)
        close(last);
    open("/dev/full", O_RDONLY);
    raise(SIGSTOP);
    _exit(0);
}

static void await_stop(pid_t pid) {
    REQUIRE(waitpid(pid, NULL, WUNTRACED) == pid);
}

static pid_t start_process(bool leaves_no_sign) {
    pid_t pid = fork();
    if (pid == 0)
        live(leaves_no_sign);
    await_stop(pid);
    return pid;
}

static void open_node(pid_t pid) {
    kill(pid, SIGCONT);
    await_stop(pid);
}

static bool read_finds(pid_t pid) {
    struct sample sample = {0};
    bool found = false;
    drm_refresh();
    drm_report(&sample, BUS, false);
    for (size_t i = 0; i < sample.process_count; i++)
        found |= sample.processes[i].pid == (uint32_t)pid;
    sample_free(&sample);
    return found;
}

static unsigned reads_until_found(pid_t pid) {
    unsigned reads = 1;
    while (reads < 200 && !read_finds(pid))
        reads++;
    return reads;
}

static void sleepers_are_not_searched_and_a_client_is_found_within_two_minutes(void **state) {
    (void)state;
    settings = (struct settings){
        .groups = DEFAULT_GROUPS, .sysroot = scratch("root"), .interval_ns = 10 * SECOND_NS};
    fake_drm_node("renderD128", BUS);
    REQUIRE(symlink("/proc", scratch("root/proc")) == 0);
    for (size_t i = 0; i < CROWD; i++)
        crowd[i] = start_process(i == 0);
    assert_false(read_finds(crowd[0]));

    crowd_links = 0;
    for (int i = 0; i < READS_IN_TWO_MINUTES; i++)
        read_finds(0);
    assert_true(crowd_links <=
                2UL * FILES); /* the last one may still have been on its way to sleep */

    for (int i = 0; i < 3; i++) { /* so that one comes between two whole lists */
        pid_t young = start_process(false);
        open_node(young);
        assert_int_equal(reads_until_found(young), 1);
        stop(young, SIGKILL);
        assert_false(read_finds(young));
    }
    open_node(crowd[1]);
    assert_in_range(reads_until_found(crowd[1]), 1, READS_IN_TWO_MINUTES);
    /* How soon depends on what else runs on this host, but a sweep of the sleepers takes longer. */
    open_node(crowd[0]);
    assert_in_range(reads_until_found(crowd[0]), 1, CROWD / 3);

    for (size_t i = 0; i < CROWD; i++)
        stop(crowd[i], SIGKILL);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(sleepers_are_not_searched_and_a_client_is_found_within_two_minutes)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
