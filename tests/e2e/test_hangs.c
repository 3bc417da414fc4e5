/* Drivers that are slow or stuck, under a real collectd. daemon_stop() checks each time that the
 * load plugin has no gap and that collectd exits within 2 s. */
#include "tests/sim/amdgpu.h"
#include "tests/support/daemon.h"
#include "tests/support/intel_tree.h"
#include "tests/support/stand_in.h"

#include <signal.h>
#include <sys/ptrace.h>
#include <sys/stat.h>
#include <sys/wait.h>

#define BACKEND_STATE "accel_backend-nvidia/gauge-state"

static void slow_answers_arrive_late_with_their_own_time(void **state) {
    (void)state;
    struct daemon daemon = {.interval_s = 1, .extra = "ReadThreads 1"};
    script("nvidia=1 watts=300 DeviceGetUtilizationRates=slow:600");
    daemon_start(&daemon);
    WAIT_UNTIL(count_of("accel-nvidia0/derive-energy_mj") >= 5);
    daemon_stop(&daemon);

    struct points energy = points_of("accel-nvidia0/derive-energy_mj");
    struct points sent = points_of("accel_backend-nvidia/response_time-read");
    assert_near(energy.values[4] / (energy.times[4] - energy.times[0]), 300e3, 3e3);
    assert_true(sent.times[0] - energy.times[0] > 0.6);
    assert_within("accel_backend-nvidia/response_time-read", 0.6, 30);
    assert_within("accel-nvidia0/gauge-state", 0, 0);
    assert_no_gap(&daemon, "accel-nvidia0/percent-utilization");
}

static void a_hung_device_is_set_aside_and_comes_back(void **state) {
    (void)state;
    struct daemon daemon = {.options = "Timeout 1.5"};
    script("nvidia=3 watts=200");
    daemon_start(&daemon);
    WAIT_UNTIL(count_of("accel-nvidia1/derive-energy_mj") >= 2);
    script("nvidia=3 watts=200 1.*=hang");
    WAIT_UNTIL(last_of("accel-nvidia1/gauge-state") == 5);
    size_t totals_sent = count_of("accel-nvidia1/derive-energy_mj");

    wait_for_more("accel-nvidia2/power-draw", 6);
    assert_near(last_of("accel-nvidia1/temperature-core"), NAN, 0);
    assert_int_equal(count_of("accel-nvidia1/derive-energy_mj"), totals_sent);
    assert_near(last_of("accel_backend-nvidia/count-devices"), 2, 0);
    assert_near(last_of("accel_backend-nvidia/count-devices_missing"), 1, 0);
    /* The probe that reads the others has never touched it. */
    assert_string_equal(run("awk '$2 == 1 { hung[$1] } $2 == 2 { last = $1 } "
                            "END { print (last in hung) }' %s",
                            scratch("calls")),
                        "0\n");

    script("nvidia=3 watts=200");
    WAIT_UNTIL(count_of("accel-nvidia1/derive-energy_mj") > totals_sent);
    daemon_stop(&daemon);
    struct points energy = points_of("accel-nvidia1/derive-energy_mj");
    assert_near(energy.values[totals_sent] / (energy.times[totals_sent] - energy.times[0]), 200e3,
                4e3);
    assert_within("accel-nvidia0/gauge-state", 0, 0);
    assert_within("accel-nvidia2/gauge-state", 0, 0);
    assert_within(BACKEND_STATE, 0, 0);
    assert_near(last_of("accel_backend-nvidia/errors-restarts"), 1, 0);
    assert_int_equal(occurrences(daemon_log(), "accel plugin: nvidia1 is unresponsive"), 1);
    assert_int_equal(occurrences(daemon_log(), "accel plugin: nvidia1 is ok"), 1);
}

static void a_driver_that_blocks_on_every_device_is_not_told_to_be_reset(void **state) {
    (void)state;
    struct daemon daemon = {.backends = "nvidia amd", .options = "Timeout 1"};
    assert_true(sim_card_write(scratch("root"), &(struct sim_card){.watts = 140}));
    script("nvidia=3");
    daemon_start(&daemon);
    WAIT_UNTIL(count_of("accel-nvidia2/gauge-state") >= 1);
    script("nvidia=3 *=hang");
    WAIT_UNTIL(last_of(BACKEND_STATE) == 5 && last_of("accel-nvidia2/gauge-state") == 5);
    script("nvidia=3");
    WAIT_UNTIL(last_of("accel_backend-nvidia/count-devices") == 3);
    daemon_stop(&daemon);
    assert_contains(daemon_log(),
                    "nvidia2 is unresponsive: the driver hangs on it. It may only be busy");
    assert_lacks(daemon_log(), "a reset");
    assert_no_gap(&daemon, "accel-amd0/power-draw");
    assert_within("accel_backend-amd/gauge-state", 0, 0);
}

static double longest_gap_s(const char *series) {
    struct points points = points_of(series);
    double longest = 0;
    for (size_t i = 1; i < points.count; i++) {
        REQUIRE(!isnan(points.values[i]));
        longest = fmax(longest, points.times[i] - points.times[i - 1]);
    }
    return longest;
}

