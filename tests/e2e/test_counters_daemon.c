/* Hardware counters from the stand-in SDK through a real collectd. */
#include "tests/sim/amdgpu.h"
#include "tests/sim/counters_reader.h"
#include "tests/support/daemon.h"

#define WAVES "accel-amd0/gauge-counter-SQ_WAVES"
#define ORDINARY "accel-amd0/percent-utilization"
#define COUNTERS_BACKEND "accel_backend-amd_counters/"

static void start_with(struct daemon *daemon, const char *amd, const char *options) {
    for (unsigned index = 0; index < 2; index++)
        REQUIRE(sim_card_write(scratch("root"), &(struct sim_card){.index = index, .load = 0.5}));
    daemon->backends = "amd";
    daemon->options = format("%s\n<Backend \"amd\">\n%s\n</Backend>", options, amd);
    daemon_start(daemon);
}

static void await_number(const char *series) {
    wait_for_more(series, 1);
    WAIT_UNTIL(!isnan(last_of(series)));
}

/* From a copy, since rrdtool's lock would make collectd drop an update. */
static char *rrd_copy(const char *series) {
    try_run("cp %s %s 2>/dev/null", scratch("rrd/" TEST_HOST "/%s.rrd", series),
            scratch("copy.rrd"));
    return run_status ? NULL : scratch("copy.rrd");
}

/* The last rows that are known, back to a gap. A row is one rotation, of 2 s. */
static struct points rrd_line(const char *series) {
    const char *copy = rrd_copy(series);
    struct points points = points_parse(
        copy ? try_run("rrdtool fetch %s AVERAGE -s -120 2>&1 | sed -n '/nan/d; s/: /,/p'", copy)
             : format("%s", ""));
    size_t first = points.count ? points.count - 1 : 0;
    while (first && points.times[first] - points.times[first - 1] < 2.5)
        first--;
    return (struct points){points.count - first, points.times + first, points.values + first};
}

static void known_rates_reach_rrd_files_over_three_rotating_passes(void **state) {
    (void)state;
    static const struct {
        const char *series;
        double value;
    } expected[] = {
        {"accel-amd0/gauge-counter-TA_TA_BUSY", TA_RATE(15)},
        {"accel-amd0/gauge-counter-TA_FLAT_WAVEFRONTS", TA_RATE(16)},
        {"accel-amd0/gauge-counter-TA_BUFFER_WAVEFRONTS", TA_RATE(17)},
        {"accel-amd0/gauge-counter-TA_TOTAL_WAVEFRONTS", TA_RATE(18)},
        {"accel-amd0/gauge-counter-TA_FLAT_READ_WAVEFRONTS", TA_RATE(19)},
        {"accel-amd0/gauge-counter-GPU_UTIL", 75},
        {"accel-amd0/gauge-counter-TCC_HIT_sum", TCC_HIT_RATE},
        {"accel-amd1/gauge-counter-TCC_HIT_sum", 2 * TCC_HIT_RATE},
    };
    struct daemon daemon = {
        .interval_s = 0.667,
        .extra = format("LoadPlugin rrdtool\n<Plugin rrdtool>\nDataDir \"%s\"\n</Plugin>",
                        scratch("rrd"))};
    script("gpus=2");
    write_file(scratch("set.txt"), "pmc: " THREE_PASSES "\npmc: NO_SUCH\n");
    start_with(
        &daemon,
        format("CounterFile \"%s\"\nCounters \"GPU_UTIL\" \"TCC_HIT_sum\"", scratch("set.txt")),
        "");
    for (size_t i = 0; i < COUNT_OF(expected); i++) {
        struct points line;
        WAIT_UNTIL(count_of(expected[i].series) > 2 &&
                   (line = rrd_line(expected[i].series)).count >= 2);
        for (size_t row = 0; row < line.count; row++)
            assert_near(line.values[row], expected[i].value, 0.051 * expected[i].value);
        assert_contains(run("rrdtool info %s", rrd_copy(expected[i].series)), "step = 2\n");
    }
    daemon_stop(&daemon);
    assert_int_equal(occurrences(daemon_log(), "NO_SUCH is left out on gfx942"), 1);
    assert_lacks(calls(), "misuse");
    assert_int_equal(occurrences(calls(), "start_context"), occurrences(calls(), "stop_context"));
}

