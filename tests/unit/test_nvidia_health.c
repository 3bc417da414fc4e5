/* NVLinks, the fabric, and the verdicts that take a call each. */
#include "tests/support/nvidia.h"

#define ALL_18 0x3ffff

static void a_link_is_up_asleep_down_or_unknown(void **state) {
    (void)state;
    const struct sample *gpu = nvidia_first("", "links_asleep=0x3 links_down=0x20");
    assert_int_equal(gpu->links.up, ALL_18 & ~0x20);
    assert_int_equal(gpu->links.down, 0x20);
    assert_int_equal(gpu->state, STATE_OK); /* that is for the plugin to say */
    const char *const unknown[] = {"field165=!999", "field165=7", "DeviceGetFieldValues=ones",
                                   "field165=!3"};
    for (size_t i = 0; i < COUNT_OF(unknown); i++) {
        gpu = nvidia_next(unknown[i]);
        assert_int_equal(gpu->links.up | gpu->links.down, 0);
    }
}

static void a_link_that_goes_down_is_still_known_to_end_at_a_switch(void **state) {
    (void)state;
    assert_int_equal(nvidia_first("", "switched=0xf0")->links.switched, 0xf0);
    const struct sample *gpu = nvidia_next("switched=0xf0 links_down=0x11");
    assert_int_equal(gpu->links.switched & gpu->links.down, 0x10);
    assert_int_equal(occurrences(calls(), "RemoteDeviceType"), 18);
}

static void mig_takes_no_link_down_and_changes_their_basis(void **state) {
    (void)state;
    uint32_t basis = nvidia_first_of_many("")->links.basis;
    const struct sample *gpu = nvidia_next("mig=1:7 field165=0");
    assert_int_equal(gpu->links.up | gpu->links.down, 0);
    gpu = nvidia_next("");
    assert_int_equal(gpu->links.up, ALL_18);
    assert_int_not_equal(gpu->links.basis, basis);
}

static void only_a_new_failed_recovery_is_an_event(void **state) {
    (void)state;
    const size_t cases[][2] = {{1, 0}, {2, 1}, {2, 0}, {0, 0}};
    probe_open(VENDOR_nvidia, "");
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        nvidia_next(format("field214=%zu", cases[i][0]));
        assert_int_equal(probe_events()->count, cases[i][1]);
        assert_true(!cases[i][1] || probe_events()->at[0].type == EVENT_LINK);
    }
}

static void a_verdict_stands_until_the_driver_takes_it_back(void **state) {
    (void)state;
    const struct {
        const char *words, *reason;
        enum state state;
    } cases[] = {
        {"sram_exceeded=1", "SRAM", STATE_CRITICAL},
        {"unrepairable=1", "cannot be repaired", STATE_CRITICAL},
        {"unrepairable=1 versioned=1", "cannot be repaired", STATE_CRITICAL},
        {"channel_repair=1", "pending", STATE_WARNING},
        {"tpc_repair=1", "pending", STATE_WARNING},
        {"fabric=3:999", "could not join", STATE_WARNING},
        {"fabric=3:0:154", "unhealthy", STATE_WARNING},
        {"fabric=3:0:169", "lost bandwidth", STATE_WARNING},
        {"fabric=3:0:1450", "set up wrongly", STATE_WARNING},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        settings.groups = GROUP_BIT(GROUP_ALWAYS);
        assert_contains(nvidia_first_of_many(cases[i].words)->reason, cases[i].reason);
        assert_int_equal(nvidia_next(cases[i].words)->state, cases[i].state);
        assert_int_equal(nvidia_refresh("*=ones")->state, cases[i].state);
        assert_int_equal(nvidia_refresh("*=999 DeviceGetFieldValues=0")->state, cases[i].state);
        assert_int_equal(nvidia_refresh("")->state, STATE_OK);
    }
}

static void no_answer_and_no_fabric_yet_are_no_fault(void **state) {
    (void)state;
    const char *const healthy[] = {"fabric=0:3:0",
                                   "fabric=1:999",
                                   "fabric=2:999",
                                   "fabric=3:0:0",
                                   "fabric=3:0:426",
                                   "versioned=1",
                                   "DeviceGetSramEccErrorStatus=4 sram_exceeded=1"};
    for (size_t i = 0; i < COUNT_OF(healthy); i++)
        assert_int_equal(nvidia_first("", healthy[i])->state, STATE_OK);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(a_link_is_up_asleep_down_or_unknown),
        TEST(a_link_that_goes_down_is_still_known_to_end_at_a_switch),
        TEST(mig_takes_no_link_down_and_changes_their_basis),
        TEST(only_a_new_failed_recovery_is_an_event),
        TEST(a_verdict_stands_until_the_driver_takes_it_back),
        TEST(no_answer_and_no_fabric_yet_are_no_fault),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