static size_t starts(void) {
    return occurrences(calls(), "Init_v2");
}

static void three_hung_devices_of_eight_cost_the_others_under_three_intervals(void **state) {
    (void)state;
    struct daemon daemon = {.interval_s = 1, .options = "Timeout 5"};
    script("nvidia=8");
    daemon_start(&daemon);
    WAIT_UNTIL(count_of("accel-nvidia7/temperature-core") >= 3);
    script("nvidia=8 1.DeviceGetMemoryInfo_v2=hang 2.DeviceGetMemoryInfo_v2=hang "
           "5.DeviceGetMemoryInfo_v2=hang");
    WAIT_UNTIL(last_of("accel_backend-nvidia/count-devices_missing") == 3);
    wait_for_more("accel-nvidia7/temperature-core", 5);
    daemon_stop(&daemon);
    for (int index = 0; index < 8; index++) {
        const char *device = format("accel-nvidia%d/gauge-state", index);
        if (index == 1 || index == 2 || index == 5) {
            assert_near(last_of(device), 5, 0);
            continue;
        }
        assert_within(device, 0, 0);
        assert_near(longest_gap_s(format("accel-nvidia%d/temperature-core", index)), 2.5, 1.6);
    }
    assert_within(BACKEND_STATE, 0, 0);
}

static void a_device_that_takes_two_and_a_half_intervals_delays_only_itself(void **state) {
    (void)state;
    struct daemon daemon = {.interval_s = 2};
    script("nvidia=3");
    daemon_start(&daemon);
    WAIT_UNTIL(count_of("accel-nvidia2/temperature-core") >= 2);
    script("nvidia=3 1.DeviceGetMemoryInfo_v2=slow:5000");
    wait_for_more("accel-nvidia1/temperature-core", 5);
    daemon_stop(&daemon);
    for (int index = 0; index < 3; index += 2) {
        struct points points = points_of(format("accel-nvidia%d/temperature-core", index));
        double intervals = (points.times[points.count - 1] - points.times[0]) / 2;
        assert_in_range(lround(intervals) + 1 - (long)points.count, 0, 2); /* missed */
    }
    assert_within("accel-nvidia1/gauge-state", 0, 0);
    assert_within("accel_backend-nvidia/count-devices", 3, 3);
    assert_within("accel_backend-nvidia/errors-restarts", 0, 0);
    assert_in_range(starts(), 2, 4);
}

static void a_host_whose_devices_are_all_slow_starts_its_library_once(void **state) {
    (void)state;
    struct daemon daemon = {.interval_s = 2};
    script("nvidia=2 DeviceGetMemoryInfo_v2=slow:1100");
    daemon_start(&daemon);
    WAIT_UNTIL(count_of("accel-nvidia1/temperature-core") >= 4);
    daemon_stop(&daemon);
    assert_int_equal(starts(), 1);
}

static void a_start_that_hangs_gets_thrice_the_timeout(void **state) {
    (void)state;
    struct daemon daemon = {.options = "Timeout 0.7"};
    script("Init_v2=hang");
    daemon_start(&daemon);
    WAIT_UNTIL(last_of(BACKEND_STATE) == 5);
    assert_true(points_of(BACKEND_STATE).times[0] - points_of("load/load").times[0] > 2);
    assert_contains(daemon_log(), "the probe hung while starting");
    script("nvidia=2");
    WAIT_UNTIL(last_of(BACKEND_STATE) == 0);

    script("DeviceGetCount_v2=1 Init_v2=hang"); /* and so does a later one */
    WAIT_UNTIL(occurrences(daemon_log(), "plugin: nvidia: the probe hung while starting") >= 2);
    WAIT_UNTIL(last_of("accel-nvidia0/gauge-state") == 5);
    daemon_stop(&daemon);
}

static void a_blocked_sysfs_file_stalls_only_its_card(void **state) {
    (void)state;
    struct daemon daemon = {.backends = "nvidia amd", .options = "Timeout 1"};
    const char *busy = scratch("root/sys/class/drm/card1/device/gpu_busy_percent");
    for (unsigned index = 0; index < 2; index++)
        assert_true(sim_card_write(scratch("root"), &(struct sim_card){index, .watts = 140}));
    daemon_start(&daemon);
    WAIT_UNTIL(count_of("accel-amd0/gauge-state") >= 1);
    REQUIRE(mkfifo(scratch("fifo"), 0600) == 0 && rename(scratch("fifo"), busy) == 0);
    WAIT_UNTIL(last_of("accel-amd0/gauge-state") == 5);
    wait_for_more("accel-amd1/power-draw", 2);
    write_file(busy, "42\n");
    WAIT_UNTIL(last_of("accel-amd0/percent-utilization") == 42);
    daemon_stop(&daemon);
    assert_no_gap(&daemon, "accel-nvidia0/power-draw");
}

