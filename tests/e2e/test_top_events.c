/* events: from RRD files, from the journal, and from both. */
#include "tests/support/top_night.h"

#define AT_THE_END "events --until '2023-11-14 22:00'"
#define ROWS "[.events[] | [.device, .type, .code, .from - 1699999200, .to - 1699999200, .text]]"

/* Each is named once, at a time that holds the fault and is at most a row off. */
static void check_night(int64_t night, const char *since, int64_t row_s) {
    static const struct {
        const char *what;
        int64_t from, to;
    } faults[] = {{"n1 nvidia1 throttle null too hot, up to 99 C", HOT_AT, HOT_AT + 1200},
                  {"n2 nvidia0 xid 13 1 Xid", FIRST_XID_AT, FIRST_XID_AT},
                  {"n2 nvidia0 xid 31 1 Xid", SECOND_XID_AT, SECOND_XID_AT},
                  {"n3 nvidia3 pcie_width 4 x4", NARROW_AT, 0},
                  {"n4 nvidia2 ecc null 12 uncorrected ECC errors", ECC_AT, ECC_AT + 120},
                  {"n5 nvidia1 straggler null 1200 MHz", STRAGGLER_AT, STRAGGLER_AT + 1800},
                  {"n6 nvidia2 state 6 lost", LOST_AT, LOST_AT + 600}};
    tree_night(night, LONG_AGO);
    write_file(scratch("json"), "%s", top(format(AT_THE_END " %s --json", since)));
    assert_int_equal(run_status, 0);
    assert_contains(top_errors(), "no journal for n1, n2, n3, n4, n5, n6, n7");
    char *rows = run("jq -r '.events[] | \"\\(.from) \\(.to) \\(.host) \\(.device) \\(.type) "
                     "\\(.code) \\(.text)\"' %s",
                     scratch("json"));
    if (occurrences(rows, "\n") != COUNT_OF(faults))
        fail_msg("%s", rows);
    for (size_t i = 0; i < COUNT_OF(faults); i++) {
        char *row = text_cut(&rows, '\n');
        assert_contains(row, faults[i].what);
        assert_near(strtoll(row, &row, 10), (double)(night + faults[i].from), (double)row_s + 10);
        assert_near(strtoll(row, &row, 10),
                    (double)(faults[i].to ? night + faults[i].to : LONG_AGO), (double)row_s + 10);
    }
}

static void six_faults_of_last_night_are_named_and_no_healthy_device(void **state) {
    (void)state;
    check_night(LONG_AGO - 20 * 3600L, "", 70);
    assert_contains(top(AT_THE_END " --width 80"), "Nov 14 07:59  12m  n6    nvidia2  lost\n");
    assert_string_equal(
        top_query(AT_THE_END " --host 'n[1-3]' --device '*[13]'", "[.events[].host]"),
        "[\"n1\",\"n3\"]");
    assert_contains(top(AT_THE_END " --host n7"), "No events.");
    assert_int_equal(run_status, 0);
    /* It narrowed before this window. */
    assert_string_equal(top_query(AT_THE_END " --since '2023-11-14 21:00'", "[.events[].text]"),
                        "[\"x4\"]");
    top("events --since 2023-01-01 --until 2023-01-02");
    assert_int_equal(run_status, 1);
    assert_contains(top_errors(), "no data in this window");
}

static void the_six_are_also_found_three_days_back(void **state) {
    (void)state;
    check_night(LONG_AGO - 80 * 3600L, "--since 2023-11-10", 500);
    assert_int_equal(occurrences(top(AT_THE_END " --since 2023-11-10"), "~"), 7);
}

/* `rest` follows the time, which is in seconds after LONG_AGO. */
static char *event(int time, const char *rest) {
    return format("kind=event host=n1 time=%lld device=gpu0 %s end=1\n", (long long)LONG_AGO + time,
                  rest);
}

static void journal(const char *day, const char *text) {
    char *path = scratch("accel-journal/n1/%s.log", day);
    write_file(path, "%s%s", read_file(path), text);
}

static void series(const char *name, double (*at)(int back)) {
    tree_series(format("n1/accel-gpu0/%s", name),
                (struct samples){.end = LONG_AGO, .count = 360, .at = at});
}

static double warned_then_lost(int back) {
    if (back >= 120 && back < 180)
        return 3;
    return back >= 60 && back < 120 ? 6 : 0;
}

static double two_xids(int back) {
    return back == 119 || back == 300 ? 0.1 : 0;
}

