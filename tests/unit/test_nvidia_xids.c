/* NVML's events, and GPUs that are lost. */
#include "tests/support/nvidia.h"

/* "TYPE CODE" of each event of the last read, with a ! where it needs a reset. */
static const char *told(void) {
    const struct events *events = probe_events();
    char *text = format("%s", "");
    for (const struct event *at = events->at; at && at < events->at + events->count; at++)
        text = format("%s%s %u%s;", text, event_type_names[at->type], at->code,
                      at->needs_reset ? "!" : "");
    return text;
}

static const char *told_after(const char *words) {
    nvidia_next(words);
    return told();
}

static void each_xid_is_told_once_for_its_own_gpu(void **state) {
    (void)state;
    for (int old = 0; old <= 1; old++) {
        assert_reading(nvidia_first(old ? nvidia_old_driver() : "", "nvidia=2"), XID, 0);
        nvidia_next("nvidia=2");
        assert_string_equal(told_after("nvidia=2 1.xids=31,48,31"), "xid 31;xid 48;");
        assert_string_equal(probe_events()->at[0].key, "0000:3c:00.0");
        assert_reading(probe_sample(1), XID, 0);
        assert_string_equal(told(), "");
    }
}

static void an_xid_on_24_channels_is_one_event(void **state) {
    (void)state;
    nvidia_first("", "");
    nvidia_take_calls();
    assert_string_equal(told_after("xids=79 channels=24"), "xid 79;");
    assert_int_equal(occurrences(calls(), " EventSetWait"), 24 + 1);
}

static void an_unavailable_gpu_needs_a_reset_with_or_without_its_xid(void **state) {
    (void)state;
    nvidia_first("", "");
    assert_string_equal(told_after("unavailable=119"), "xid 119!;");
    assert_string_equal(told_after("unavailable=119,0"), "error 16384!;");
    assert_int_equal(probe_events()->at[0].severity, SEVERITY_FAILURE);
}

static void a_recovery_action_is_xid_154_and_its_end_is_none(void **state) {
    (void)state;
    nvidia_first("", "");
    assert_string_equal(told_after("recovery=1"), "xid 154;");
    assert_string_equal(told_after("recovery=1,0"), "");
}

static void an_event_type_that_the_driver_lacks_costs_no_other(void **state) {
    (void)state;
    const char *const cases[][2] = {
        {"0x8", "xid 31;"}, {"0x8008", "xid 31;xid 154;"}, {"0x4000", "xid 119!;"}, {"0", ""}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        nvidia_first("", format("event_types=%s", cases[i][0]));
        nvidia_next("");
        assert_string_equal(told_after("xids=31 unavailable=119 recovery=1"), cases[i][1]);
        assert_int_equal(probe_sample(0)->readings[SERIES_XID].status,
                         i < 2 ? STATUS_VALUE : STATUS_UNSUPPORTED);
        nvidia_next("");
    }
}

static void every_gpus_events_are_told_before_any_other_call(void **state) {
    (void)state;
    nvidia_first("", "nvidia=3");
    nvidia_take_calls();
    assert_string_equal(told_after("nvidia=3 2.xids=48"), "xid 48;");
    assert_string_equal(run("cut -d' ' -f3 %s | uniq | sed -n 1,2p", scratch("calls")),
                        "EventSetWait_v2\nSystemEventSetWait\n");
    assert_lacks(strstr(calls(), "DeviceGetCount_v2"), " EventSetWait");
}

static void a_code_that_makes_no_sense_is_the_unknown_xid(void **state) {
    (void)state;
    nvidia_first("", "");
    assert_string_equal(told_after("xids=65567"), "xid 999;");
}

static void a_storm_does_not_hold_up_the_read(void **state) {
    (void)state;
    nvidia_first("", "");
    assert_string_equal(told_after("storm=13"), "xid 13;");
    assert_int_equal(occurrences(calls(), " EventSetWait"), 1024);
}

static void a_failed_wait_loses_no_event(void **state) {
    (void)state;
    nvidia_first("", "");
    assert_status(nvidia_next("xids=31 EventSetWait_v2=999"), XID, FAILED);
    assert_string_equal(told_after("xids=31"), "xid 31;");
    assert_string_equal(told_after("xids=31,43"), "xid 43;");
    probe_close();
    assert_int_equal(occurrences(calls(), " EventSetCreate"), 2);
    assert_int_equal(occurrences(calls(), " EventSetFree"), 2);
}

static void a_lost_gpu_names_its_last_xid_and_is_heard_when_it_is_back(void **state) {
    (void)state;
    nvidia_first("", "");
    const char *const scripts[] = {"xids=79 *=15", "xids=79,79 *=15"};
    for (size_t i = 0; i < COUNT_OF(scripts); i++) {
        const struct sample *gpu = nvidia_next(scripts[i]);
        assert_int_equal(gpu->state, STATE_LOST);
        assert_string_equal(told(), "xid 79;");
        assert_contains(gpu->reason, "after Xid 79, the GPU has fallen off the bus");
    }
    const struct sample *gpu = nvidia_next("xids=79,79");
    assert_int_equal(gpu->state, STATE_OK);
    assert_reading(gpu, XID, 0);
    assert_string_equal(told_after("xids=79,79,13"), "xid 13;");
}

static void a_gpu_on_which_every_call_fails_is_lost(void **state) {
    (void)state;
    settings.groups = WITH_PROFILE;
    nvidia_first("", "");
    const struct sample *gpu = nvidia_next("*=999");
    assert_int_equal(gpu->state, STATE_LOST);
    assert_contains(gpu->reason, "NVML code 999");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(each_xid_is_told_once_for_its_own_gpu),
        TEST(an_xid_on_24_channels_is_one_event),
        TEST(an_unavailable_gpu_needs_a_reset_with_or_without_its_xid),
        TEST(a_recovery_action_is_xid_154_and_its_end_is_none),
        TEST(an_event_type_that_the_driver_lacks_costs_no_other),
        TEST(every_gpus_events_are_told_before_any_other_call),
        TEST(a_code_that_makes_no_sense_is_the_unknown_xid),
        TEST(a_storm_does_not_hold_up_the_read),
        TEST(a_failed_wait_loses_no_event),
        TEST(a_lost_gpu_names_its_last_xid_and_is_heard_when_it_is_back),
        TEST(a_gpu_on_which_every_call_fails_is_lost),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
