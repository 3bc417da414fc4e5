/* The views on RRD files that CacheTimeout 120 leaves behind, without --flush. */
#include "tests/support/daemon.h"
#include "tests/support/stand_in.h"
#include "tests/support/top_books.h"

#include <signal.h>

#define LAG_S 130
#define LEVELS                                                                              \
    ".hosts[0].devices[0] | [.state, .stale, .flags, (.values | .\"percent-utilization\", " \
    ".\"percent-memory_used\", .\"power-draw\", .\"frequency-core\")]"

static void now_log(int64_t time, const char *rest) {
    write_file(scratch("accel-journal/n1/now.log"),
               "kind=state host=n1 time=%lld writer=7c19e04b device=gpu0 interval=10 %s end=1\n",
               (long long)time, rest);
}

static void rrd_files_alone_are_current_for_as_long_as_the_cache_holds_values(void **state) {
    (void)state;
    int64_t written = fresh_end() - LAG_S;
    tree_device("n1", "gpu0", 0, written);
    tree_series("n1/accel-gpu0/bool-idle", (struct samples){.end = written, .value = 1});
    assert_contains(top("check --expect 1"), "ACCEL OK");
    assert_string_equal(top_query("", LEVELS), "[\"ok\",false,[],87,25,412.5,1980000000]");
    assert_contains(top("--width 100"), "RRD files 2m10s behind");
    assert_lacks(top(""), "collectd has stopped");
    assert_contains(top("fleet --csv"), "\nn1,ok,130,0,1,1,87,");
    assert_string_equal(top_errors(), "");
    assert_string_equal(top_query("idle", "[.idle[].device]"), "[\"gpu0\"]");

    top_set_clock(written + 183);
    assert_contains(top("check"), "ACCEL UNKNOWN: the data of n1 is 3m3s old");
    assert_contains(top(""), "collectd has stopped");
    assert_contains(top(format("check --until %lld", (long long)written + 60)), "is 1m old");
}

static void a_file_that_is_written_at_another_moment_than_the_state_still_shows(void **state) {
    (void)state;
    tree_device("n1", "gpu0", 0, fresh_end() - LAG_S + 10);
    tree_series("n1/accel-gpu0/gauge-state", (struct samples){.end = fresh_end()});
    assert_string_equal(top_query("", LEVELS), "[\"ok\",false,[],87,25,412.5,1980000000]");
}

static void now_log_has_the_present_and_the_files_the_rest(void **state) {
    (void)state;
    int64_t written = fresh_end() - LAG_S;
    tree_device("n1", "gpu0", 0, written);
    tree_series("n1/accel-gpu0/bool-throttle_thermal",
                (struct samples){.end = written, .value = 1});
    now_log(fresh_end(), "state=0 utilization=3 memory=1 memory_total=2 flags=braked");
    assert_string_equal(top_query("", LEVELS), "[\"ok\",false,[\"braked\"],3,50,null,1980000000]");
    now_log(fresh_end(), "state=6");
    assert_string_equal(top_query("", LEVELS), "[\"lost\",false,[],null,null,null,null]");

    top_set_clock(written + 600); /* a longer cache */
    now_log(written + 600, "state=0 utilization=3");
    assert_string_equal(top_query("", LEVELS), "[\"ok\",false,[],3,null,null,null]");
}

static void files_that_stopped_together_with_now_log_are_stale(void **state) {
    (void)state;
    tree_device("n1", "gpu0", 0, fresh_end() - 60);
    now_log(fresh_end() - 60, "state=0");
    assert_contains(top(""), "Data is 1m old: collectd has stopped");
    now_log(fresh_end() - HOUR, "state=0"); /* a copy that is gathered now and then */
    assert_lacks(top(""), "collectd has stopped");
}

/* A collectd that stops writes what it holds, so the second one starts from files with values. */
static void a_real_collectd_with_the_cache_is_not_taken_for_dead(void **state) {
    (void)state;
    const char *series = "accel-nvidia0/percent-utilization";
    struct daemon daemon = {.interval_s = 1,
                            .extra = format("LoadPlugin rrdtool\n<Plugin rrdtool>\nDataDir \"%s\"\n"
                                            "RRATimespan 600\nRRARows 600\nCacheTimeout 120\n"
                                            "</Plugin>\n",
                                            scratch("rrd"))};
    script("nvidia=1 load=0.5");
    daemon_start(&daemon);
    wait_for_more(series, 3);
    assert_int_equal(stop(daemon.pid, SIGTERM), 0);
    script("nvidia=1 load=0.9");
    daemon_start(&daemon);
    wait_for_more(series, 7);
    const char *query =
        ".hosts[0].devices[0] | [.stale, .age > 5, .values.\"percent-utilization\"]";
    assert_string_equal(top_query("", query), "[false,true,90]");
    assert_string_equal(top_query("--journal none", query), "[false,true,50]");
    assert_contains(top("check --expect 1"), "ACCEL OK");
    assert_contains(top("check --expect 1 --journal none"), "ACCEL OK");
    assert_int_equal(stop(daemon.pid, SIGTERM), 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(rrd_files_alone_are_current_for_as_long_as_the_cache_holds_values),
        TEST(a_file_that_is_written_at_another_moment_than_the_state_still_shows),
        TEST(now_log_has_the_present_and_the_files_the_rest),
        TEST(files_that_stopped_together_with_now_log_are_stale),
        TEST(a_real_collectd_with_the_cache_is_not_taken_for_dead)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
