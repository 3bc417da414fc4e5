/* Ascend chips through a real collectd, by libdcmi and by npu-smi. */
#include "tests/support/daemon.h"
#include "tests/support/fake_proc.h"
#include "tests/support/stand_in.h"

#include <signal.h>

#define BY_COMMAND "<Backend \"ascend\">\nLibrary \"/nonexistent/libdcmi.so\"\n</Backend>\n"
#define FIRST "accel-ascend4_0/"
#define SECOND "accel-ascend4_1/"
#define BACKEND "accel_backend-ascend/"

static void check_shared_meter(const char *family, const char *options) {
    struct daemon daemon = {.backends = "ascend", .options = options};
    script("ascend=1 family=%s card=4 watts=140 0.load=0 1.load=1 1.npu_pids=4242", family);
    fake_user(1001, "alice");
    fake_process(4242, 1001, "python3", NULL);
    daemon_start(&daemon);
    WAIT_UNTIL(count_of(FIRST "derive-energy_mj") >= 5);
    daemon_stop(&daemon);

    assert_within(FIRST "power-draw", 140, 140);
    assert_within(FIRST "power-module", 140, 140);
    assert_within(FIRST "bool-energy_estimated", 1, 1);
    struct points energy = points_of(FIRST "derive-energy_mj");
    size_t last = energy.count - 1;
    assert_near(energy.values[last] / (energy.times[last] - energy.times[0]), 140e3, 7e3);
    assert_int_equal(count_of(SECOND "power-draw"), 0);
    assert_int_equal(count_of(SECOND "derive-energy_mj"), 0);
    assert_near(last_of(FIRST "percent-engine_compute"), 0, 0);
    assert_near(last_of(SECOND "percent-engine_compute"), 80, 0);
    assert_near(last_of(SECOND "count-processes"), 1, 0);
    /* The job is on the chip without the meter, and is the card's only one. */
    assert_near(last_of("accel_proc-ascend4_1-alice/power-python3"), 140, 7);
    assert_true(last_of("accel_user-alice/derive-energy_mj") >= energy.values[last - 2]);
    assert_true(last_of("accel_user-alice/derive-energy_mj") <= energy.values[last]);
    assert_near(last_of(SECOND "gauge-info-driver-25_2_0"), 1, 0);
    assert_near(last_of(BACKEND "count-devices"), 2, 0);
    assert_near(last_of(BACKEND "errors-rejected"), 0, 0);
}

static void the_meter_of_an_a3_card_is_reported_once(void **state) {
    (void)state;
    check_shared_meter("A3", "");
}

static void the_meter_of_a_duo_card_is_reported_once_by_npu_smi(void **state) {
    (void)state;
    check_shared_meter("310P-duo", BY_COMMAND);
}

static void the_user_of_eight_workers_pays_though_the_table_stops_at_eight(void **state) {
    (void)state;
    struct daemon daemon = {.backends = "ascend", .options = BY_COMMAND};
    script("ascend=1 card=4 share=0.9 npu_pids=%s smi.proc-mem=-8255", run("seq -s, 4240 4247"));
    fake_user(1001, "alice");
    for (unsigned pid = 4240; pid <= 4247; pid++)
        fake_process(pid, 1001, "worker", NULL);
    daemon_start(&daemon);
    WAIT_UNTIL(last_of("accel_user-alice/derive-energy_mj") > 0);
    daemon_stop(&daemon);
    assert_within(FIRST "count-processes", 8, 8);
    assert_false(last_of("accel_user-_unknown/derive-energy_mj") > 0);
}

static void a_busy_library_is_logged_once_and_tried_again(void **state) {
    (void)state;
    struct daemon daemon = {.backends = "ascend"};
    script("ascend=1 card=4 dcmi.init=-8020");
    daemon_start(&daemon);
    WAIT_UNTIL(occurrences(calls(), "dcmi.init") >= 2);
    assert_near(last_of(BACKEND "gauge-state"), 4, 0);
    script("ascend=1 card=4 health=3");
    WAIT_UNTIL(last_of(FIRST "gauge-state") == 4);
    daemon_stop(&daemon);
    assert_int_equal(
        occurrences(daemon_log(), "plugin: ascend: DCMI will not start: another container"), 1);
    assert_contains(daemon_log(), "Critical, with error code 80E01801");
}

static void a_card_that_failed_to_start_is_picked_up_once_it_works(void **state) {
    (void)state;
    struct daemon daemon = {.backends = "ascend"};
    script("ascend=2 0.card=-1");
    daemon_start(&daemon);
    WAIT_UNTIL(last_of(BACKEND "count-devices_missing") == 1);
    script("ascend=2 0.card=4");
    WAIT_UNTIL(last_of(FIRST "gauge-state") == 0 && last_of(BACKEND "count-devices_missing") == 0);
    daemon_stop(&daemon);
    assert_contains(daemon_log(), "failed to start");
    assert_within("accel-ascend1_0/gauge-state", 0, 0);
}

static void a_hung_npu_smi_does_not_outlive_collectd(void **state) {
    (void)state;
    static const int endings[] = {SIGTERM, SIGKILL};
    for (size_t i = 0; i < COUNT_OF(endings); i++) {
        struct daemon daemon = {.backends = "ascend", .options = BY_COMMAND};
        write_file(scratch("calls"), "%s", "");
        script("ascend=1 smi.info=hang");
        daemon_start(&daemon);
        WAIT_UNTIL(strstr(calls(), "smi.info"));
        const char *command_line = format("/proc/%ld/cmdline", strtol(calls(), NULL, 10));
        assert_string_equal(read_file(command_line), absolute("build/sim/npu-smi"));
        stop(daemon.pid, endings[i]);
        WAIT_UNTIL(!*read_file(command_line));
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(the_meter_of_an_a3_card_is_reported_once),
        TEST(the_meter_of_a_duo_card_is_reported_once_by_npu_smi),
        TEST(the_user_of_eight_workers_pays_though_the_table_stops_at_eight),
        TEST(a_busy_library_is_logged_once_and_tried_again),
        TEST(a_card_that_failed_to_start_is_picked_up_once_it_works),
        TEST(a_hung_npu_smi_does_not_outlive_collectd),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
