/* The configuration file of accel-top. */
#include "tests/support/top_tree.h"

#define HOSTS "[.hosts[].name]"

static void configure(const char *text) {
    write_file(scratch("top.conf"), "%s", text);
    setenv("ACCEL_TOP_CONFIG", scratch("top.conf"), 1);
}

static void make_hosts(void) {
    for (int i = 1; i <= 3; i++)
        tree_device(format("n%d", i), "amd0", 0, fresh_end());
}

static void the_command_line_wins_also_over_options_that_repeat(void **state) {
    (void)state;
    make_hosts();
    configure("--host n1\n--host n2\n--expect 2\n--csv\n--month 2023-11\n--dir /nowhere\n");
    assert_string_equal(top_query("fleet", HOSTS), "[\"n1\",\"n2\"]");
    assert_string_equal(top_query("fleet --host n3", HOSTS), "[\"n3\"]");
    assert_contains(top("check"), "CRITICAL: n1 has 1 of 2 devices; n2 has 1 of 2 devices\n");
    assert_contains(top("check --expect 1"), "OK: 2 devices on 2 hosts\n");
    assert_contains(top("chart --since 5m"), "time,n1/amd0/percent-utilization,n2/");
    assert_string_equal(top_errors(), "");
    configure("--job 1\n");
    top("job 2");
    assert_contains(top_errors(), "no job 2");
}

static void a_view_passes_over_the_lines_that_are_not_for_it(void **state) {
    (void)state;
    make_hosts();
    configure("--expect 8\n--perfdata\n--by nonsense\n--series power\n--user ann\n--height 9\n");
    assert_contains(top("fleet"), "3 hosts");
    assert_int_equal(run_status, 0);
    assert_string_equal(top_errors(), "");
    top("fleet --host n9");
    assert_int_equal(run_status, 1);
    assert_contains(top("check --host n1"), "n1 has 1 of 8 devices | hosts=1");
}

static void a_file_as_people_save_it_means_the_same(void **state) {
    (void)state;
    static const char *const files[] = {
        "--title 'Lab #2, \"A\"'\n--host n2\n",
        "\xef\xbb\xbf--title=\"Lab #2, \\\"A\\\"\"\r\n\r\n--host=n2\r\n",
        "# ours\r\t--Title = Lab \\#2, '\"A\"'  # it's a comment\r  --HOST\t\"n2\" \t"};
    make_hosts();
    for (size_t i = 0; i < COUNT_OF(files); i++) {
        configure(files[i]);
        assert_contains(top("fleet"), "[Lab #2, \"A\"] 1 host ");
        assert_string_equal(top_errors(), "");
    }
}

static void an_error_names_the_file_and_the_line(void **state) {
    (void)state;
    static const char *const mistakes[][2] = {{"--wdith 80", "--wdith: no such option"},
                                              {"width 80", "a line is a long option"},
                                              {"--width wide", "wide: --width is from 20"},
                                              {"--width", "--width: it needs a value"},
                                              {"--ascii yes", "--ascii: it takes no value"},
                                              {"--title 'Lab", "a quote is not closed"},
                                              {"--host n1 --csv", "give one option on each line"},
                                              {"--month 2999-01", "--month: it has not begun"}};
    make_hosts();
    for (size_t i = 0; i < COUNT_OF(mistakes); i++) {
        configure(format("# ours\r\n\r\n%s\r\n", mistakes[i][0]));
        top("events");
        assert_int_equal(run_status, 2);
        assert_contains(top_errors(), format("%s:3: %s", scratch("top.conf"), mistakes[i][1]));
    }
    write_bytes(scratch("top.conf"), "\xff\xfe-\0-\0", 6);
    assert_contains(top("check"), "top.conf: it is not plain text; save it as UTF-8");
    assert_int_equal(run_status, 3);
    unlink(scratch("top.conf"));
    assert_contains(top("check"), "top.conf: No such file or directory");
    assert_contains(top("--help"), "--perfdata");
}

int main(void) {
    const struct CMUnitTest tests[] = {TEST(the_command_line_wins_also_over_options_that_repeat),
                                       TEST(a_view_passes_over_the_lines_that_are_not_for_it),
                                       TEST(a_file_as_people_save_it_means_the_same),
                                       TEST(an_error_names_the_file_and_the_line)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
