/* check, and what conf/health/ has for Nagios. */
#include "tests/support/top_tree.h"

static void set_state(const char *folder, double state, int64_t end) {
    tree_series(format("%s/gauge-state", folder), (struct samples){.end = end, .value = state});
}

#define assert_verdict(arguments, status, line)       \
    do {                                              \
        const char *said = top(arguments);            \
        assert_contains(said, line);                  \
        assert_int_equal(occurrences(said, "\n"), 1); \
        assert_int_equal(run_status, status);         \
    } while (0)

static void each_state_has_its_status(void **state) {
    (void)state;
    static const struct {
        int status;
        const char *line;
    } verdicts[] = {{0, "ACCEL OK: 2 devices on n1\n"},
                    {0, "ACCEL OK: 2 devices on n1; n1 v3d0 asleep\n"},
                    {0, "ACCEL OK: 2 devices on n1; n1 v3d0 paused\n"},
                    {1, "ACCEL WARNING: n1 v3d0 warning\n"},
                    {2, "ACCEL CRITICAL: n1 v3d0 critical\n"},
                    {2, "ACCEL CRITICAL: n1 v3d0 unresponsive\n"},
                    {2, "ACCEL CRITICAL: n1 v3d0 lost\n"},
                    {3, "ACCEL UNKNOWN: n1 v3d0 has no state\n"}};
    set_state("n1/accel-amd0", 0, fresh_end());
    for (size_t i = 0; i < COUNT_OF(verdicts); i++) {
        set_state("n1/accel-v3d0", i < 7 ? (double)i : (double)NAN, fresh_end());
        assert_verdict("check --expect 2", verdicts[i].status, verdicts[i].line);
    }
}

static void too_few_devices_are_critical_only_in_fresh_data(void **state) {
    (void)state;
    set_state("n1/accel-amd0", 0, fresh_end());
    assert_verdict("check --expect 2", 2, "n1 has 1 of 2 devices");
    set_state("n1/accel-amd1", 6, fresh_end() - 240); /* a long write cache does that */
    assert_verdict("check --expect 2", 3, "the data of n1 amd1 is 4m");
    set_state("n1/accel-amd1", 0, fresh_end() - 3600);
    assert_verdict("check --expect 2", 2, "n1 has 1 of 2 devices");
    assert_verdict("check --expect 1", 0, "1 device on n1");
    set_state("n1/accel-amd0", 6, fresh_end() - 3600);
    assert_verdict("check --expect 8", 3, "ACCEL UNKNOWN: the data of n1 is 1h old");
    set_state("n1/accel_backend-amd", 4, fresh_end());
    assert_verdict("check", 2, "n1 backend amd critical");
}

static void missing_data_and_wrong_usage_are_unknown(void **state) {
    (void)state;
    assert_verdict("check", 3, "ACCEL UNKNOWN: no data");
    set_state("n1/accel-amd0", 6, fresh_end());
    set_state("n2/accel-amd0", 0, fresh_end());
    static const char *const mistakes[] = {"check",
                                           "--expcet 8 check",
                                           "check --expect x",
                                           "chekc --expect 8",
                                           "check --host n3",
                                           "check --host n2,n3",
                                           "check --until soon",
                                           "check now",
                                           "check --series x",
                                           "check --host"};
    for (size_t i = 0; i < COUNT_OF(mistakes); i++)
        assert_verdict(mistakes[i], 3, "ACCEL UNKNOWN: ");
    assert_verdict("check --host 'n*'", 2, "n1 amd0 lost");
    top("check --host n2 >/dev/full");
    assert_int_equal(run_status, 3);
    top("usage --user check --series x");
    assert_int_equal(run_status, 2);
}

static double failed_lately(int back) {
    return back < 30 ? 4 : 0;
}

static void until_checks_the_past(void **state) {
    (void)state;
    tree_series("n1/accel-amd0/gauge-state",
                (struct samples){.end = LONG_AGO, .at = failed_lately});
    write_file(scratch("accel-journal/n1/2023-11-14.log"),
               "kind=event host=n1 time=1699998905 device=amd0 type=state code=4 text=why end=1\n"
               "kind=device host=n1 from=1699998000 to=1699999200 device=amd0 state=4 end=1\n");
    assert_verdict("check --until '2023-11-14 21:53'", 0, "ACCEL OK");
    assert_verdict("check --until '2023-11-14 21:58'", 2, "n1 amd0 critical (why)");
    assert_verdict("check --until '2023-11-14 23:00'", 3, "1h old");
    run("rm -r %s", scratch("rrd/n1"));
    assert_verdict("check --until '2023-11-14 21:53'", 0, "ACCEL OK");
    assert_verdict("check --until '2023-11-14 21:58'", 2, "n1 amd0 critical (why)");
    assert_verdict("check --until '2023-11-14 23:00'", 3, "no data");
}

