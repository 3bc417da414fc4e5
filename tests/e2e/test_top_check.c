/* check, and what conf/health/ has for Slurm and Nagios. */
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
    set_state("n1/accel-amd1", 6, time(NULL) - 60); /* a write cache does that */
    assert_verdict("check --expect 2", 3, "the data of n1 amd1 is 1m");
    set_state("n1/accel-amd1", 0, time(NULL) - 3600);
    assert_verdict("check --expect 2", 2, "n1 has 1 of 2 devices");
    assert_verdict("check --expect 1", 0, "1 device on n1");
    set_state("n1/accel-amd0", 6, time(NULL) - 3600);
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
    set_state("n1/accel-nvidia0", 0, time(NULL) - 200);
    assert_verdict("check --expect 1", 2, "n1 nvidia0 critical (Xid 79/reset)");
    assert_verdict("check --journal none", 3, "old");
    write_now_log("n1", time(NULL) - 100, 10);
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

static void write_command(const char *name, const char *script) {
    write_file(scratch("bin/%s", name), "#!/bin/sh\n%s\n", script);
    run("chmod +x %s", scratch("bin/%s", name));
}

static void write_top(void) {
    tree_write();
    write_command("accel-top",
                  format("cd %s; exec " TOP " --dir %s \"$@\"", absolute("."), scratch("rrd")));
}

/* Gives what scontrol was asked. slurmd passes nothing but the node's name. */
static char *run_for_slurm(const char *options, const char *node_state) {
    write_top();
    write_command("sinfo", format("echo %s", node_state));
    write_command("scontrol", "printf '<%s>' \"$@\"");
    return run("sed 's/^options=.*/options=\"%s\"/' conf/health/slurm-health-check | "
               "env -i PATH=%s SLURMD_NODENAME=node1 /bin/sh",
               options, scratch("bin"));
}

static void slurm_drains_only_a_critical_node(void **state) {
    (void)state;
    set_state("n1/accel-amd0", 3, fresh_end());
    assert_string_equal(run_for_slurm("", "idle"), "");
    assert_contains(run_for_slurm("--expect 2", "idle"), "has 1 of 2 devices");
    set_state("n1/accel-amd0", 6, fresh_end());
    assert_string_equal(
        run_for_slurm("", "mixed"),
        "<update><NodeName=node1><State=DRAIN><Reason=ACCEL CRITICAL: n1 amd0 lost>");
    assert_string_equal(run_for_slurm("", "draining"), "");
    assert_string_equal(run_for_slurm("--expcet 8", "idle"), "");
    set_state("n1/accel-amd0", 6, time(NULL) - 600);
    assert_string_equal(run_for_slurm("--expect 8", "idle"), "");
}

static void the_commands_for_nagios_work(void **state) {
    (void)state;
    set_state("n1.example.org/accel-amd0", 0, fresh_end());
    write_top();
    char *commands = run("sed -n 's/\\$HOSTNAME\\$/n1/; s/\\$ARG1\\$/8/; s|.*/usr/local/bin/||p' "
                         "conf/health/nagios.cfg");
    assert_int_equal(occurrences(commands, "\n"), 2);
    while (*commands) {
        assert_string_equal(try_run("%s/%s", scratch("bin"), text_cut(&commands, '\n')),
                            "ACCEL CRITICAL: n1.example.org has 1 of 8 devices\n");
        assert_int_equal(run_status, 2);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {TEST(each_state_has_its_status),
                                       TEST(too_few_devices_are_critical_only_in_fresh_data),
                                       TEST(missing_data_and_wrong_usage_are_unknown),
                                       TEST(until_checks_the_past),
                                       TEST(now_log_gives_the_reason_and_outruns_a_write_cache),
                                       TEST(data_from_before_this_boot_is_stale),
                                       TEST(slurm_drains_only_a_critical_node),
                                       TEST(the_commands_for_nagios_work)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
