/* From a probe's events and the kernel log to totals, states, the log and notifications. */
#include "tests/support/rig.h"

#define STATE(index) sent("accel-nvidia" #index "/gauge-state").last
#define XIDS(index) sent("accel-nvidia" #index "/errors-xid").last

static uint64_t meter_started_ns;

static void read_two(void) {
    for (unsigned slot = 0; slot < 2; slot++)
        rig_count(rig_device(VENDOR_nvidia, slot), SERIES_ENERGY,
                  (rig.now_ns - meter_started_ns) / 10);
    rig_read();
}

static void read_with(enum trouble trouble) {
    rig.outcomes[VENDOR_nvidia].status.trouble = trouble;
    rig_read();
}

static void kernel_xid(unsigned priority, unsigned code) {
    rig_kernel_says(priority, format("NVRM: Xid (PCI:0000:01:00): %u, pid=7, name=a, Ch 1", code));
}

static void start_healthy(void) {
    meter_started_ns = 0;
    rig_kernel_says(6, "Linux version 6.12");
    read_two();
    read_two();
    assert_near(XIDS(1), 0, 0);
}

static void an_xid_from_both_sources_on_many_channels_across_a_restart_is_one(void **state) {
    (void)state;
    start_healthy();
    uint64_t xid_ns = rig.now_ns;
    for (int half = 0; half < 2; half++) {
        uint64_t read_ns = rig.now_ns;
        for (int channel = 0; channel < 12; channel++) {
            rig.now_ns = xid_ns += MILLISECOND_NS;
            kernel_xid(4, 45);
            rig.now_ns = read_ns + SECOND_NS;
            rig_event(VENDOR_nvidia, 1, EVENT_XID, 45);
        }
        read_two();
        rig_restart(false);
    }
    read_two();
    assert_near(XIDS(0), 0, 0);
    assert_near(XIDS(1), 1, 0);
    assert_near(sent("accel-nvidia1/gauge-xid_last").last, 45, 0);
    assert_string_equal(fake_notifications(),
                        "4 accel-nvidia1/xid-45: nvidia1 had Xid 45 (cleanup after a kill or an "
                        "earlier Xid; no fault in itself), in "
                        "process 7. The kernel log has the details\n");
    assert_int_equal(occurrences(fake_log(), "nvidia1 had Xid 45"), 1);

    kernel_xid(4, 45);
    kernel_xid(12, 79);
    read_two();
    assert_near(XIDS(1), 2, 0);
    assert_near(STATE(1), STATE_OK, 0);
}

static void records_from_before_the_first_look_count_but_are_not_notified(void **state) {
    (void)state;
    kernel_xid(4, 119);
    rig_wait(60);
    kernel_xid(4, 119);
    read_with(TROUBLE_NONE); /* the first answer is late */
    read_two();
    assert_near(XIDS(1), 2, 0);
    assert_near(STATE(1), STATE_CRITICAL, 0);
    assert_lacks(fake_notifications(), "/xid-");
}

static void an_xid_arrives_while_the_library_hangs_and_stands_until_a_reset(void **state) {
    (void)state;
    start_healthy();
    kernel_xid(4, 119);
    read_with(TROUBLE_HUNG);
    assert_near(XIDS(1), 1, 0);
    assert_contains(fake_notifications(), "3 accel-nvidia1/xid-119: nvidia1 had Xid 119 (GSP");
    rig_restart(false);
    read_two();
    read_two();
    assert_near(STATE(0), STATE_OK, 0);
    assert_near(STATE(1), STATE_CRITICAL, 0);
    assert_contains(fake_notifications(), "nvidia1 is critical: Xid 119: reset the GPU");

    meter_started_ns = rig.now_ns - SECOND_NS;
    for (int reads = 0; reads < 3; reads++) { /* one low reading may be a glitch */
        read_two();
        rig_restart(false);
    }
    assert_near(STATE(1), STATE_OK, 0);
    assert_near(XIDS(1), 1, 0);
}

static void an_xid_that_follows_a_reset_is_not_cleared_by_it(void **state) {
    (void)state;
    start_healthy();
    rig_restart(false);
    meter_started_ns = rig.now_ns;
    rig_wait(6);
    kernel_xid(4, 48);
    for (int reads = 0; reads < 5; reads++) {
        rig_wait(1);
        read_two();
        assert_near(STATE(1), STATE_CRITICAL, 0);
    }
}

