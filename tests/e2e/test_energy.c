/* From an energy counter to watts in RRD, Graphite and InfluxDB, and through the counter's faults.
 */
#include "tests/support/stand_in.h"
#include "tests/support/stores.h"

#include <signal.h>

#define DRAW "accel-nvidia0/power-draw"
#define ENERGY "accel-nvidia0/derive-energy_mj"
#define ESTIMATED "accel-nvidia0/bool-energy_estimated"

/* The first value is the sampled power, which blends into the row after it. */
static void assert_steady(struct points points, double expected) {
    REQUIRE(points.count >= 5);
    for (size_t i = 2; i < points.count; i++)
        assert_near(points.values[i], expected, expected * 0.05);
}

static void an_energy_ramp_reads_back_as_watts_from_every_store(void **state) {
    (void)state;
    struct daemon daemon = {.interval_s = 1, .extra = stores_start()};
    script("0.watts=412.5 1.watts=90 sampled=100");
    daemon_start(&daemon);
    WAIT_UNTIL(count_of(DRAW) >= 8);
    WAIT_UNTIL(whisper_points(ENERGY).count >= 5 && whisper_points(DRAW).count >= 5);
    daemon_stop(&daemon);

    assert_steady(rrd_points(DRAW), 412.5);
    assert_steady(rrd_points("accel-nvidia1/power-draw"), 90);
    assert_steady(rrd_points(ENERGY), 412.5e3);
    assert_steady(whisper_points(DRAW), 412.5);
    assert_steady(whisper_points(ENERGY), 412.5e3);
    assert_steady(influx_points("SELECT value FROM accel_value WHERE instance = 'nvidia0' AND "
                                "type = 'power' AND type_instance = 'draw'"),
                  412.5);
    assert_steady(influx_points("SELECT derivative(value, 1s) / 1000 FROM accel_value WHERE "
                                "instance = 'nvidia0' AND type_instance = 'energy_mj'"),
                  412.5);

    /* Every series that was sent has reached each store. */
    size_t sent = occurrences(run("cd %s && ls -d accel*/* | sed 's/-....-..-..$//' | sort -u",
                                  scratch("csv/" TEST_HOST)),
                              "\n");
    assert_true(sent > 80);
    assert_int_equal(occurrences(run("ls %s", scratch("rrd/*/accel*/*.rrd")), "\n"), sent);
    assert_int_equal(occurrences(run("ls %s", scratch("whisper/*/accel*/*.wsp")), "\n"), sent);
    assert_int_equal(occurrences(influx_query("SHOW SERIES"), "\"accel"), sent);
}

static void counter_faults_give_no_spike_and_no_fall(void **state) {
    (void)state;
    struct daemon daemon = {.interval_s = 0.7};
    const struct {
        const char *script;
        size_t reads;
        double estimated;
    } faults[] = {
        {"joules=22e6", 3, 0},
        {"joules=200", 1, NAN}, /* a dip */
        {"joules=22e6", 3, 0},  /* and back */
        {"joules=0", 3, 0},     /* a reset or a wrap */
        {"frozen=5", 3, 1},     /* it stands still */
        {"joules=0", 3, 0},     /* and catches up */
        {"joules=4e9", 3, 0},   /* a leap */
        {"field83=!999 DeviceGetTotalEnergyConsumption=999", 2, 1},
        {"joules=4e9", 3, 0},
    };
    for (size_t i = 0; i < COUNT_OF(faults); i++) {
        script("nvidia=1 watts=300 %s", faults[i].script);
        if (i == 0)
            daemon_start(&daemon);
        wait_for_more(ESTIMATED, faults[i].reads);
        if (!isnan(faults[i].estimated))
            WAIT_UNTIL(last_of(ESTIMATED) == faults[i].estimated);
    }
    daemon_stop(&daemon);
    assert_within(DRAW, 270, 330);
    struct points energy = points_of(ENERGY);
    for (size_t i = 1; i < energy.count; i++)
        assert_near((energy.values[i] - energy.values[i - 1]) /
                        (energy.times[i] - energy.times[i - 1]),
                    300e3, 30e3);
    assert_true(last_of("accel_backend-nvidia/errors-rejected") >= 1);
}

static void totals_go_on_across_a_restart_and_a_kill(void **state) {
    (void)state;
    struct daemon daemon = {0};
    const int endings[] = {SIGTERM, SIGKILL, SIGTERM};
    for (size_t i = 0; i < COUNT_OF(endings); i++) {
        script("nvidia=1 watts=300 field3=%zu", 10 + i);
        daemon_start(&daemon);
        wait_for_more(ENERGY, 3);
        stop(daemon.pid, endings[i]);
    }
    assert_never_falls(ENERGY);
    assert_within(DRAW, 270, 330);
    struct points energy = points_of(ENERGY);
    size_t last = energy.count - 1;
    assert_near(energy.values[0], 0, 0);
    assert_near(energy.values[last] / (energy.times[last] - energy.times[0]), 300e3, 3e3);
    assert_near(last_of("accel-nvidia0/errors-ecc_corrected"), 2, 0);
}

static void impossible_readings_are_dropped_and_counted(void **state) {
    (void)state;
    struct daemon daemon = {0};
    const char *const readings[][2] = {{"utilization=4294967295", "percent-utilization"},
                                       {"temperature=2112", "temperature-core"},
                                       {"utilization=2619", "percent-utilization"},
                                       {"sampled=1500", "power-draw"}};
    script("nvidia=1 frozen=1");
    daemon_start(&daemon);
    for (size_t i = 0; i < COUNT_OF(readings); i++) {
        const char *series = format("accel-nvidia0/%s", readings[i][1]);
        WAIT_UNTIL(!isnan(last_of(series)));
        script("nvidia=1 frozen=1 %s", readings[i][0]);
        WAIT_UNTIL(isnan(last_of(series)));
    }
    daemon_stop(&daemon);
    assert_true(last_of("accel_backend-nvidia/errors-rejected") >= 4);
    assert_within("accel-nvidia0/percent-utilization", 50, 50);
    assert_within("accel-nvidia0/temperature-core", 55, 55);
    assert_within(DRAW, 380, 380);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(an_energy_ramp_reads_back_as_watts_from_every_store),
        TEST(counter_faults_give_no_spike_and_no_fall),
        TEST(totals_go_on_across_a_restart_and_a_kill),
        TEST(impossible_readings_are_dropped_and_counted),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
