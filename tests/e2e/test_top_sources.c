/* Which files a view takes its answer from, and what each of them can say alone. */
#include "tests/support/top_books.h"

#define AT_THE_END " --until '2023-11-14 22:00'"

/* `from` and `to` are seconds after LONG_AGO. */
static void span(const char *kind, int from, int to, const char *rest) {
    books_line("n1", "2023-11-14",
               format("kind=%s host=n1 from=%lld to=%lld device=gpu0 %s end=1", kind,
                      (long long)LONG_AGO + from, (long long)LONG_AGO + to, rest));
}

static void series(const char *name, double value, int64_t end) {
    tree_series(format("n1/%s", name), (struct samples){.end = end, .count = 360, .value = value});
}

static void an_event_of_the_kernel_logs_past_does_not_start_the_journal(void **state) {
    (void)state;
    series("accel-gpu0/gauge-state", 0, LONG_AGO);
    series("accel-gpu0/bool-throttle_thermal", 1, LONG_AGO);
    books_line("n1", "2023-11-01",
               "kind=event host=n1 time=1698800000 device=gpu0 type=xid code=13 end=1");
    span("device", -600, 0, "state=0");
    assert_string_equal(top_query("events" AT_THE_END, "[.events[] | .type, .to - 1699999200]"),
                        "[\"throttle\",-600]");
}

static void an_episode_that_two_jobs_met_names_neither(void **state) {
    (void)state;
    run("mkdir %s", scratch("rrd"));
    span("episode", -900, -600, "type=throttle job=slurm_1 user=ann");
    span("episode", -590, -300, "type=throttle job=slurm_2 user=bob");
    assert_string_equal(top_query("events" AT_THE_END, "[.events[] | .job, .user]"), "[null,null]");
}

static void a_past_moment_has_the_flags_of_the_episodes_that_lasted_then(void **state) {
    (void)state;
    run("mkdir %s", scratch("rrd"));
    span("device", -3600, 0, "state=0");
    span("episode", -3000, -2000, "type=straggler");
    span("episode", -900, 0, "type=throttle text=\"too hot, up to 99 C\"");
    span("episode", -900, 0, "type=pcie_width code=4");
    assert_string_equal(top_query("fleet --until '2023-11-14 21:55'", ".hosts[].devices[].flags"),
                        "[\"PCIe x4\",\"too hot\"]");
}

static void a_link_to_a_lost_neighbour_is_no_fault_in_fleet(void **state) {
    (void)state;
    run("mkdir %s", scratch("rrd"));
    for (int i = 0; i < 2; i++)
        books_line(
            format("n%d", i), "now",
            format("kind=state host=n%d time=%lld device=gpu0 state=%d flags=link_down end=1", i,
                   (long long)fresh_end(), 3 * i));
    assert_int_equal(occurrences(top("fleet --csv"), "gpu0 link down"), 1);
}

static void a_journal_alone_gives_the_present_and_says_what_charts_need(void **state) {
    (void)state;
    run("mkdir %s", scratch("rrd"));
    books_line("n1", "now",
               format("kind=state host=n1 time=%lld device=gpu0 state=0 power=300 end=1",
                      (long long)fresh_end()));
    assert_contains(top("--once"), "300 W");
    assert_contains(top("--once"), "charts need collectd's rrdtool");
    assert_contains(top("chart 2>&1; [ $? = 1 ]"), "a chart needs RRD files");
    assert_contains(top("--once --until -1h 2>&1; [ $? = 1 ]"), "install collectd-rrdtool");
}

static void rrd_files_name_the_idle_part_of_a_busy_device(void **state) {
    (void)state;
    series("accel-gpu0/gauge-state", 0, fresh_end());
    series("accel-gpu0/bool-idle", 0, fresh_end());
    series("accel_part-gpu0_mig1/bool-idle", 0, fresh_end());
    series("accel_part-gpu0_mig2/bool-idle", 1, fresh_end());
    assert_string_equal(top_query("idle", "[.idle[].device]"), "[\"gpu0_mig2\"]");
}

static void an_old_now_log_is_not_mended_from_rrd_files_and_says_so(void **state) {
    (void)state;
    tree_device("n1", "gpu0", 0, fresh_end());
    books_line("n1", "now", "kind=state host=n1 time=1699999200 device=gpu0 state=0 end=1");
    assert_contains(top("check"), "ACCEL UNKNOWN: the data of n1 is ");
    assert_contains(top_errors(), "with --journal none, the RRD files are read instead");
    assert_contains(top("check --journal none"), "ACCEL OK");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(an_event_of_the_kernel_logs_past_does_not_start_the_journal),
        TEST(an_episode_that_two_jobs_met_names_neither),
        TEST(a_past_moment_has_the_flags_of_the_episodes_that_lasted_then),
        TEST(a_link_to_a_lost_neighbour_is_no_fault_in_fleet),
        TEST(a_journal_alone_gives_the_present_and_says_what_charts_need),
        TEST(rrd_files_name_the_idle_part_of_a_busy_device),
        TEST(an_old_now_log_is_not_mended_from_rrd_files_and_says_so)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
