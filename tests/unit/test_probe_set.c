/* What many reads, and many starts that fail, leave behind in collectd and in a real probe. */
#include "plugin/probes/probe_set.h"
#include "tests/support/rig.h"
#include "tests/support/stand_in.h"

#include <sys/wait.h>

static struct watch watch;

static void start_watch(const char *probe) {
    struct config config = rig.config;
    config.sysroot = scratch("root");
    config.backends[VENDOR_nvidia].options[vendor_option_find(&vendors[VENDOR_nvidia], "Library")] =
        absolute("build/sim/libnvidia-ml.so.1");
    stand_ins_attach();
    watch = (struct watch){0};
    REQUIRE(watch_init(&watch, &config, VENDOR_nvidia, probe));
}

/* With no back-off. */
static void read_times(int reads) {
    while (reads--) {
        watch.policy.backend = (struct backoff){0};
        watch.wanted = true;
        for (watch_step(&watch); watch.wanted; watch_step(&watch)) {
            struct pollfd fds[WATCH_DESCRIPTORS];
            watch_descriptors(&watch, fds);
            poll(fds, WATCH_DESCRIPTORS, 100);
        }
    }
}

static void end_watch(void) {
    watch.wish.paused = true;
    WAIT_UNTIL(watch_step(&watch) == UINT64_MAX);
    watch_free(&watch);
    assert_int_equal(waitpid(-1, NULL, WNOHANG), -1); /* no child is left, dead or alive */
}

static char *descriptors(pid_t pid) {
    return run("find /proc/%d/fd -type l ! -lname 'pipe:*' -printf '%%l\\n' 2>/dev/null", pid);
}

static double heap_kib(pid_t pid) {
    return strtod(run("awk '/^RssAnon/ { print $2 }' /proc/%d/status", pid), NULL);
}

static void a_thousand_reads_take_one_start_and_leak_nothing(void **state) {
    (void)state;
    script("nvidia=1 compute=11:100:50");
    start_watch(absolute("build/accel-probe"));
    read_times(10);
    const char *ours = descriptors(getpid()), *probes = descriptors(watch.main.pid);
    double kib = heap_kib(watch.main.pid);
    read_times(1000);
    assert_int_equal(watch.delivery.answer.count, 1);
    assert_int_equal(occurrences(calls(), "Init_v2"), 1);
    assert_string_equal(descriptors(getpid()), ours);
    assert_string_equal(descriptors(watch.main.pid), probes);
    assert_near(heap_kib(watch.main.pid), kib, 16);
    end_watch();
}

static void starts_that_fail_leave_no_descriptor_and_no_child(void **state) {
    (void)state;
    const char *const cases[][3] = {{"build/accel-probe", "Init_v2=9", "driver is not loaded"},
                                    {"build/accel-probe", "Init_v2=segv", "crashed while starting"},
                                    {scratch("missing"), "", "No such file or directory"}};
    const char *ours = descriptors(getpid());
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        script("%s", cases[i][1]);
        start_watch(cases[i][0]);
        read_times(20);
        assert_contains(watch.policy.standing.why, cases[i][2]);
        end_watch();
        assert_string_equal(descriptors(getpid()), ours);
    }
    assert_int_equal(occurrences(calls(), "Init_v2"), 40);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        RIG_TEST(a_thousand_reads_take_one_start_and_leak_nothing),
        RIG_TEST(starts_that_fail_leave_no_descriptor_and_no_child),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
