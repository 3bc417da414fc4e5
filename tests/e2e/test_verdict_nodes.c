/* What accel-top check says of sick and healthy nodes, under a real collectd. */
#include "plugin/schema/series.h"
#include "tests/support/daemon.h"
#include "tests/support/stand_in.h"

#include <signal.h>

#define WAIT_FOR_CHECK(start) WAIT_UNTIL(text_starts(daemon_check(""), start))
#define BACKEND_STATE "accel_backend-nvidia/gauge-state"

static void a_hosts_only_card_that_fails_to_start_later_is_critical(void **state) {
    (void)state;
    struct daemon daemon = {.backends = "amd"};
    daemon_kernel_says("Linux version 6.12");
    daemon_start(&daemon);
    daemon_wait_reads(3);
    daemon_kernel_says("amdgpu 0000:83:00.0: probe with driver amdgpu failed with error -12");
    WAIT_FOR_CHECK("2 ACCEL CRITICAL: " TEST_HOST " backend amd critical (0000:83:00.0: it would");
    WAIT_UNTIL(last_of("accel_backend-amd/gauge-state") == STATE_CRITICAL);
    daemon_stop(&daemon);
    assert_lacks(run("grep -v '\\[info]' %s", scratch("log")), "modprobe");
}

static void a_driver_that_lists_no_gpu_is_critical_where_some_are_expected(void **state) {
    (void)state;
    struct daemon daemon = {0};
    script("nvidia=0");
    daemon_start(&daemon);
    WAIT_UNTIL(text_starts(daemon_check("--expect 8"), "2 ACCEL CRITICAL: " TEST_HOST " has 0 of"));
    wait_for_more(BACKEND_STATE, 4); /* also while no probe is tried */
    daemon_stop(&daemon);
    assert_no_gap(&daemon, BACKEND_STATE);
}

static void sensors_that_answer_with_errors_are_critical_while_they_do(void **state) {
    (void)state;
    struct daemon daemon = {0};
    script("1.err=1");
    daemon_start(&daemon);
    WAIT_FOR_CHECK("2 ACCEL CRITICAL: " TEST_HOST " nvidia1 critical (");
    script("nvidia=2");
    WAIT_FOR_CHECK("0 ACCEL OK");
    daemon_stop(&daemon);
}

static void one_crash_is_a_warning_and_a_stall_is_critical_until_each_is_over(void **state) {
    (void)state;
    struct daemon daemon = {.interval_s = 1, .options = "Timeout 1.5"};
    daemon_start(&daemon);
    WAIT_FOR_CHECK("0 ACCEL OK");
    kill((pid_t)strtol(daemon_probes(&daemon, "nvidia"), NULL, 10), SIGSEGV);
    WAIT_UNTIL(times_at(BACKEND_STATE, STATE_WARNING) && last_of(BACKEND_STATE) == STATE_OK);
    WAIT_FOR_CHECK("0 ACCEL OK");
    assert_within(BACKEND_STATE, STATE_OK, STATE_WARNING);
    assert_within("accel-nvidia0/gauge-state", STATE_OK, STATE_OK);

    script("1.*=hang");
    WAIT_FOR_CHECK("2 ACCEL CRITICAL: " TEST_HOST " nvidia1 unresponsive (the driver hangs on it");
    script("nvidia=2");
    WAIT_FOR_CHECK("0 ACCEL OK");
    daemon_stop(&daemon);
    assert_contains(daemon_log(), "severity = WARNING, host = " TEST_HOST
                                  ", plugin = accel_backend, plugin_instance = nvidia, type = "
                                  "state, type_instance = 3, message = nvidia is in state warning: "
                                  "the probe crashed");
}

/* RRD stores nothing where values are more than two intervals apart. */
static void a_gpu_that_is_slow_from_the_first_read_delays_only_itself(void **state) {
    (void)state;
    struct daemon daemon = {.interval_s = 1};
    script("nvidia=4 0.DeviceGetUtilizationRates=slow:2500");
    daemon_start(&daemon);
    wait_for_more("accel-nvidia3/temperature-core", 12);
    daemon_stop(&daemon);
    struct points points = points_of("accel-nvidia3/temperature-core");
    assert_near(points.times[points.count - 1] - points.times[points.count - 6], 5, 1.5);
    assert_true(count_of("accel-nvidia0/temperature-core") >= 3);
    assert_within("accel-nvidia0/gauge-state", STATE_OK, STATE_OK);
}

static void a_cloned_disk_brings_neither_lost_gpus_nor_totals_nor_records(void **state) {
    (void)state;
    struct daemon daemon = {0};
    script("nvidia=4 watts=500");
    daemon_start(&daemon);
    wait_for_more("accel-nvidia0/derive-energy_mj", 3);
    stop(daemon.pid, SIGKILL); /* as in a snapshot, its open records are in the state file */
    run("cd %s && rm -r csv accel-journal && grep -q '^journal ' accel.state* && "
        "sed -i 's/^host name=[0-9]*/host name=1/; s/host=" TEST_HOST "/host=image/' accel.state "
        "accel.state.recent",
        scratch("."));

    script("nvidia=2 0.uuid=7 1.uuid=8 Init_v2=slow:700");
    daemon_start(&daemon);
    wait_for_more("accel-nvidia0/derive-energy_mj", 2);
    WAIT_FOR_CHECK("0 ACCEL OK: 2 devices");
    daemon_stop(&daemon);
    assert_near(points_of("accel-nvidia0/derive-energy_mj").values[0], 0, 0);
    assert_near(points_of("accel_user-_idle/derive-energy_mj").values[0], 0, 600e3);
    assert_int_equal(count_of("accel-nvidia3/gauge-state"), 0);
    assert_lacks(run("cat %s/*/*", scratch("accel-journal")), "host=image");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(a_hosts_only_card_that_fails_to_start_later_is_critical),
        TEST(a_driver_that_lists_no_gpu_is_critical_where_some_are_expected),
        TEST(sensors_that_answer_with_errors_are_critical_while_they_do),
        TEST(one_crash_is_a_warning_and_a_stall_is_critical_until_each_is_over),
        TEST(a_gpu_that_is_slow_from_the_first_read_delays_only_itself),
        TEST(a_cloned_disk_brings_neither_lost_gpus_nor_totals_nor_records),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