static void write_now_log(const char *host, int64_t time, int interval) {
    write_file(scratch("accel-journal/%s/now.log", host),
               "kind=state host=%s time=%lld interval=%d device=nvidia0 state=4 reason=\"Xid "
               "79|reset\" end=1\n",
               host, (long long)time, interval);
}

static void now_log_gives_the_reason_and_outruns_a_write_cache(void **state) {
    (void)state;
    write_now_log("n1", fresh_end(), 10);
    assert_verdict("check", 2, "n1 nvidia0 critical (Xid 79/reset)");
    set_state("n1/accel-nvidia0", 0, fresh_end() - 200);
    assert_verdict("check --expect 1", 2, "n1 nvidia0 critical (Xid 79/reset)");
    assert_verdict("check --journal none", 3, "old");
    write_now_log("n1", fresh_end() - 100, 10);
    assert_verdict("check", 3, "old");
}

static void data_from_before_this_boot_is_stale(void **state) {
    (void)state;
    int64_t boot = time(NULL) - (int64_t)(clock_ns(CLOCK_BOOTTIME) / SECOND_NS);
    write_now_log("localhost", boot - 10, 100000000);
    write_now_log("elsewhere", boot - 10, 100000000);
    assert_verdict("check", 3, "old");
    assert_verdict("check --host elsewhere", 2, "critical");
}

static void what_a_clock_that_ran_ahead_wrote_is_not_fresh(void **state) {
    (void)state;
    tree_device("n1", "nvidia0", 0, fresh_end() + 3 * HOUR_S);
    assert_verdict("check", 3, "the data of n1 is 3h in the future");
    assert_contains(top("fleet"), "ok 3h ahead");
    assert_contains(top(""), "Data is 3h in the future");
    write_now_log("n1", fresh_end(), 10);
    assert_verdict("check", 2, "n1 nvidia0 critical");
    assert_string_equal(
        top_query("", ".hosts[0].devices[0] | [.state, .stale, .values[\"power-draw\"]]"),
        "[\"critical\",false,null]");
    write_now_log("n1", fresh_end() + 30, 10); /* clocks differ a little */
    assert_verdict("check", 2, "n1 nvidia0 critical");
    write_now_log("n1", fresh_end() + 3 * HOUR_S, 10);
    assert_verdict("check --expect 8", 3, "the data of n1 is 3h in the future");
    top("idle");
    assert_int_equal(run_status, 1);
}

static void a_driver_that_lists_no_gpu_is_critical_if_some_are_expected(void **state) {
    (void)state;
    write_file(scratch("accel-journal/n2/now.log"),
               "kind=state host=n2 time=%lld interval=10 backend=nvidia state=0 end=1\n",
               (long long)fresh_end());
    assert_verdict("check --host n2 --expect 8", 2, "n2 has 0 of 8 devices");
    set_state("n1/accel_backend-nvidia", 0, fresh_end());
    assert_verdict("check --host n1 --expect 8", 2, "n1 has 0 of 8 devices");
    assert_verdict("check --host n1", 3, "n1 has no data of any device");
}

static void perfdata_has_the_same_labels_whatever_is_known(void **state) {
    (void)state;
    tree_device("n1", "amd0", 0, fresh_end());
    tree_device("n1", "amd1", 3, fresh_end());
    assert_verdict("check --perfdata --expect 2", 1,
                   "ACCEL WARNING: n1 amd1 warning | hosts=1 devices=2;;2:;0 warning=1;0;;0 "
                   "critical=0;;0;0 utilization=87%;;;0;100 power=825 temperature=56\n");
    write_now_log("n1", fresh_end(), 10);
    assert_verdict("check --perfdata", 2,
                   "(Xid 79/reset) | hosts=1 devices=1;;;0 warning=0;0;;0 critical=1;;0;0 "
                   "utilization=U;;;0;100 power=U temperature=U\n");
}

static void the_commands_for_nagios_work(void **state) {
    (void)state;
    set_state("n1.example.org/accel-amd0", 0, fresh_end());
    char *commands = run("sed -n 's/\\$HOSTNAME\\$/n1/; s/\\$ARG1\\$/8/; "
                         "s|.*/usr/local/bin/accel-top||p' conf/health/nagios.cfg");
    assert_int_equal(occurrences(commands, "\n"), 2);
    while (*commands)
        assert_verdict(
            text_cut(&commands, '\n'), 2,
            "ACCEL CRITICAL: n1.example.org has 1 of 8 devices | hosts=1 devices=1;;8:;0 ");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(each_state_has_its_status),
        TEST(too_few_devices_are_critical_only_in_fresh_data),
        TEST(missing_data_and_wrong_usage_are_unknown),
        TEST(until_checks_the_past),
        TEST(now_log_gives_the_reason_and_outruns_a_write_cache),
        TEST(data_from_before_this_boot_is_stale),
        TEST(what_a_clock_that_ran_ahead_wrote_is_not_fresh),
        TEST(a_driver_that_lists_no_gpu_is_critical_if_some_are_expected),
        TEST(perfdata_has_the_same_labels_whatever_is_known),
        TEST(the_commands_for_nagios_work)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
