/* Intel GPUs and their tiles, through a real collectd. */
#include "tests/support/daemon.h"
#include "tests/support/intel_tree.h"

#define DRAW "accel-intel0/power-draw"
#define ENERGY "accel-intel0/derive-energy_mj"
#define LOAD "accel-intel0/percent-utilization"

/* A busy machine can come between a counter and its time stamp, so one good value is enough. */
static void await_near(const char *series, double expected) {
    WAIT_UNTIL(fabs(last_of(series) - expected) <= 0.02 * expected);
}

static void gpus_and_tiles_reach_collectd_and_900_watts_are_kept(void **state) {
    (void)state;
    struct daemon daemon = {.backends = "\"intel\""};
    script("intel=2 load=0.8 0.watts=900 0.limit=1000 1.tiles=0 1.load=0.1");
    daemon_start(&daemon);
    await_near(DRAW, 900);
    await_near(LOAD, 80);
    await_near("accel-intel0/percent-engine_compute", 48);
    await_near("accel_part-intel0_tile1/power-draw", 360);
    await_near("accel_part-intel0_tile1/percent-utilization", 40);
    await_near("accel-intel1/percent-utilization", 10);
    daemon_stop(&daemon);
    assert_near(last_of("accel-intel0/bytes-memory_total"), 0x1p37, 0);
    assert_near(last_of("accel_part-intel0_tile0/bytes-memory_total"), 0x1p36, 0);
    assert_int_equal(count_of("accel_part-intel1_tile0/gauge-state"), 0);
    assert_within("accel-intel0/gauge-state", 0, 0);
    assert_within("accel_backend-intel/count-devices", 2, 2);
    assert_never_falls("accel-intel0/total_bytes-link_rx");
}

static void a_wrapped_counter_gives_no_spike_and_a_stalled_one_no_idleness(void **state) {
    (void)state;
    struct daemon daemon = {.backends = "\"intel\""};
    const char *gpu = "intel=1 domains=card,package watts=200";
    script("%s joules=22e6", gpu);
    daemon_start(&daemon);
    await_near(DRAW, 220);
    script("%s joules=200", gpu);
    size_t reads = count_of(DRAW);
    WAIT_UNTIL(count_of(DRAW) >= reads + 3);
    await_near(DRAW, 220);
    script("%s clock=1", gpu);
    reads = count_of(LOAD);
    WAIT_UNTIL(count_of(LOAD) >= reads + 4);
    daemon_stop(&daemon);
    assert_near(last_of(LOAD), NAN, 0);
    assert_int_equal(times_at(LOAD, 0), 0);
    assert_within(DRAW, 1, 1200);
    assert_never_falls(ENERGY);
    assert_true(last_of(ENERGY) < 220e3 * 600);
}

static void a_lost_gpu_keeps_its_name_and_a_denial_is_logged(void **state) {
    (void)state;
    struct daemon daemon = {.backends = "\"intel\""};
    script("intel=2 1.free=0x1p36");
    daemon_start(&daemon);
    await_near(LOAD, 50);
    script("intel=2 1.free=0x1p36 0.*=0x70000001");
    await_near("accel-intel0/gauge-state", STATE_LOST);
    script("intel=2 1.free=0x1p36");
    WAIT_UNTIL(last_of("accel-intel0/gauge-state") == STATE_OK);
    daemon_stop(&daemon);
    assert_within("accel-intel1/gauge-state", 0, 0);
    assert_int_equal(count_of("accel-intel1/memory-used"), 0);
    assert_contains(daemon_log(), "CAP_PERFMON");
}

static void a_real_tree_gives_energy_without_level_zero(void **state) {
    (void)state;
    struct daemon daemon = {.backends = "\"intel\""};
    use_drm_capture(capture("intel/sysfs/b580-6.16"));
    daemon_start(&daemon);
    WAIT_UNTIL(count_of(ENERGY));
    intel_files(1, "device/hwmon/hwmon4", "energy2_input=29573753173");
    await_near(ENERGY, 50e3);
    daemon_stop(&daemon);
    assert_within("accel-intel0/temperature-memory", 48, 48);
    assert_int_equal(count_of("accel-intel0/memory-used"), 0);
}

static void power_far_above_the_critical_limit_is_rejected(void **state) {
    (void)state;
    struct daemon daemon = {.backends = "\"intel\""};
    const char *rejected = "accel_backend-intel/errors-rejected";
    const char *gpu = "intel=1 tiles=0 domains=card limit=0";
    intel_card(0, "xe", INTEL_BUS);
    intel_files(0, "device/hwmon/hwmon2", "name=xe power1_crit=328000000");
    script("%s watts=200", gpu);
    daemon_start(&daemon);
    await_near(DRAW, 220);
    script("%s watts=%f", gpu, 3868 / 1.1);
    wait_for_more(DRAW, 3);
    double before = last_of(rejected);
    wait_for_more(DRAW, 3);
    daemon_stop(&daemon);
    assert_near(last_of(DRAW), NAN, 0);
    assert_within(DRAW, 0, 2 * 328);
    assert_true(last_of(rejected) > before);
    assert_int_equal(count_of("accel-intel0/power-limit"), 0);
    assert_within("accel-intel0/gauge-state", 0, 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(gpus_and_tiles_reach_collectd_and_900_watts_are_kept),
        TEST(a_wrapped_counter_gives_no_spike_and_a_stalled_one_no_idleness),
        TEST(a_lost_gpu_keeps_its_name_and_a_denial_is_logged),
        TEST(a_real_tree_gives_energy_without_level_zero),
        TEST(power_far_above_the_critical_limit_is_rejected),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
