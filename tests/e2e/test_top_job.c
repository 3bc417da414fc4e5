/* job and idle, and the commands of docs/billing.md. */
#include "tests/support/top_books.h"

#define NOON (NOVEMBER + 12 * HOUR)
#define ANN "user=ann job=slurm_1 run=1698840000"
#define HOLDERS "[.idle[] | [.host, .device, .job, .user, .how]]"

static void event(int64_t time, const char *rest) {
    books_line("n1", books_day(time),
               format("kind=event host=n1 time=%lld type=xid severity=failure %s end=1",
                      (long long)time, rest));
}

static void make_job(void) {
    struct books_use use = {.names = ANN
                            " account=bio partition=gpu name=\"my run\" peak_memory=2147483648",
                            .from = NOON,
                            .to = NOON + 2 * HOUR,
                            .watts = 500,
                            .allocated = 1,
                            .held = 1,
                            .busy = 0.75};
    books_use_alone(use);
    use.host = "n2";
    use.names = ANN " account=bio peak_memory=1073741824";
    use.busy = 0.25;
    books_use_alone(use);
    books_use_alone((struct books_use){.names = "user=ann job=slurm_1 run=1699099200",
                                       .from = NOON + 3 * DAY,
                                       .to = NOON + 3 * DAY + HOUR,
                                       .watts = 100,
                                       .allocated = 1});
}

static void job_shows_each_run_on_all_its_hosts(void **state) {
    (void)state;
    make_job();
    assert_string_equal(
        top_query(
            "job 1 --month 2023-11",
            "[.jobs[] | [.name, .user, .account, .from, .to, .kwh, .allocated_hours, .held_hours, "
            ".busy_hours, .efficiency, .peak_memory, .running, [.devices[] | .host, "
            ".efficiency]]]"),
        "[[\"slurm_1\",\"ann\",\"bio\",1698840000,1698847200,2,4,4,2,0.5,2147483648,false,[\"n1\","
        "0.75,\"n2\",0.25]],"
        "[\"slurm_1\",\"ann\",null,1699099200,1699102800,0.1,1,0,0,0,null,false,[\"n1\",0]]]");
    char *text = top("job slurm_1 --month 2023-11 --width 80");
    assert_contains(text, "slurm_1  2023-11-01 12:00:00 to 14:00:00\nran for 2h, user ann, account "
                          "bio, partition gpu, name my run\n");
    assert_contains(text, "n2     nvidia0  1.000     2.00    2.00    0.50    25%   1.0 GiB");
    assert_int_equal(occurrences(top("job 1 --month 2023-11 --csv"), "\nslurm_1,ann,"), 3);
    assert_string_equal(top_query("job 1 --since 2023-11-03", ".jobs | length"), "1");
    top("job 11");
    assert_int_equal(run_status, 1);
    assert_contains(top_errors(), "no job 11");
    top("job");
    assert_int_equal(run_status, 2);
}

static void ran(const char *host, int job, int days_ago, int hours) {
    int64_t from = fresh_end() - days_ago * DAY;
    books_use_alone(
        (struct books_use){.host = host,
                           .names = format("user=ann job=slurm_%d run=%lld", job, (long long)from),
                           .from = from,
                           .to = from + hours * HOUR,
                           .watts = 1000,
                           .open = from + hours * HOUR == fresh_end()});
}

static void job_reads_back_until_the_job_is_whole_and_says_how_far(void **state) {
    (void)state;
    const char *runs = "[.jobs[] | [.kwh, (.devices | length)]]" ROUNDED;
    ran("n1", 1, 200, 1);
    ran("n1", 2, 100, 2);
    ran("n1", 1, 1, 3);
    ran("n2", 3, 7, 7 * 24); /* n3 dropped out of it long ago, and it still runs */
    ran("n3", 3, 7, 1);
    assert_string_equal(top_query("job 1", runs), "[[3,1]]");
    assert_contains(top_errors(), format("looked back to %s ", books_day(fresh_end() - 2 * DAY)));
    assert_string_equal(top_query("job 1 --since 300d", runs), "[[1,1],[3,1]]");
    assert_string_equal(top_errors(), "");
    assert_string_equal(top_query("job 1 --until 50d", runs), "[[1,1]]");
    assert_string_equal(top_query("job 2", runs), "[[2,1]]");
    assert_string_equal(top_query("job 3", runs), "[[169,2]]");
    top("job 4");
    assert_int_equal(run_status, 1);
    assert_lacks(top_errors(), "looked back");
}

static void job_has_the_events_that_it_caused_or_met(void **state) {
    (void)state;
    make_job();
    event(NOON - 100, "device=nvidia0 code=1");
    event(NOON + 100, "device=nvidia0 code=13 job=slurm_1 user=ann");
    event(NOON + 100, "device=nvidia0 code=13 job=slurm_1 user=ann");
    event(NOON + 200, "device=nvidia1 code=2");
    event(NOON + 2 * HOUR + 5, "device=nvidia0 code=79 text=\"fell off the bus\"");
    event(NOON + 2 * HOUR + 20, "device=nvidia0 code=3 job=slurm_2");
    assert_string_equal(top_query("job 1 --month 2023-11", "[.jobs[] | [.events[].code]]"),
                        "[[13,79],[]]");
    assert_contains(top("job 1 --month 2023-11"),
                    "Nov 01 14:00:05  n1    nvidia0  xid 79  fell off the bus");
}

