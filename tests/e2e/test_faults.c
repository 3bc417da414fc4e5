/* Drivers that crash, leak, go away and come back, under a real collectd. */
#include "tests/sim/amdgpu.h"
#include "tests/support/daemon.h"
#include "tests/support/intel_tree.h"
#include "tests/support/stand_in.h"

#include <sys/resource.h>

#define BACKEND_STATE "accel_backend-nvidia/gauge-state"
#define RESTARTS "accel_backend-nvidia/errors-restarts"

static void a_crash_at_start_backs_off_and_leaves_no_core(void **state) {
    (void)state;
    /* The exec plugin reaps every child of the daemon. */
    struct daemon daemon = {.backends = "nvidia amd", .extra = "LoadPlugin exec"};
    struct rlimit cores;
    REQUIRE(getrlimit(RLIMIT_CORE, &cores) == 0);
    REQUIRE(setrlimit(RLIMIT_CORE, &(struct rlimit){cores.rlim_max, cores.rlim_max}) == 0);
    assert_true(sim_card_write(scratch("root"), &(struct sim_card){.watts = 140}));
    script("Init_v2=segv");
    daemon_start(&daemon);
    WAIT_UNTIL(last_of(RESTARTS) >= 3);
    assert_true(count_of(RESTARTS) >= 2 + 4); /* intervals between the three */
    assert_near(points_of(BACKEND_STATE).values[0], 3, 0);
    assert_within(BACKEND_STATE, 3, 4);
    assert_near(last_of(BACKEND_STATE), 4, 0);
    script("nvidia=2");
    WAIT_UNTIL(last_of(BACKEND_STATE) == 0);
    daemon_stop(&daemon);

    assert_int_equal(
        occurrences(daemon_log(), "plugin: nvidia: the probe crashed while starting (signal 11)"),
        1);
    assert_int_equal(occurrences(daemon_log(), "plugin: nvidia: reading its devices now"), 1);
    assert_string_equal(run("find %s -name 'core*'", scratch(".")), "");
    assert_no_gap(&daemon, "accel-amd0/power-draw");
}

static void a_device_that_keeps_crashing_the_probe_is_set_aside(void **state) {
    (void)state;
    struct daemon daemon = {0};
    daemon_start(&daemon);
    WAIT_UNTIL(count_of("accel-nvidia1/gauge-state") >= 1);
    script("0.DeviceGetMemoryInfo_v2=abort");
    WAIT_UNTIL(last_of("accel-nvidia0/gauge-state") == 5);
    wait_for_more("accel-nvidia1/derive-energy_mj", 4);
    assert_near(last_of(RESTARTS), 2, 0);
    assert_near(last_of(BACKEND_STATE), 0, 0);
    assert_int_equal(times_at(BACKEND_STATE, 3), 1);
    script("nvidia=2");
    WAIT_UNTIL(last_of("accel-nvidia0/gauge-state") == 0);
    daemon_stop(&daemon);
    assert_within("accel-nvidia1/gauge-state", 0, 0);
    assert_never_falls("accel-nvidia1/derive-energy_mj");
    assert_contains(daemon_log(), "nvidia0 is unresponsive: the driver keeps crashing on it");
}

static void a_lost_device_keeps_its_name_and_spares_the_others(void **state) {
    (void)state;
    struct daemon daemon = {0};
    script("nvidia=4");
    daemon_start(&daemon);
    WAIT_UNTIL(count_of("accel-nvidia3/gauge-state") >= 1);
    script("nvidia=4 1.*=15 2.*=999");
    WAIT_UNTIL(times_at("accel-nvidia1/gauge-state", 6) >= 4);
    assert_near(last_of("accel-nvidia2/gauge-state"), 6, 0);
    assert_near(last_of("accel-nvidia1/power-draw"), NAN, 0);
    assert_near(last_of("accel_backend-nvidia/count-devices_missing"), 2, 0);
    assert_near(last_of(RESTARTS), 0, 0);
    script("nvidia=4");
    WAIT_UNTIL(last_of("accel_backend-nvidia/count-devices") == 4);
    daemon_stop(&daemon);

    assert_no_gap(&daemon, "accel-nvidia3/power-draw");
    assert_within("accel-nvidia3/gauge-state", 0, 0);
    const char *log = daemon_log();
    assert_int_equal(occurrences(log, "accel plugin: nvidia1 is lost: the GPU has fallen off"), 1);
    assert_contains(log, "severity = FAILURE, host = " TEST_HOST
                         ", plugin = accel, plugin_instance = nvidia1, type = state, "
                         "type_instance = 6, message = nvidia1 is lost");
    assert_contains(log, "severity = OKAY, host = " TEST_HOST
                         ", plugin = accel, plugin_instance = nvidia1, type = state, "
                         "type_instance = 0, message = nvidia1 is ok");
}

static void a_device_that_only_a_fresh_library_sees_is_found_again(void **state) {
    (void)state;
    struct daemon daemon = {0};
    daemon_start(&daemon);
    WAIT_UNTIL(count_of("accel-nvidia1/gauge-state") >= 1);
    script("nvidia=1");
    WAIT_UNTIL(last_of("accel-nvidia1/gauge-state") == 6);
    script("nvidia=2");
    WAIT_UNTIL(last_of("accel-nvidia1/gauge-state") == 0);
    daemon_stop(&daemon);
    assert_within("accel-nvidia0/gauge-state", 0, 0);
}

static void install(const char *library) {
    run("cp build/sim/%s %s && mv %s %s", library, scratch("new"), scratch("new"), scratch("nvml"));
}

