/* Back-off and blame, over more time than an end-to-end test can take. */
#include "plugin/probes/backoff.h"
#include "tests/support/test.h"

#define INTERVAL_NS (10 * SECOND_NS)

static struct backoff backoff;
static uint64_t now;

static int reset(void **state) {
    backoff = (struct backoff){.interval_ns = INTERVAL_NS};
    now = 1000 * SECOND_NS;
    return test_setup(state);
}

static void answer(void) {
    backoff_answered(&backoff, &(struct answer){.positions = 4}, 0, now);
}

static unsigned seconds_until_restart(void) {
    unsigned seconds = 0;
    for (; !backoff_may_start(&backoff, now); seconds += 10)
        now += INTERVAL_NS;
    return seconds;
}

static void a_backend_waits_two_intervals_then_doubles_within_a_minute(void **state) {
    (void)state;
    const unsigned waits[] = {20, 40, 50, 50};
    for (size_t i = 0; i < COUNT_OF(waits); i++) {
        backoff_failed(&backoff, EXCLUDED_CRASHED, AT_START, 0, 11, now);
        assert_int_equal(seconds_until_restart(), waits[i]);
    }
    for (int answers = 0; answers < 10; answers++)
        answer();
    backoff_failed(&backoff, EXCLUDED_CRASHED, AT_LIST, 4, 11, now);
    assert_int_equal(seconds_until_restart(), 20);
}

/* `waits` ends in 0. */
static void check_waits(enum exclusion how, const unsigned *waits) {
    assert_int_equal(seconds_until_restart(), 0);
    for (size_t i = 0; waits[i]; i++) {
        unsigned seconds = 0;
        for (answer(); !backoff_side_is_due(&backoff, 2, false, now); answer()) {
            now += INTERVAL_NS;
            seconds += 10;
        }
        assert_int_equal(seconds, waits[i]);
        backoff_side_failed(&backoff, how, 2, now);
    }
}

static void a_hung_device_is_tried_again_within_a_minute(void **state) {
    (void)state;
    backoff_failed(&backoff, EXCLUDED_HUNG, 2, 4, 0, now);
    check_waits(EXCLUDED_HUNG, (const unsigned[]){20, 40, 50, 50, 0});
}

static void a_device_that_crashes_is_tried_less_often_up_to_ten_minutes(void **state) {
    (void)state;
    for (int crashes = 0; crashes < 2; crashes++)
        backoff_failed(&backoff, EXCLUDED_CRASHED, 2, 4, 11, now);
    check_waits(EXCLUDED_CRASHED, (const unsigned[]){20, 40, 80, 160, 320, 600, 600, 0});
}

static void a_crash_counts_as_the_first_again_after_ten_answers(void **state) {
    (void)state;
    static const struct {
        int answers;
        enum trouble trouble;
    } crashes[] = {{1, TROUBLE_CRASHED_ONCE}, {9, TROUBLE_CRASHED}, {10, TROUBLE_CRASHED_ONCE}};
    for (size_t i = 0; i < COUNT_OF(crashes); i++) {
        for (int answers = 0; answers < crashes[i].answers; answers++)
            answer();
        backoff_failed(&backoff, EXCLUDED_CRASHED, AT_LIST, 4, 11, now);
        assert_int_equal(backoff.status.trouble, crashes[i].trouble);
    }
}

static void suspicion_is_dropped_when_the_list_changes(void **state) {
    (void)state;
    backoff_failed(&backoff, EXCLUDED_HUNG, 2, 5, 0, now);
    assert_int_equal(backoff.status.excluded[2], EXCLUDED_HUNG);
    answer();
    assert_int_equal(backoff.status.excluded[2], NOT_EXCLUDED);
}

static void any_number_of_stalls_costs_about_an_interval_but_a_slow_host_has_none(void **state) {
    (void)state;
    struct sample samples[16] = {0};
    struct answer all = {.positions = 16, .count = 16, .samples = samples};
    uint64_t waited_ns = 0;
    backoff_answered(&backoff, &all, 50 * MILLISECOND_NS, now);
    for (uint32_t at = 0; at < 15; at++) {
        waited_ns += backoff_patience_ns(&backoff);
        backoff_stalled(&backoff, at, 16);
    }
    assert_in_range(waited_ns, INTERVAL_NS, INTERVAL_NS * 11 / 10);
    for (uint32_t at = 0; at < 16; at++)
        samples[at].time_ns = now + at * INTERVAL_NS;
    backoff_answered(&backoff, &all, 16 * INTERVAL_NS, now);
    assert_true(backoff_patience_ns(&backoff) > 2 * INTERVAL_NS);
}

static void a_device_that_stalls_again_needs_ever_more_quick_answers_to_go_back(void **state) {
    (void)state;
    const unsigned needed[] = {1, 12, 24};
    for (size_t i = 0; i < COUNT_OF(needed); i++) {
        unsigned answers = 1;
        backoff_stalled(&backoff, 1, 4);
        while (!backoff_side_answered(&backoff, 1, MILLISECOND_NS))
            answers++;
        assert_int_equal(answers, needed[i]);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup_teardown(a_backend_waits_two_intervals_then_doubles_within_a_minute,
                                        reset, test_teardown),
        cmocka_unit_test_setup_teardown(a_hung_device_is_tried_again_within_a_minute, reset,
                                        test_teardown),
        cmocka_unit_test_setup_teardown(a_device_that_crashes_is_tried_less_often_up_to_ten_minutes,
                                        reset, test_teardown),
        cmocka_unit_test_setup_teardown(a_crash_counts_as_the_first_again_after_ten_answers, reset,
                                        test_teardown),
        cmocka_unit_test_setup_teardown(suspicion_is_dropped_when_the_list_changes, reset,
                                        test_teardown),
        cmocka_unit_test_setup_teardown(
            any_number_of_stalls_costs_about_an_interval_but_a_slow_host_has_none, reset,
            test_teardown),
        cmocka_unit_test_setup_teardown(
            a_device_that_stalls_again_needs_ever_more_quick_answers_to_go_back, reset,
            test_teardown),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
