/* accel-probe pause, resume and clear, against a real collectd. */
#include "plugin/schema/series.h"
#include "tests/support/daemon.h"
#include "tests/support/stand_in.h"

#include <signal.h>
#include <sys/ptrace.h>
#include <sys/wait.h>

#define WAIT_FOR_CHECK(start) WAIT_UNTIL(text_starts(daemon_check(""), start))
#define CRITICAL "2 ACCEL CRITICAL: " TEST_HOST " nvidia1 critical (Xid 119: reset the GPU"

/* Its exit status, and then all that it prints. */
static char *probe(const char *words) {
    char *out = try_run("build/accel-probe %s --pause-file %s 2>&1", words, scratch("pause"));
    return format("%d %s", run_status, out);
}

static void fail_second_gpu(struct daemon *daemon) {
    script("field230=!3");
    daemon_kernel_says("Linux version 6.12");
    daemon_start(daemon);
    WAIT_FOR_CHECK("0 ACCEL OK: 2 devices");
    daemon_kernel_says("NVRM: Xid (PCI:0000:3c:00): 119, pid=9, name=nvidia-smi, Timeout");
    WAIT_FOR_CHECK(CRITICAL);
}

static void a_pause_ends_a_fault_only_with_a_reset_in_it(void **state) {
    (void)state;
    struct daemon daemon = {0};
    fail_second_gpu(&daemon);
    assert_contains(probe("pause"), "0 Paused: no probe holds a driver.");
    WAIT_UNTIL(last_of("accel-nvidia0/gauge-state") == STATE_PAUSED);
    assert_contains(probe("resume"), "0 Resumed");
    wait_for_more("accel-nvidia1/derive-energy_mj", 4);
    assert_contains(daemon_check(""), CRITICAL);
    assert_int_equal(times_at("accel-nvidia1/gauge-state", STATE_PAUSED), 0);

    probe("pause");
    script("field230=!3 1.reset=%f", to_seconds(now_ns()));
    probe("resume");
    WAIT_FOR_CHECK("0 ACCEL OK: 2 devices on " TEST_HOST "\n");
    daemon_stop(&daemon);
    assert_within("accel_backend-nvidia/errors-restarts", 0, 0);
}

static void clear_ends_a_fault_and_is_journalled(void **state) {
    (void)state;
    struct daemon daemon = {0};
    fail_second_gpu(&daemon);
    assert_string_equal(probe("clear nvidia9"), "1 accel-probe: there is no device \"nvidia9\"; "
                                                "this host has nvidia0, nvidia1\n");
    assert_string_equal(probe("clear nvidia1"), "0 nvidia1: cleared its fault (Xid 119)\n");
    WAIT_FOR_CHECK("0 ACCEL OK");
    assert_string_equal(run("cd %s && stat -c '%%n %%A' pause*", scratch(".")),
                        "pause.requests prw-------\n");
    daemon_stop(&daemon);
    assert_contains(daemon_log(), "severity = OKAY, host = " TEST_HOST
                                  ", plugin = accel, plugin_instance = nvidia1, type = clear");
    assert_contains(run("build/accel-top events --dir %s --journal %s", scratch("no-rrd"),
                        scratch("accel-journal")),
                    "an operator cleared its fault (Xid 119)");
}

static void a_pause_does_not_wait_for_the_next_read(void **state) {
    (void)state;
    struct daemon daemon = {.nvidia = "Interval 3600"};
    script("Shutdown=slow:300");
    daemon_start(&daemon);
    WAIT_UNTIL(strstr(calls(), "DeviceGetUtilizationRates"));
    const char *pid = daemon_probes(&daemon, "nvidia");
    assert_contains(probe("pause"), "0 Paused");
    assert_string_equal(daemon_probes(&daemon, "nvidia"), "");
    assert_contains(calls(), format("%ld -1 Shutdown", strtol(pid, NULL, 10)));
    assert_contains(probe("pause"), "0 Paused");
    daemon_stop(&daemon);
}

/* A traced process stops on its way out, SIGKILL or not, as one does that is stuck in a driver. */
static void a_pause_names_a_probe_that_is_stuck(void **state) {
    (void)state;
    struct daemon daemon = {0};
    int status;
    daemon_start(&daemon);
    wait_for_more("accel-nvidia1/gauge-state", 1);
    pid_t pid = (pid_t)strtol(daemon_probes(&daemon, "nvidia"), NULL, 10);
    if (ptrace(PTRACE_SEIZE, pid, NULL, PTRACE_O_TRACEEXIT) != 0) {
        print_message("Skipped: this system does not allow ptrace.\n");
        skip();
    }
    assert_contains(probe("pause --timeout 0.5"),
                    format("1 accel-probe: the plugin is paused, but after 0.5 s a probe of "
                           "nvidia, process %d, has not ended. It is stuck in the driver",
                           pid));
    while (waitpid(pid, &status, __WALL) == pid && WIFSTOPPED(status))
        ptrace(PTRACE_CONT, pid, NULL, NULL);
    assert_contains(probe("pause"), "0 Paused");
    daemon_stop(&daemon);
}

static void the_commands_say_when_no_collectd_answers_and_when_they_are_misused(void **state) {
    (void)state;
    struct daemon daemon = {0};
    daemon_start(&daemon);
    stop(daemon.pid, SIGKILL); /* which leaves its FIFO behind */
    assert_contains(probe("clear nvidia0"), "1 accel-probe: no collectd answered");
    assert_contains(probe("pause"), "0 No collectd answered");
    assert_int_equal(access(scratch("pause"), F_OK), 0);
    assert_contains(probe("resume"), "0 Resumed");
    assert_contains(probe("resume"), "0 Not paused");
    assert_contains(probe("clear"), "2 accel-probe: clear takes one device");
    assert_contains(probe("clear 'a b'"), "2 accel-probe: clear takes a name");
    assert_contains(probe("pause nvidia0"), "2 accel-probe: pause is for all devices");
    assert_int_not_equal(access(scratch("pause"), F_OK), 0);
}

static void the_plugin_takes_no_requests_from_a_fifo_that_others_may_write(void **state) {
    (void)state;
    struct daemon daemon = {0};
    run("mkfifo -m 622 %s", scratch("pause.requests"));
    daemon_start(&daemon);
    wait_for_more("accel-nvidia1/gauge-state", 1);
    assert_contains(probe("clear nvidia0"), "1 accel-probe: no collectd answered");
    daemon_stop(&daemon);
    assert_contains(daemon_log(), "it is not a FIFO that only this user may open");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(a_pause_ends_a_fault_only_with_a_reset_in_it),
        TEST(clear_ends_a_fault_and_is_journalled),
        TEST(a_pause_does_not_wait_for_the_next_read),
        TEST(a_pause_names_a_probe_that_is_stuck),
        TEST(the_commands_say_when_no_collectd_answers_and_when_they_are_misused),
        TEST(the_plugin_takes_no_requests_from_a_fifo_that_others_may_write),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