/* The log is a FIFO that nobody reads, so whoever writes a line to it blocks. */
static void a_blocked_log_delays_no_read_and_loses_no_line(void **state) {
    (void)state;
    struct daemon daemon = {.backends = "nvidia amd"};
    assert_true(sim_card_write(scratch("root"), &(struct sim_card){.watts = 140}));
    script("nvidia=2");
    daemon_start(&daemon);
    WAIT_UNTIL(count_of("accel-nvidia1/gauge-state") && count_of("accel-amd0/gauge-state"));
    REQUIRE(mkfifo(scratch("fifo"), 0600) == 0 && rename(scratch("fifo"), scratch("log")) == 0);
    script("nvidia=2 1.*=15");
    wait_for_more("accel-nvidia0/power-draw", 5);
    assert_near(last_of("accel-nvidia1/gauge-state"), 6, 0);
    assert_contains(run("cat %s; rm %s", scratch("log"), scratch("log")), "nvidia1 is lost");
    assert_no_gap(&daemon, "accel-nvidia0/power-draw");
    assert_no_gap(&daemon, "accel-amd0/power-draw");
}

/* A traced process stops on its way out, SIGKILL or not, as one does that is stuck in a driver. */
static pid_t make_unkillable(size_t nth) {
    WAIT_UNTIL(starts() >= nth);
    pid_t pid =
        (pid_t)strtol(run("grep Init_v2 %s | sed -n %zup", scratch("calls"), nth), NULL, 10);
    if (ptrace(PTRACE_SEIZE, pid, NULL, PTRACE_O_TRACEEXIT) != 0) {
        print_message("Skipped: this system does not allow ptrace.\n");
        skip();
    }
    return pid;
}

static void let_go(pid_t pid) {
    int status;
    while (waitpid(pid, &status, __WALL) == pid && WIFSTOPPED(status))
        ptrace(PTRACE_CONT, pid, NULL, NULL);
}

static void no_third_probe_joins_two_that_cannot_be_killed(void **state) {
    (void)state;
    struct daemon daemon = {.options = "Timeout 0.5"};
    script("Init_v2=hang");
    daemon_start(&daemon);
    pid_t first = make_unkillable(1), second = make_unkillable(2);
    WAIT_UNTIL(strstr(daemon_log(), "no probe is started while two are stuck"));
    script("nvidia=2");
    daemon_wait_reads(8);
    assert_int_equal(starts(), 2);
    assert_near(last_of(BACKEND_STATE), 5, 0);

    let_go(first);
    WAIT_UNTIL(last_of(BACKEND_STATE) == 0);
    daemon_stop(&daemon);
    let_go(second);
    assert_int_equal(occurrences(daemon_log(), "cannot be killed"), 1);
}

static void a_device_that_holds_a_probe_in_the_kernel_gets_no_other_after_a_pause(void **state) {
    (void)state;
    struct daemon daemon = {.options = "Timeout 1.5"};
    script("nvidia=3");
    daemon_start(&daemon);
    WAIT_UNTIL(count_of("accel-nvidia2/gauge-state") >= 2);
    pid_t stuck = make_unkillable(1);
    script("nvidia=3 1.DeviceGetMemoryInfo_v2=hang");
    WAIT_UNTIL(strstr(daemon_log(), "cannot be killed"));
    write_file(scratch("pause"), "%s", "");
    WAIT_UNTIL(times_at("accel-nvidia2/gauge-state", 2) >= 2);
    unlink(scratch("pause"));
    wait_for_more("accel-nvidia2/derive-energy_mj", 6);
    assert_near(last_of("accel-nvidia1/gauge-state"), 5, 0);
    assert_int_equal(starts(), 3); /* the stuck one, its successor, and one after the pause */

    script("nvidia=3");
    let_go(stuck);
    WAIT_UNTIL(last_of("accel-nvidia1/gauge-state") == 0);
    daemon_stop(&daemon);
    assert_within("accel-nvidia2/gauge-state", 0, 2);
}

static void what_a_slow_start_has_to_say_is_logged(void **state) {
    (void)state;
    struct daemon daemon = {.interval_s = 1, .backends = "intel"};
    intel_card(0, "xe", INTEL_BUS);
    script("intel=0 zesInit=slow:400");
    daemon_start(&daemon);
    WAIT_UNTIL(count_of("accel-intel0/gauge-state") >= 2);
    daemon_stop(&daemon);
    assert_int_equal(occurrences(daemon_log(), "intel: some values will be missing"), 1);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(slow_answers_arrive_late_with_their_own_time),
        TEST(a_hung_device_is_set_aside_and_comes_back),
        TEST(a_driver_that_blocks_on_every_device_is_not_told_to_be_reset),
        TEST(three_hung_devices_of_eight_cost_the_others_under_three_intervals),
        TEST(a_device_that_takes_two_and_a_half_intervals_delays_only_itself),
        TEST(a_host_whose_devices_are_all_slow_starts_its_library_once),
        TEST(a_device_that_holds_a_probe_in_the_kernel_gets_no_other_after_a_pause),

        TEST(a_start_that_hangs_gets_thrice_the_timeout),
        TEST(a_blocked_sysfs_file_stalls_only_its_card),
        TEST(a_blocked_log_delays_no_read_and_loses_no_line),
        TEST(no_third_probe_joins_two_that_cannot_be_killed),
        TEST(what_a_slow_start_has_to_say_is_logged),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