static void nothing_is_loaded_unless_counters_are_asked_for(void **state) {
    (void)state;
    struct daemon daemon = {0};
    start_with(&daemon, "", "");
    wait_for_more(ORDINARY, 2);
    assert_string_equal(daemon_probes(&daemon, "amd_counters"), "");
    daemon_stop(&daemon);
    assert_string_equal(calls(), "");
}

static void pause_file_lets_go_of_the_counters(void **state) {
    (void)state;
    struct daemon daemon = {0};
    start_with(&daemon, "Counters \"SQ_WAVES\"", "");
    await_number(WAVES);
    write_file(scratch("pause"), "%s", "");
    WAIT_UNTIL(!*daemon_probes(&daemon, "amd_counters"));
    assert_int_equal(occurrences(calls(), "start_context"), occurrences(calls(), "stop_context"));
    WAIT_UNTIL(last_of(COUNTERS_BACKEND "gauge-state") == 2);
    unlink(scratch("pause"));
    await_number(WAVES);
    daemon_stop(&daemon);
    assert_within(WAVES, 0.949 * SQ_WAVES_RATE, 1.051 * SQ_WAVES_RATE);
    assert_within(COUNTERS_BACKEND "errors-restarts", 0, 0);
}

static void survive(const char *accident) {
    struct daemon daemon = {0};
    script("gpus=2");
    start_with(&daemon, "Counters \"SQ_WAVES\"", "Timeout 1.5");
    await_number(WAVES);
    script("gpus=2 0.sample_device_counting_service=%s", accident);
    WAIT_UNTIL(last_of(COUNTERS_BACKEND "errors-restarts") >= 1);
    script("gpus=2");
    await_number(WAVES);
    daemon_stop(&daemon);

    assert_within(WAVES, 0.949 * SQ_WAVES_RATE, 1.051 * SQ_WAVES_RATE);
    assert_no_gap(&daemon, ORDINARY);
    assert_int_equal(times_at(ORDINARY, 50), count_of(ORDINARY));
    assert_within("accel-amd0/gauge-state", 0, 0);
    assert_within("accel_backend-amd/errors-restarts", 0, 0);
}

static void a_crash_costs_the_ordinary_series_nothing(void **state) {
    (void)state;
    survive("abort");
}

static void a_hang_costs_the_ordinary_series_nothing(void **state) {
    (void)state;
    survive("hang");
}

static char *inspect(const char *prefix, const char *options) {
    stand_ins_attach();
    return run("%s build/accel-probe amd_counters --sysroot %s --set Counters=GPU_UTIL %s 2>&1",
               prefix, scratch("root"), options);
}

static void rocm_6_4_is_found_under_its_own_soname(void **state) {
    (void)state;
    /* With no Library set, an installed SDK would be found first. */
    if (*try_run("PATH=$PATH:/sbin ldconfig -p | grep librocprofiler-sdk"))
        skip();
    const char *output = inspect(format("LD_LIBRARY_PATH=%s", absolute("build/sim/rocm-6.4")), "");
    assert_contains(output, "gauge-counter-GPU_UTIL             75\n");
    assert_int_equal(run_status, 0);
}

static void a_missing_capability_is_warned_of(void **state) {
    (void)state;
    const char *library = format("--set %s", stand_in_options(VENDOR_amd_counters));
    const char *held = strstr(read_file("/proc/self/status"), "CapEff:");
    REQUIRE(held);
    /* CAP_PERFMON, and CAP_SETPCAP to drop it. */
    const uint64_t needed = UINT64_C(1) << 38 | 1 << 8;
    bool privileged = (strtoull(held + strlen("CapEff:"), NULL, 16) & needed) == needed;
    if (privileged)
        assert_lacks(inspect("setpriv --bounding-set -sys_admin", library), "CAP_PERFMON");
    else if (geteuid() == 0)
        skip();
    const char *output =
        inspect(privileged ? "setpriv --bounding-set -sys_admin,-perfmon" : "", library);
    assert_contains(output, "without CAP_PERFMON");
    assert_contains(output, "gauge-counter-GPU_UTIL");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(known_rates_reach_rrd_files_over_three_rotating_passes),
        TEST(nothing_is_loaded_unless_counters_are_asked_for),
        TEST(pause_file_lets_go_of_the_counters),
        TEST(a_crash_costs_the_ordinary_series_nothing),
        TEST(a_hang_costs_the_ordinary_series_nothing),
        TEST(rocm_6_4_is_found_under_its_own_soname),
        TEST(a_missing_capability_is_warned_of),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