static void a_slow_driver_neither_doubles_an_xid_nor_costs_its_device_the_readings(void **state) {
    (void)state;
    start_healthy();
    kernel_xid(4, 119);
    for (int answers = 0; answers < 3; answers++) {
        uint64_t asked_ns = rig.now_ns;
        read_with(TROUBLE_NONE);
        read_with(TROUBLE_NONE);
        rig_event(VENDOR_nvidia, 1, EVENT_XID, 119);
        for (unsigned slot = 0; slot < 2; slot++) {
            struct sample *sample = rig_device(VENDOR_nvidia, slot);
            sample->time_ns = asked_ns;
            rig_value(sample, SERIES_TEMP_CORE, 50 + answers);
        }
        rig_read();
    }
    assert_near(XIDS(1), 1, 0);
    assert_near(STATE(1), STATE_CRITICAL, 0);
    assert_near(sent("accel-nvidia1/temperature-core").last, 52, 0);
}

static void an_event_that_still_waits_for_its_device_outlives_a_restart(void **state) {
    (void)state;
    rig_kernel_says(6, "Linux version 6.12");
    read_with(TROUBLE_NONE);
    kernel_xid(4, 119);
    read_with(TROUBLE_NONE);
    rig_restart(false);
    meter_started_ns = 0;
    read_two();
    assert_near(STATE(1), STATE_CRITICAL, 0);
}

static void a_flood_is_counted_whole_and_told_under_its_worst(void **state) {
    (void)state;
    start_healthy();
    for (uint32_t code = 1; code <= 12; code++)
        rig_event(VENDOR_nvidia, 1, EVENT_XID, code == 9 ? 74 : code);
    for (int reads = 0; reads < 8; reads++)
        read_two();
    assert_near(XIDS(1), 12, 0);
    assert_int_equal(occurrences(fake_notifications(), "\n"), 6);
    assert_contains(fake_notifications(), "3 accel-nvidia1/xid-74: nvidia1 had Xid 74 (NVLink");
    assert_contains(fake_notifications(), "of the link), and 6 more");
}

static void resets_are_counted_and_one_that_fails_is_critical(void **state) {
    (void)state;
    const char *const texts[] = {"ring gfx uses VM inv eng 0 on hub 0", "GPU reset begin!",
                                 "GPU reset begin!", "GPU reset end with ret = -19"};
    const double resets[] = {0, 1, 2, 2};
    for (size_t i = 0; i < COUNT_OF(texts); i++) {
        rig_kernel_says(6, format("amdgpu 0000:03:00.0: amdgpu: %s", texts[i]));
        rig_device(VENDOR_amd, 3);
        rig_read();
        assert_near(sent("accel-amd0/errors-resets").last, resets[i], 0);
        assert_near(sent("accel-amd0/gauge-state").last, i < 3 ? STATE_OK : STATE_CRITICAL, 0);
    }
    assert_int_equal(occurrences(fake_notifications(), "4 accel-amd0/reset-0:"), 2);
}

static void a_code_that_each_new_probe_finds_active_is_told_once(void **state) {
    (void)state;
    for (int probes = 0; probes < 3; probes++) {
        rig_event(VENDOR_ascend, 3, EVENT_ERROR, 0x80E01801)->standing = true;
        rig_device(VENDOR_ascend, 3);
        rig_read();
        rig_wait(3600);
        rig_restart(false);
    }
    assert_int_equal(occurrences(fake_notifications(), "ascend0/error-2162169857:"), 1);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        RIG_TEST(an_xid_that_follows_a_reset_is_not_cleared_by_it),
        RIG_TEST(a_slow_driver_neither_doubles_an_xid_nor_costs_its_device_the_readings),
        RIG_TEST(an_event_that_still_waits_for_its_device_outlives_a_restart),
        RIG_TEST(an_xid_from_both_sources_on_many_channels_across_a_restart_is_one),
        RIG_TEST(records_from_before_the_first_look_count_but_are_not_notified),
        RIG_TEST(an_xid_arrives_while_the_library_hangs_and_stands_until_a_reset),
        RIG_TEST(a_flood_is_counted_whole_and_told_under_its_worst),
        RIG_TEST(resets_are_counted_and_one_that_fails_is_critical),
        RIG_TEST(a_code_that_each_new_probe_finds_active_is_told_once),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