static void what_both_sources_have_is_listed_once(void **state) {
    (void)state;
    series("gauge-state", warned_then_lost);
    series("errors-xid", two_xids);
    for (int copy = 0; copy < 2; copy++) {
        journal("2023-11-14",
                event(-1795, "type=state code=3 severity=warning text=\"link 2 is down\""));
        journal("2023-11-14", event(-1198, "type=xid code=79 severity=failure pid=7 job=slurm_812 "
                                           "user=jo_ann_2004 text=\"fell off\""));
        journal("2023-11-14", event(-1195, "type=state code=6 severity=failure"));
        journal("2023-11-14", event(-595, "type=state code=0 severity=okay"));
    }
    journal("2023-11-14", "kind=event host=n1 time=1699999000 device=gpu0 type=xid code=1\n");
    assert_string_equal(top_query(AT_THE_END, ROWS),
                        "[[\"gpu0\",\"xid\",null,-3010,-3000,\"1 Xid\"],"
                        "[\"gpu0\",\"state\",3,-1795,-1195,\"link 2 is down\"],"
                        "[\"gpu0\",\"xid\",79,-1198,-1198,\"fell off\"],"
                        "[\"gpu0\",\"state\",6,-1195,-595,\"lost\"]]");
    assert_int_equal(occurrences(top_errors(), "\n"), 1);
    assert_contains(top_errors(), "skipped 1 line (63 bytes) of ");
    assert_string_equal(
        top_query(AT_THE_END " --user jo.ann", "[.events[] | .code, .severity, .job, .pid]"),
        "[79,\"failure\",\"slurm_812\",7]");
    assert_string_equal(top_query(AT_THE_END " --journal none", "[.events[] | .code]"),
                        "[null,3,null,6]");
    /* Where the journal covers the time, it alone says which Xids there were. */
    journal(
        "2023-11-14",
        "kind=device host=n1 from=1699995600 to=1699999200 device=gpu0 end=1\n"
        "kind=use host=n1 from=1699995600 to=1699997700 device=gpu0 user=bob job=slurm_9 end=1\n"
        "kind=use host=n1 from=1699995600 to=1699999200 device=gpu0 user=_idle job=_idle end=1\n");
    assert_string_equal(top_query(AT_THE_END, "[.events[] | .code, .job]"),
                        "[3,\"slurm_9\",79,\"slurm_812\",6,null]");
    assert_string_equal(top_query(AT_THE_END " --job 9", "[.events[].code]"), "[3]");
}

static void unwell_span(const char *day, int from, int to, int state) {
    journal(day, format("kind=device host=n1 from=%lld to=%lld device=gpu0 state=%d end=1\n",
                        (long long)LONG_AGO + from, (long long)LONG_AGO + to, state));
}

static void a_state_lasts_only_while_the_device_is_seen_in_it(void **state) {
    (void)state;
    run("mkdir %s", scratch("rrd"));
    journal("2023-11-14", event(-9000, "type=state code=4 severity=failure text=why"));
    unwell_span("2023-11-14", -10800, -7200, 4);
    unwell_span("2023-11-14", -7200, -5000, 4);
    assert_string_equal(top_query(AT_THE_END, ROWS),
                        "[[\"gpu0\",\"state\",4,-9000,-5000,\"why\"]]");
    journal("2023-11-14", event(-100, "type=state code=0 severity=okay"));
    assert_string_equal(top_query(AT_THE_END, ROWS),
                        "[[\"gpu0\",\"state\",4,-9000,-5000,\"why\"]]");
    assert_string_equal(top_query(AT_THE_END " --since '2023-11-14 21:40'", ROWS), "[]");
}

static void a_state_older_than_the_days_that_are_read_is_found_in_the_spans(void **state) {
    (void)state;
    run("mkdir %s", scratch("rrd"));
    journal("2023-11-01", event(-1150000, "type=state code=6 severity=failure text=gone"));
    unwell_span("2023-11-14", -7200, -3600, 6);
    unwell_span("now", -3600, 0, 6);
    journal("now", "kind=state host=n1 time=1699999200 device=gpu0 state=6 reason=why end=1\n");
    assert_string_equal(top_query(AT_THE_END, ROWS), "[[\"gpu0\",\"state\",6,-7200,0,\"why\"]]");
}