static void series(const char *name, double value) {
    tree_series(format("n1/%s", name),
                (struct samples){.end = LONG_AGO, .count = 360, .value = value});
}

static void job_from_rrd_files_says_what_they_lack(void **state) {
    (void)state;
    series("accel_job-slurm_1/derive-energy_mj", 500000);
    series("accel_job-slurm_1/total_time_in_ms-held", 1000);
    series("accel_job-slurm_1/total_time_in_ms-busy", 250);
    series("accel_job-slurm_1/memory-used", 4096);
    series("accel_job-slurm_1/gauge-info-user-ann", 1);
    series("accel_job-slurm_1/gauge-info-device-amd0", 1);
    assert_string_equal(
        top_query(
            "job 1",
            ".jobs[] | [.user, .to - .from, .kwh, .efficiency, .peak_memory, .devices[].device]"),
        "[\"ann\",3600,0.5,0.25,4096,\"amd0\"]");
    assert_contains(top_errors(), "RRD files, which have no account");
}

static void open_use(const char *device, const char *names, double held, double busy) {
    books_use_alone((struct books_use){.device = device,
                                       .names = names,
                                       .from = fresh_end() - 3 * HOUR,
                                       .to = fresh_end(),
                                       .allocated = !strstr(names, "job=_"),
                                       .held = held,
                                       .busy = busy,
                                       .open = true});
    books_line("n1", "now",
               format("kind=state host=n1 time=%lld device=%s state=0 end=1",
                      (long long)fresh_end(), device));
}

static void idle_names_holders_of_devices_on_which_nobody_works(void **state) {
    (void)state;
    long long now = fresh_end();
    open_use("nvidia0", format("user=ann job=slurm_1 idle_since=%lld", now - 3 * HOUR), 0, 0);
    open_use("nvidia1", format("user=bob job=_none idle_since=%lld", now - 600), 1, 0.5);
    open_use("nvidia2", "user=encoding job=slurm_3", 1, 0);
    open_use("nvidia4", "user=_idle job=_idle", 0, 0);
    open_use("nvidia5", "part=mig1 user=busy job=slurm_5", 0.5, 0.5);
    open_use("nvidia5", format("part=mig2 user=cy job=slurm_6 idle_since=%lld", now - 300), 0.5, 0);
    assert_string_equal(top_query("idle", HOLDERS),
                        "[[\"n1\",\"nvidia0\",\"slurm_1\",\"ann\",\"allocated\"],[\"n1\","
                        "\"nvidia1\",null,\"bob\",\"held\"],"
                        "[\"n1\",\"nvidia5_mig2\",\"slurm_6\",\"cy\",\"allocated\"]]");
    assert_string_equal(top_errors(), "");
    assert_string_equal(top_query("idle", "[.idle[0, 1].since]"),
                        format("[%lld,%lld]", now - 3 * HOUR, now - 600));
    assert_string_equal(top_query("idle --job 6", "[.idle[].user]"), "[\"cy\"]");
    assert_contains(top("idle --user nobody"), "No device that is held or allocated is idle.");
    assert_int_equal(run_status, 0);
}

static void idle_in_the_past_needs_the_series_and_takes_its_names_from_the_journal(void **state) {
    (void)state;
    books_use_alone((struct books_use){.names = "user=ann job=slurm_1 account=bio",
                                       .from = LONG_AGO - HOUR,
                                       .to = LONG_AGO,
                                       .allocated = 1});
    const char *options = "idle --until '2023-11-14 21:55'";
    top(options);
    assert_int_equal(run_status, 1);
    assert_contains(top_errors(), "a past moment needs the RRD files of bool-idle");
    series("accel-nvidia0/gauge-state", 0);
    series("accel-nvidia0/count-allocations", 1);
    series("accel-nvidia0/bool-idle", 1);
    assert_string_equal(top_query(options, ".idle[] | [.job, .user, .account, .how]"),
                        "[\"slurm_1\",\"ann\",\"bio\",\"allocated\"]");
}

static void idle_believes_no_old_now_log(void **state) {
    (void)state;
    books_use_alone((struct books_use){.host = "n2",
                                       .names = ANN " idle_since=1698840000",
                                       .from = NOON,
                                       .to = NOON + HOUR,
                                       .allocated = 1,
                                       .open = true});
    books_line("n2", "now", "kind=state host=n2 time=1698843600 device=nvidia0 state=0 end=1");
    top("idle");
    assert_int_equal(run_status, 1);
    open_use("nvidia0", "user=ann job=slurm_1", 1, 0);
    assert_string_equal(top_query("idle", ".idle"), "[]");
    assert_contains(top_errors(), "left out 1 of 2 hosts, which have no values for that time: n2");
}

static double idle_lately(int back) {
    return back < 84;
}

