/* When a fault that needs a reset begins, and what ends it. */
#include "tests/support/node.h"

#define CRITICAL_BY(xid) "2 ACCEL CRITICAL: n1 nvidia1 critical (Xid " #xid ": reset the GPU"
#define THREE_TIMES "1 ACCEL WARNING: n1 nvidia1 warning (it has needed a reset three times"

static void resume(void) {
    node.trouble = TROUBLE_NONE;
    node_read(3);
}

static void driver_answers(enum reset_call call) {
    node.cards[1].reset_call = call;
}

static void a_pause_without_a_reset_clears_nothing(void **state) {
    (void)state;
    node_read(2);
    node_xid(1, 119);
    node_read(1);
    node_pause();
    assert_check(CRITICAL_BY(119));
    assert_int_equal(node_state(0), STATE_PAUSED);
    resume();
    assert_check(CRITICAL_BY(119));
    assert_lacks(fake_notifications(), "nvidia1 is paused");

    node_pause();
    node_reset(1);
    resume();
    assert_ok();
}

static void a_reset_shows_even_a_few_reads_after_the_last(void **state) {
    (void)state;
    node_read(2);
    for (int faults = 0; faults < 2; faults++) {
        node_xid(1, 119);
        node_read(1);
        node_pause();
        node_reset(1);
        resume();
        assert_ok();
    }
}

static void an_xid_in_a_pause_or_before_the_first_start_sets_its_state(void **state) {
    (void)state;
    node_xid(1, 79);
    node_read(1);
    assert_check(CRITICAL_BY(79));
    node_reboot();
    node_read(1);
    node_pause();
    assert_ok();
    node_xid(1, 79);
    node_read(1);
    assert_check(CRITICAL_BY(79));
    resume();
    assert_check(CRITICAL_BY(79));
}

static void a_driver_that_calls_for_nothing_outranks_what_was_not_seen(void **state) {
    (void)state;
    driver_answers(RESET_CALL_NONE);
    node_xid(1, 79);
    node_kernel_says("NVRM: GPU 0000:02:00.0: GPU has fallen off the bus.");
    rig_read(); /* the first answer is late */
    node_read(2);
    node_xid(1, 119);
    rig_restart(false);
    rig_read();
    node_read(2);
    assert_ok();
    assert_lacks(fake_notifications(), "/state-");

    node_pause();
    node_xid(1, 48);
    node_read(1);
    assert_check(CRITICAL_BY(48));
    resume();
    assert_ok();
}

static void xid_109_drains_only_if_the_driver_does_not_deny_it(void **state) {
    (void)state;
    driver_answers(RESET_CALL_NONE);
    node_read(1);
    for (int xids = 0; xids < 4; xids++) {
        node_xid(1, 109);
        node_read(2);
    }
    driver_answers(RESET_CALL_UNKNOWN);
    node_read(1);
    assert_lacks(fake_notifications(), "/state-");
    node_xid(1, 109);
    node_read(2);
    assert_check(CRITICAL_BY(109));
}

static void any_other_xid_that_was_seen_stands_though_the_driver_calls_for_nothing(void **state) {
    (void)state;
    driver_answers(RESET_CALL_NONE);
    node_read(1);
    node_xid(1, 48);
    node_xid(1, 109);
    node_read(3);
    node_pause();
    resume();
    assert_check(CRITICAL_BY(48));
}

static void a_call_that_is_withdrawn_ends_it_but_new_counters_beside_a_call_do_not(void **state) {
    (void)state;
    node_read(1);
    node_xid(1, 79);
    driver_answers(RESET_CALL_MADE);
    node_read(1);
    node.cards[1].started_ns = rig.now_ns;
    node_read(4);
    driver_answers(RESET_CALL_UNKNOWN);
    node_read(1);
    assert_check(CRITICAL_BY(79));
    rig_restart(false);
    driver_answers(RESET_CALL_NONE);
    node_read(1);
    assert_ok();
}

static void a_driver_that_is_loaded_anew_ends_only_what_came_before(void **state) {
    (void)state;
    node_xid(0, 79);
    node_kernel_says("NVRM: loading NVIDIA UNIX x86_64 Kernel Module  535.183.01");
    node_xid(1, 62);
    node_read(1);
    assert_check(CRITICAL_BY(62));
    assert_int_equal(node_state(0), STATE_OK);

    rig_event(VENDOR_nvidia, 2, EVENT_XID, 62); /* from the last probe, and taken later */
    rig_wait(1);
    node_kernel_says("NVRM: loading NVIDIA UNIX x86_64 Kernel Module  535.183.01");
    node_read(1);
    assert_ok();
}