static void an_episode_that_midnight_and_a_restart_have_cut_is_one(void **state) {
    (void)state;
    static const struct {
        const char *day;
        int from, to;
    } pieces[] = {{"2023-11-13", -80000, -79500},
                  {"2023-11-13", -80000, -79200},
                  {"2023-11-14", -79200, -70000},
                  {"2023-11-14", -69900, -60000},
                  {"now", -600, -10}};
    run("mkdir %s", scratch("rrd"));
    for (size_t i = 0; i < COUNT_OF(pieces); i++)
        journal(pieces[i].day,
                format("kind=episode host=n1 from=%lld to=%lld device=gpu0 type=pcie_width code=4 "
                       "job=slurm_1 text=x4 end=1\n",
                       (long long)LONG_AGO + pieces[i].from, (long long)LONG_AGO + pieces[i].to));
    assert_string_equal(top_query(AT_THE_END " --job 1", ROWS),
                        "[[\"gpu0\",\"pcie_width\",4,-80000,-60000,\"x4\"],"
                        "[\"gpu0\",\"pcie_width\",4,-600,-10,\"x4\"]]");
}

static void a_journal_alone_is_enough(void **state) {
    (void)state;
    run("mkdir %s", scratch("rrd"));
    journal("2023-11-14",
            event(-900, "type=xid code=13 severity=warning count=500 text=\"=a\\x1b\""));
    journal("2023-11-14", event(-600, "type=state code=5 severity=failure"));
    journal("now", "kind=state host=n1 time=1699999190 interval=10 device=gpu0 state=5 end=1\n");
    assert_string_equal(
        top(AT_THE_END " --csv"),
        "host,device,from,to,type,code,severity,job,user,text,count,pid,resolution,uuid\n"
        "n1,gpu0,1699998300,1699998300,xid,13,warning,,,'=a?,500,,0,\n"
        "n1,gpu0,1699998600,1699999190,state,5,failure,,,unresponsive,,,0,\n");
    assert_string_equal(top_errors(), "");
    assert_contains(top(AT_THE_END), "(500 times)");
}

static void errors_chart_as_counts_and_codes_are_not_averaged(void **state) {
    (void)state;
    tree_night(LONG_AGO - 20 * 3600L, LONG_AGO);
    const char *chart =
        "chart --host n2 --device nvidia0 --since '2023-11-14 02:00' --until '2023-11-14 05:00'";
    char *text = top(format("%s --series errors-xid", chart));
    assert_contains(text, " 1┤");
    assert_contains(text, "nvidia0/errors-xid      2\n");
    assert_lacks(text, "/s");
    assert_contains(top(format("%s --series xid_last", chart)), "xid_last   13     -     31\n");
    assert_string_equal(
        top_query(format("%s --series errors-xid", chart), ".series[0] | [.unit, .mean < 0.001]"),
        "[\"/s\",true]");
}

/* The files are those of the page's example: the night began yesterday at 22:00. */
static void the_commands_of_the_incidents_page_work(void **state) {
    (void)state;
    int64_t night = LONG_AGO, now = night + 86400 / 2;
    top_set_clock(now);
    tree_night(night, now);
    write_file(scratch("accel-journal/n2/2023-11-14.log"),
               "kind=event host=n2 time=%lld device=nvidia0 type=xid code=13 severity=warning "
               "job=slurm_812 end=1\n",
               (long long)night + FIRST_XID_AT + 3);
    static const char *const shown[] = {
        "too hot, up to 99 C",      "99°C", "too hot", "7 hosts", "host,device,from", "slurm_812",
        "ACCEL OK: 4 devices on n7"};
    char *commands = run("sed -n '/^```sh/,/^```$/s/^accel-top //p' docs/incidents.md");
    assert_int_equal(occurrences(commands, "\n"), COUNT_OF(shown));
    for (size_t i = 0; i < COUNT_OF(shown); i++) {
        const char *command = text_cut(&commands, '\n');
        assert_contains(
            top(format("%s%s", command, text_starts(command, "check") ? " --host n7" : "")),
            shown[i]);
        assert_int_equal(run_status, 0);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(six_faults_of_last_night_are_named_and_no_healthy_device),
        TEST(the_six_are_also_found_three_days_back),
        TEST(what_both_sources_have_is_listed_once),
        TEST(a_state_lasts_only_while_the_device_is_seen_in_it),
        TEST(a_state_older_than_the_days_that_are_read_is_found_in_the_spans),
        TEST(an_episode_that_midnight_and_a_restart_have_cut_is_one),
        TEST(a_journal_alone_is_enough),
        TEST(errors_chart_as_counts_and_codes_are_not_averaged),
        TEST(the_commands_of_the_incidents_page_work)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
