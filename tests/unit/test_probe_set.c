/* What many reads, and many starts that fail, leave behind in collectd and in a real probe. */
#include "plugin/probes/probe_set.h"
#include "tests/support/rig.h"
#include "tests/support/stand_in.h"

#include <sys/wait.h>

static struct probe_set set;

static void start_set(const char *probe) {
    struct config config = rig.config;
    config.sysroot = scratch("root");
    config.backends[VENDOR_nvidia].options[vendor_option_find(&vendors[VENDOR_nvidia], "Library")] =
        absolute("build/sim/libnvidia-ml.so.1");
    stand_ins_attach();
    set = (struct probe_set){0};
    REQUIRE(probe_set_init(&set, &config, VENDOR_nvidia, probe));
}

/* With no back-off. */
static void read_times(int reads) {
    while (reads--) {
        set.backoff.backend = (struct delay){0};
        set.wanted = true;
        for (probe_set_step(&set); set.wanted; probe_set_step(&set)) {
            struct pollfd fds[PROBE_SET_DESCRIPTORS];
            poll(fds, probe_set_descriptors(&set, fds), 100);
        }
    }
}

static void end_set(void) {
    set.options.paused = true;
    WAIT_UNTIL(probe_set_step(&set) == UINT64_MAX);
    probe_set_free(&set);
    assert_int_equal(waitpid(-1, NULL, WNOHANG), -1); /* no child is left, dead or alive */
}

static double heap_kib(pid_t pid) {
    return strtod(run("awk '/^RssAnon/ { print $2 }' /proc/%d/status", pid), NULL);
}

static void a_thousand_reads_take_one_start_and_leak_nothing(void **state) {
    (void)state;
    script("nvidia=1 compute=11:100:50");
    start_set(absolute("build/accel-probe"));
    read_times(10);
    const char *ours = descriptors(getpid()), *probes = descriptors(set.main.pid);
    double kib = heap_kib(set.main.pid);
    read_times(1000);
    assert_int_equal(set.delivery.answer.count, 1);
    assert_int_equal(occurrences(calls(), "Init_v2"), 1);
    assert_string_equal(descriptors(getpid()), ours);
    assert_string_equal(descriptors(set.main.pid), probes);
    assert_near(heap_kib(set.main.pid), kib, 16);
    end_set();
}

static void starts_that_fail_leave_no_descriptor_and_no_child(void **state) {
    (void)state;
    const char *const cases[][3] = {{"build/accel-probe", "Init_v2=9", "driver is not loaded"},
                                    {"build/accel-probe", "Init_v2=segv", "crashed while starting"},
                                    {scratch("missing"), "", "No such file or directory"}};
    const char *ours = descriptors(getpid());
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        script("%s", cases[i][1]);
        start_set(cases[i][0]);
        read_times(20);
        assert_contains(set.backoff.status.why, cases[i][2]);
        end_set();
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