static void a_driver_that_arrives_late_or_is_upgraded_is_picked_up(void **state) {
    (void)state;
    struct daemon daemon = {
        .nvidia = format("Library \"%s\"\nCudaLibrary \"%s\"", scratch("nvml"), scratch("cuda"))};
    daemon_start(&daemon);
    WAIT_UNTIL(strstr(daemon_log(), "not found"));
    daemon_wait_reads(3);
    assert_string_equal(run("ls %s", scratch("csv/" TEST_HOST)), "load\n");

    install("libnvidia-ml-old.so.1");
    WAIT_UNTIL(count_of("accel-nvidia0/power-draw") >= 1);
    assert_int_equal(count_of("accel-nvidia0/memory-reserved"), 0);

    script("DeviceGetCount_v2=18 Init_v2=18");
    WAIT_UNTIL(strstr(daemon_log(), "driver and library versions differ"));
    WAIT_UNTIL(last_of(BACKEND_STATE) == 4);
    install("libnvidia-ml.so.1");
    script("driver=590.1");
    WAIT_UNTIL(count_of("accel-nvidia0/memory-reserved") >= 1);
    daemon_stop(&daemon);
    assert_near(last_of("accel-nvidia0/gauge-info-driver-590_1"), 1, 0);
    assert_int_equal(occurrences(daemon_log(), "not found"), 1);
    assert_in_range(occurrences(daemon_log(), "plugin: nvidia: NVML"), 1, 2); /* a list, a start */
    assert_never_falls("accel-nvidia0/derive-energy_mj");
}

static void check_recycling(const char *leak) {
    struct daemon daemon = {.interval_s = 0.7};
    script("nvidia=1 watts=250 DeviceGetUtilizationRates=%s", leak);
    daemon_start(&daemon);
    WAIT_UNTIL(last_of(RESTARTS) >= 1);
    /* 64 a read, after the first. */
    assert_true(occurrences(calls(), "DeviceGetUtilizationRates") >= 5);
    wait_for_more("accel-nvidia0/power-draw", 2);
    daemon_stop(&daemon);
    assert_int_equal(occurrences(calls(), "Shutdown"), occurrences(calls(), "Init_v2"));
    assert_within("accel-nvidia0/power-draw", 225, 275);
    assert_within("accel-nvidia0/gauge-state", 0, 0);
    assert_int_equal(occurrences(daemon_log(), "the library leaks"), 1);
}

static void a_gpu_that_is_added_later_is_picked_up(void **state) {
    (void)state;
    struct daemon daemon = {0};
    run("mkdir -p %s", scratch("root/sys/bus/pci/drivers/nvidia/0000:3b:00.0"));
    script("nvidia=1");
    daemon_start(&daemon);
    wait_for_more("accel-nvidia0/power-draw", 2);
    script("nvidia=2");
    run("mkdir %s", scratch("root/sys/bus/pci/drivers/nvidia/0000:3c:00.0"));
    wait_for_more("accel-nvidia1/power-draw", 4);
    daemon_stop(&daemon);
    assert_within("accel-nvidia0/gauge-state", 0, 0);
    assert_near(last_of("accel_backend-nvidia/errors-restarts"), 1, 0);
}

static void level_zero_takes_over_from_sysfs_once_it_starts(void **state) {
    (void)state;
    struct daemon daemon = {.backends = "intel"};
    intel_card(0, "xe", INTEL_BUS);
    script("intel=1 zesInit=2013265921 zeInit=2013265921");
    daemon_start(&daemon);
    WAIT_UNTIL(occurrences(calls(), "zesInit") >= 2);
    assert_int_equal(count_of("accel-intel0/bytes-memory_total"), 0);
    script("intel=1");
    wait_for_more("accel-intel0/bytes-memory_total", 2);
    daemon_stop(&daemon);
    assert_int_equal(occurrences(daemon_log(), "intel: some values will be missing: Level Zero"),
                     1);
    assert_near(last_of("accel_backend-intel/errors-restarts"), 1, 0);
}

static void a_probe_that_leaks_memory_is_recycled(void **state) {
    (void)state;
    check_recycling("leak-memory");
}

static void a_probe_that_leaks_descriptors_is_recycled(void **state) {
    (void)state;
    check_recycling("leak-fds");
}

static void values_resume_at_once_after_twenty_reads_without_any(void **state) {
    (void)state;
    struct daemon daemon = {.nvidia = "Interval 0.1"};
    daemon_start(&daemon);
    WAIT_UNTIL(last_of("accel_backend-nvidia/count-devices") == 2);
    script("*=999");
    WAIT_UNTIL(times_at(BACKEND_STATE, 6) >= 20);
    script("nvidia=2");
    size_t failed = times_at(BACKEND_STATE, 6);
    wait_for_more("accel-nvidia1/derive-energy_mj", 2);
    daemon_stop(&daemon);
    assert_in_range(times_at(BACKEND_STATE, 6), failed, failed + 5);
    assert_lacks(daemon_log(), "Will suspend"); /* as collectd does a callback that fails */
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(a_crash_at_start_backs_off_and_leaves_no_core),
        TEST(a_device_that_keeps_crashing_the_probe_is_set_aside),
        TEST(a_lost_device_keeps_its_name_and_spares_the_others),
        TEST(a_device_that_only_a_fresh_library_sees_is_found_again),
        TEST(a_driver_that_arrives_late_or_is_upgraded_is_picked_up),
        TEST(a_gpu_that_is_added_later_is_picked_up),
        TEST(level_zero_takes_over_from_sysfs_once_it_starts),
        TEST(a_probe_that_leaks_memory_is_recycled),
        TEST(a_probe_that_leaks_descriptors_is_recycled),
        TEST(values_resume_at_once_after_twenty_reads_without_any),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