static void a_wedged_card_is_well_once_its_driver_has_taken_it_again(void **state) {
    (void)state;
    node.vendor = VENDOR_intel;
    node_read(1);
    for (int bus = 1; bus <= 2; bus++)
        node_kernel_says("i915 0000:0%d:00.0: [drm] *ERROR* GT0: Failed to reset chip", bus);
    node_kernel_says("[drm] Initialized i915 1.6.0 20201103 for 0000:01:00.0 on minor 0");
    node_read(1);
    assert_check("2 ACCEL CRITICAL: n1 intel1 critical (the driver could not reset it: reload");
    assert_int_equal(node_state(0), STATE_OK);
}

static void clear_ends_a_fault_for_good_and_says_what_it_cannot_end(void **state) {
    (void)state;
    node_read(1);
    node_xid(1, 119);
    node_read(1);
    node_pause();
    assert_string_equal(node_clear("nvidia1"), "nvidia1: cleared its fault (Xid 119)\n");
    node_read(1);
    assert_ok();
    assert_contains(rig_journal(), " device=nvidia1 uuid=GPU-1 type=clear code=0 severity=okay "
                                   "text=\"an operator cleared its fault (Xid 119)\" ");
    rig_restart(false);
    resume();
    assert_ok();

    driver_answers(RESET_CALL_MADE);
    node_read(1);
    assert_string_equal(node_clear("0000:02:00.0"),
                        "nvidia1 has no fault to clear\nnvidia1 is critical for as long as its "
                        "driver says so: the driver asks for a reset\n");
    assert_true(node_cleared);
    assert_string_equal(node_clear("nvidia7"), "there is no device \"nvidia7\"; this host has "
                                               "nvidia0, nvidia1, nvidia2, nvidia3");
    assert_false(node_cleared);
}

static void fail_and_reboot(double days_later) {
    rig_wait(days_later * DAY_S);
    node_read(1);
    node_xid(1, 79);
    node_read(1);
    node_xid(1, 119); /* the same fault */
    rig_restart(false);
    node_read(2);
    node_reboot();
    node_read(1);
}

static void three_faults_in_seven_days_are_a_warning_across_boots(void **state) {
    (void)state;
    fail_and_reboot(0);
    fail_and_reboot(4);
    fail_and_reboot(4);
    assert_ok();
    fail_and_reboot(2);
    assert_check(THREE_TIMES);
    rig_step_clock(8 * DAY_S);
    rig_restart(false);
    node_pause();
    assert_check(THREE_TIMES);
    rig_wait(1.1 * DAY_S);
    resume();
    assert_ok();
}

static void that_warning_ends_with_a_clear_of_its_own_or_with_another_card(void **state) {
    (void)state;
    for (int replaced = 0; replaced < 2; replaced++) {
        for (int faults = 0; faults < 3; faults++) {
            node_read(1);
            node_xid(1, 79);
            node_read(1);
            assert_int_equal(occurrences(node_clear("nvidia1"), "keeps a warning"), faults == 2);
        }
        node_read(1);
        assert_check(THREE_TIMES);
        if (replaced)
            node.cards[1].uuid[0] = 'X';
        else
            assert_contains(node_clear("nvidia1"), "cleared its three faults");
        node_read(1);
        assert_ok();
    }
}

static void the_fault_in_a_released_state_file_still_stands(void **state) {
    (void)state;
    char *text = format("accel-state 1\nboot boot\nbackend nvidia 0 0\n"
                        "device nvidia 0000:02:00.0 1 GPU_1 1 1 0 state=4\n"
                        "awaits_reset backend=nvidia key=0000:02:00.0 type=1 code=79 "
                        "time=900000000000 stamp=900000000\nend\n");
    assert_int_equal(state_decode(text, strlen(text), &rig.saved), 0);
    node_read(1);
    assert_check(CRITICAL_BY(79));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        NODE_TEST(a_pause_without_a_reset_clears_nothing),
        NODE_TEST(a_reset_shows_even_a_few_reads_after_the_last),
        NODE_TEST(an_xid_in_a_pause_or_before_the_first_start_sets_its_state),
        NODE_TEST(a_driver_that_calls_for_nothing_outranks_what_was_not_seen),
        NODE_TEST(xid_109_drains_only_if_the_driver_does_not_deny_it),
        NODE_TEST(any_other_xid_that_was_seen_stands_though_the_driver_calls_for_nothing),
        NODE_TEST(a_call_that_is_withdrawn_ends_it_but_new_counters_beside_a_call_do_not),
        NODE_TEST(a_driver_that_is_loaded_anew_ends_only_what_came_before),
        NODE_TEST(a_wedged_card_is_well_once_its_driver_has_taken_it_again),
        NODE_TEST(clear_ends_a_fault_for_good_and_says_what_it_cannot_end),
        NODE_TEST(three_faults_in_seven_days_are_a_warning_across_boots),
        NODE_TEST(that_warning_ends_with_a_clear_of_its_own_or_with_another_card),
        NODE_TEST(the_fault_in_a_released_state_file_still_stands),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
