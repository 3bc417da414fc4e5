/* Xid events, and GPUs that are lost. */
#include "tests/support/nvidia.h"

static void each_xid_is_counted_once_on_its_own_gpu(void **state) {
    (void)state;
    for (int old = 0; old <= 1; old++) {
        assert_status(nvidia_first(old ? nvidia_old_driver() : "", "nvidia=2"), XID_LAST,
                      UNSUPPORTED);
        nvidia_next("nvidia=2");
        script("1.xids=31,31,48");
        for (int read = 0; read < 2; read++) {
            const struct sample *gpus = probe_read()->samples;
            assert_reading(&gpus[0], XID, 0);
            assert_reading(&gpus[1], XID, 3);
            assert_reading(&gpus[1], XID_LAST, 48);
        }
    }
}

static void another_probes_count_has_another_basis(void **state) {
    (void)state;
    uint32_t basis = nvidia_first("", "")->readings[SERIES_XID].basis;
    assert_int_not_equal(nvidia_first("", "")->readings[SERIES_XID].basis, basis);
}

static void a_code_that_makes_no_sense_is_the_unknown_xid(void **state) {
    (void)state;
    nvidia_first("", "");
    assert_reading(nvidia_next("xids=65567"), XID_LAST, 999);
}

static void a_storm_does_not_hold_up_the_read(void **state) {
    (void)state;
    nvidia_first("", "");
    assert_reading(nvidia_next("storm=13"), XID, 1024);
    assert_reading(probe_sample(0), XID, 2048);
}

static void a_failed_wait_loses_no_event(void **state) {
    (void)state;
    nvidia_first("", "");
    assert_status(nvidia_next("xids=31 EventSetWait_v2=999"), XID, FAILED);
    assert_reading(nvidia_next("xids=31"), XID, 1);
    assert_reading(nvidia_next("xids=31,43"), XID, 2);
    probe_close();
    assert_int_equal(occurrences(calls(), "EventSetFree"), occurrences(calls(), "EventSetCreate"));
}

static void a_lost_gpu_names_its_last_xid_and_counts_on_when_it_is_back(void **state) {
    (void)state;
    uint32_t basis = nvidia_first("", "")->readings[SERIES_XID].basis;
    const char *const scripts[] = {"xids=79 *=15", "xids=79,79 *=15"};
    for (size_t i = 0; i < COUNT_OF(scripts); i++) {
        const struct sample *gpu = nvidia_next(scripts[i]);
        assert_int_equal(gpu->state, STATE_LOST);
        assert_reading(gpu, XID, (double)i + 1);
        assert_contains(gpu->reason, "after Xid 79, the GPU has fallen off the bus");
    }
    const struct sample *gpu = nvidia_next("xids=79,79");
    assert_int_equal(gpu->state, STATE_OK);
    assert_reading(gpu, XID, 2);
    assert_int_equal(gpu->readings[SERIES_XID].basis, basis);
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
        TEST(each_xid_is_counted_once_on_its_own_gpu),
        TEST(another_probes_count_has_another_basis),
        TEST(a_code_that_makes_no_sense_is_the_unknown_xid),
        TEST(a_storm_does_not_hold_up_the_read),
        TEST(a_failed_wait_loses_no_event),
        TEST(a_lost_gpu_names_its_last_xid_and_counts_on_when_it_is_back),
        TEST(a_gpu_on_which_every_call_fails_is_lost),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