static void idle_from_rrd_files_finds_processes_and_allocations(void **state) {
    (void)state;
    for (int i = 0; i < 4; i++) {
        series(format("accel-amd%d/gauge-state", i), 0);
        series(format("accel-amd%d/count-allocations", i), i == 1 || i == 2);
        series(format("accel-amd%d/count-processes", i), i == 0);
        series(format("accel-amd%d/bool-idle", i), i < 3);
    }
    tree_series("n1/accel-amd0/bool-idle",
                (struct samples){.end = LONG_AGO, .count = 360, .at = idle_lately});
    series("accel_proc-amd0-bob/count-python3", 1);
    series("accel_proc-amd0-bob/count-bash", 1);
    series("accel_job-slurm_1/total_time_in_ms-allocated", 1000);
    series("accel_job-slurm_1/gauge-info-user-ann", 1);
    series("accel_job-slurm_1/gauge-info-device-amd1", 1);
    const char *options = "idle --until '2023-11-14 22:00'";
    assert_string_equal(top_query(options, HOLDERS),
                        "[[\"n1\",\"amd1\",\"slurm_1\",\"ann\",\"allocated\"],[\"n1\",\"amd2\","
                        "null,null,\"allocated\"],"
                        "[\"n1\",\"amd0\",null,\"bob\",\"held\"]]");
    assert_contains(top_errors(), "no known owner");
    assert_string_equal(top_query(options, "[.time - .idle[].since]"), "[3660,3660,900]");
}

/* Runs the page's commands under one heading, in the scratch folder. Only its folders, month and
 * remote hosts are replaced. */
static char *run_section(const char *heading) {
    char *script =
        run("sed -n '/^## %s/,/^## /p' docs/billing.md | sed -n '/^```sh/,/^```$/{/^```/!p}' | "
            "sed 's|\"$node:/var/lib/collectd|\"$node|; s|/srv/|%s/|g; s/2026-11/2023-11/g'",
            heading, scratch("."));
    write_file(scratch("page.sh"), "%s", script);
    write_file(scratch("bin/accel-top"), "#!/bin/sh\nexec %s --dir rrd \"$@\"\n",
               absolute("build/asan/accel-top"));
    return run(
        "cd %s && chmod +x bin/accel-top && TZ=UTC PATH=$PWD/bin:$PATH bash -eo pipefail page.sh",
        scratch("."));
}

static void the_commands_of_the_billing_page_do_what_it_says(void **state) {
    (void)state;
    make_job();
    open_use("nvidia0",
             format("user=bob job=slurm_9 idle_since=%lld", (long long)(time(NULL) - 2 * HOUR)), 0,
             0);
    run("cd %s && for node in n1 n2; do mkdir -p $node/accel-journal && "
        "mv accel-journal/$node $node/accel-journal; done",
        scratch("."));
    for (int i = 0; i < 2; i++)
        assert_contains(run_section("Gather"), "total  2.100");
    char *bills = run_section("Bill a month");
    assert_contains(bills, "\nbio      2.000     4.00    4.00    2.00   8.60 ");
    assert_contains(bills, "\nann    _unknown  2.000 ");
    assert_contains(read_file(scratch("jobs-2023-11.csv")),
                    "\nslurm_1,2,4,2,,2,ann,4,2,4,4,2,bio,");
    assert_contains(run_section("Look into a job"), "partition gpu");
    assert_contains(run_section("Find idle"), "\nbob slurm_9 n1 nvidia0\n");
}

/* As sacct prints an array that is still pending in part, a heterogeneous job and a plain one. */
static void the_billing_page_sums_an_array_by_what_sacct_prints(void **state) {
    (void)state;
    write_file(scratch("bin/sacct"), "%s",
               "#!/bin/sh\nprintf '%s\\n' '8|7_0|sweep' '9|7_1|sweep' '7|7_[2-3]|sweep' "
               "'10|10+0|mixed' '11|10+1|mixed' '12|12|a|b, c' '13|13|no GPU'\n");
    run("chmod +x %s", scratch("bin/sacct"));
    for (int job = 8; job <= 12; job++)
        books_use_alone((struct books_use){.device = format("nvidia%d", job),
                                           .names = format("user=ann job=slurm_%d", job),
                                           .from = NOON,
                                           .to = NOON + HOUR,
                                           .watts = 100 * job,
                                           .allocated = 1});
    assert_string_equal(run_section("Sum a Slurm array"),
                        "7 1.700 4.51 sweep\n10 2.100 4.63 mixed\n12 1.200 2.36 a|b, c\n");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(job_shows_each_run_on_all_its_hosts),
        TEST(job_reads_back_until_the_job_is_whole_and_says_how_far),
        TEST(job_has_the_events_that_it_caused_or_met),
        TEST(job_from_rrd_files_says_what_they_lack),
        TEST(idle_names_holders_of_devices_on_which_nobody_works),
        TEST(idle_in_the_past_needs_the_series_and_takes_its_names_from_the_journal),
        TEST(idle_believes_no_old_now_log),
        TEST(idle_from_rrd_files_finds_processes_and_allocations),
        TEST(the_billing_page_sums_an_array_by_what_sacct_prints),
        TEST(the_commands_of_the_billing_page_do_what_it_says)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
