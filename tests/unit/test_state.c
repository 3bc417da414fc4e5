/* The state file's text. */
#include "tests/support/rig.h"

/* Format 1, as released. Every later version must read it. */
static const char format_1[] =
    "accel-state 1\n"
    "boot boot\n"
    "backend intel 2 17\n"
    "device intel 0000:03:00.0 5 GPU_1 1 0 0\n"
    "total intel 0000:03:00.0 derive-energy_mj 7000000 0 990000000000 99000000000 7000000\n"
    "total intel 0000:03:00.0/tile1 errors-ecc_corrected 4 0 990000000000 9 4\n"
    "user ann . 1800000990 7 7000 20000000 5000000\n"
    "job slurm_7 ann 1800000990 3 7000 20000000 0\n"
    "process intel5-ann/python3 ann 1800000990 0 0 0 0\n"
    "end\n";

static size_t load(const char *text, size_t length) {
    state_free(&rig.saved);
    state_init(&rig.saved, &rig.config, RIG_INTERVAL_S * SECOND_NS);
    char *copy = format("%*s", (int)length, "");
    return state_decode(memcpy(copy, text, length), length, &rig.saved);
}

static void format_1_opens_whole_and_its_totals_go_on(void **state) {
    (void)state;
    assert_int_equal(load(format_1, strlen(format_1)), 0);
    assert_string_equal(rig_state(), format_1);
    struct sample *sample = rig_device(VENDOR_intel, 3);
    rig_meter(sample, 100);
    rig_process(sample, 1, "ann", "python3", 1, 50);
    rig_read();
    assert_near(sent("accel-intel5/derive-energy_mj").last, 1007000, 0);
    assert_near(sent("accel_user-ann/derive-energy_mj").last, 1007000, 0);
    assert_near(sent("accel_user-ann/total_time_in_ms-held").last, 30000, 0);
    assert_near(sent("accel_job-slurm_7/derive-energy_mj").last, 7000, 0);
    assert_near(sent("accel_backend-intel/errors-rejected").last, 17, 0);
}

static char *sorted(const char *text) {
    write_file(scratch("unsorted"), "%s", text);
    return run("sort %s", scratch("unsorted"));
}

/* The file is as the first release wrote it under a real collectd. It must never be edited. */
static void the_first_releases_own_file_opens_whole(void **state) {
    (void)state;
    const char *text = read_file("tests/data/format-1.state");
    REQUIRE(sscanf(text, "accel-state 1 boot %39s", rig.saved.boot) == 1);
    assert_int_equal(load(text, strlen(text)), 0);
    assert_string_equal(sorted(rig_state()), sorted(text));
}

static void named_fields_and_records_of_a_later_release_are_passed_over(void **state) {
    (void)state;
    write_file(scratch("state"), "%s", format_1);
    const char *text =
        run("sed '1!{$!s/$/ later=1 other=x/}; $i novelty name=a size=3' %s", scratch("state"));
    assert_int_equal(load(text, strlen(text)), 0);
    assert_string_equal(rig_state(), format_1);
}

static void counters_of_another_boot_are_not_compared(void **state) {
    (void)state;
    strcpy(rig.saved.boot, "another");
    load(format_1, strlen(format_1));
    rig_meter(rig_device(VENDOR_intel, 3), 100);
    rig_read();
    assert_near(sent("accel-intel5/derive-energy_mj").last, 7000, 0);
}

static void a_cut_at_any_byte_is_noticed_and_keeps_the_whole_lines(void **state) {
    (void)state;
    for (size_t length = 0; length < strlen(format_1); length++) {
        char *whole = format("%.*s", (int)length, format_1);
        size_t lines = occurrences(whole, "\n");
        assert_int_equal(load(format_1, length), lines + 1);
        if (lines >= 2) {
            *strrchr(whole, '\n') = '\0';
            assert_string_equal(rig_state(), format("%s\nend\n", whole));
        }
    }
}

static void a_bad_line_costs_only_itself(void **state) {
    (void)state;
    const char *const bad[] = {"device intel 0000:03:00.0 6 - 1 0 0",
                               "device intel 0000:04:00.0 5 - 1 0 0",
                               "device tpu 0000:04:00.0 6 - 1 0 0",
                               "device intel ../x 6 - 1 0 0",
                               "total intel 0000:03:00.0 power-draw 1 0 0 0 0",
                               "total intel 0000:03:00.0/a.b errors-link 1 0 0 0 0",
                               "total intel 0000:03:00.0 errors-link -1 0 0 0 0",
                               "user ann . 0 0 0 0 0",
                               "user a;b . 0 0 0 0 0",
                               "user a/b . 0 0 0 0 0",
                               "user bob . 0 8 0 0 0",
                               "job j ann 0 1 18446744073709551615 0 0",
                               "job j ann 0 1 0 0",
                               "\x01\xff"};
    for (size_t i = 0; i < COUNT_OF(bad); i++) {
        const char *text = format("%.*s%s\nend\n", (int)strlen(format_1) - 4, format_1, bad[i]);
        assert_int_equal(load(text, strlen(text)), 10);
        assert_string_equal(rig_state(), format_1);
    }
}

static void a_file_that_went_through_an_editor_still_opens(void **state) {
    (void)state;
    write_file(scratch("state"), "%s", format_1);
    const char *text = run("sed 's/$/ \\t \\r/;G' %s", scratch("state"));
    assert_int_equal(load(text, strlen(text)), 0);
    assert_string_equal(rig_state(), format_1);
}

static void a_later_format_is_not_guessed_at(void **state) {
    (void)state;
    const char *text = format("accel-state 2%s", strchr(format_1, '\n'));
    assert_int_equal(load(text, strlen(text)), 1);
    assert_string_equal(rig_state(), "accel-state 1\nboot boot\nend\n");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        RIG_TEST(format_1_opens_whole_and_its_totals_go_on),
        RIG_TEST(the_first_releases_own_file_opens_whole),
        RIG_TEST(named_fields_and_records_of_a_later_release_are_passed_over),
        RIG_TEST(counters_of_another_boot_are_not_compared),
        RIG_TEST(a_cut_at_any_byte_is_noticed_and_keeps_the_whole_lines),
        RIG_TEST(a_bad_line_costs_only_itself),
        RIG_TEST(a_file_that_went_through_an_editor_still_opens),
        RIG_TEST(a_later_format_is_not_guessed_at),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
