/* usage from the journal. The expected figures are worked out from the records beside them. */
#include "tests/support/top_books.h"

#define NOON (NOVEMBER + 12 * HOUR)
#define KWH "[.usage[] | [.name, .kwh]]" ROUNDED
#define ANN "user=ann job=slurm_1 run=1698840000"

static char *kwh_by(const char *grouping, int64_t from, int64_t to) {
    return top_query(format("usage --by %s %s", grouping, books_window(from, to)), KWH);
}

/* 1 kWh for each thousand. */
static char *record(int64_t from, int64_t to, const char *names, long long wh) {
    return format("kind=use host=n1 from=%lld to=%lld device=nvidia0 %s energy_mj=%lld end=1",
                  (long long)from, (long long)to, names, wh * 3600000);
}

static void make_site(void) {
    books_use_alone((struct books_use){.names = ANN " account=bio",
                                       .from = NOON,
                                       .to = NOON + 24 * HOUR,
                                       .watts = 500,
                                       .allocated = 1,
                                       .held = 0.5,
                                       .busy = 0.25});
    books_use_alone((struct books_use){.device = "nvidia1",
                                       .names = "user=_idle job=_idle",
                                       .from = NOON,
                                       .to = NOON + 24 * HOUR,
                                       .watts = 100});
    books_use_alone((struct books_use){.host = "n2",
                                       .names = "user=jo_ann_2004 job=_none",
                                       .from = NOON,
                                       .to = NOON + 6 * HOUR,
                                       .watts = 250,
                                       .held = 1,
                                       .busy = 1});
}

static void every_grouping_has_the_same_total_without_rrd_files(void **state) {
    (void)state;
    make_site();
    static const char *const expected[][2] = {
        {"user", "[[\"ann\",12],[\"_idle\",2.4],[\"jo_ann_2004\",1.5]]"},
        {"job", "[[\"slurm_1\",12],[\"_idle\",2.4],[\"_none\",1.5]]"},
        {"account", "[[\"bio\",12],[\"_idle\",2.4],[\"_none\",1.5]]"},
        {"host", "[[\"n1\",14.4],[\"n2\",1.5]]"},
        {"day", "[[\"2023-11-01\",8.7],[\"2023-11-02\",7.2]]"}};
    for (size_t i = 0; i < COUNT_OF(expected); i++) {
        assert_string_equal(top_query(format("usage --month 2023-11 --by %s", expected[i][0]), KWH),
                            expected[i][1]);
        assert_string_equal(top_errors(), "");
        char *table = top(format("usage --month 2023-11 --width 80 --by %s", expected[i][0]));
        assert_contains(table, " 15.900 ");
        assert_lacks(table, "…");
    }
    top("usage --month 2023-11 --journal none");
    assert_int_equal(run_status, 1);
}

static void csv_keeps_its_columns_and_adds_new_ones_last(void **state) {
    (void)state;
    make_site();
    char *window = books_window(NOON, NOON + 12 * HOUR);
    assert_contains(
        top(format("usage --csv %s", window)),
        "name,kwh,held_hours,busy_hours,coverage,hosts,allocated_hours\nann,6,6,3,1,1,12\n"
        "jo_ann_2004,1.5,6,6,0.5,1,0\n");
    assert_contains(
        top(format("usage --csv --by job %s", window)),
        "name,kwh,held_hours,busy_hours,coverage,hosts,user,allocated_hours,window_kwh,"
        "window_allocated_hours,window_held_hours,window_busy_hours,account,cluster,from,to\n"
        "slurm_1,12,12,6,,1,ann,24,6,12,6,3,bio,,1698840000,1698926400\n"
        "_none,1.5,6,6,0.5,1,,0,1.5,0,6,6,,,,\n");
}

static void user_and_job_narrow_every_grouping(void **state) {
    (void)state;
    make_site();
    assert_string_equal(top_query("usage --month 2023-11 --by host --user jo.ann", KWH),
                        "[[\"n2\",1.5]]");
    assert_string_equal(top_query("usage --month 2023-11 --job 1", KWH), "[[\"ann\",12]]");
    assert_string_equal(top_query("usage --month 2023-11 --by day --job slurm_1",
                                  "[.usage[] | [.kwh, .device_hours, .held_share]]" ROUNDED),
                        "[[6,30,0.2],[6,24,0.25]]");
    top("usage --month 2023-11 --job 2");
    assert_int_equal(run_status, 1);
    assert_contains(top_errors(), "no usage of 2");
}

static void shares_count_a_shared_device_once(void **state) {
    (void)state;
    struct books_use use = {
        .names = ANN, .from = NOON, .to = NOON + HOUR, .allocated = 1, .held = 1, .busy = 0.5};
    books_use_alone(use);
    use.names = "user=bob job=_none";
    books_use(use);
    books_use_alone((struct books_use){
        .device = "nvidia1", .names = "user=_idle job=_idle", .from = NOON, .to = NOON + HOUR});
    assert_string_equal(
        top_query(
            "usage --month 2023-11 --by host",
            ".usage[] | [.held_hours, .device_hours, .allocated_share, .held_share, .busy_share]"),
        "[2,2,0.5,0.5,0.25]");
}

static void days_are_local_and_a_long_one_has_25_hours(void **state) {
    (void)state;
    books_use_alone((struct books_use){
        .names = ANN, .from = NOVEMBER + 3 * DAY, .to = NOVEMBER + 7 * DAY, .watts = 1000});
    assert_string_equal(
        run("TZ=EST5EDT,M3.2.0,M11.1.0 build/asan/accel-top usage --journal %s --dir %s "
            "--by day --since 2023-11-04 --until 2023-11-07 --csv | cut -d, -f1,2",
            scratch("accel-journal"), scratch("none")),
        "name,kwh\n2023-11-04,24\n2023-11-05,25\n2023-11-06,24\n");
}

static void a_record_that_the_window_cuts_counts_in_proportion(void **state) {
    (void)state;
    /* In a zone of half hours, a record in one day's file reaches into the next day. */
    books_line("n1", "2023-11-01", record(NOVEMBER + DAY - 1800, NOVEMBER + DAY + 1800, ANN, 1000));
    assert_string_equal(kwh_by("user", NOVEMBER + DAY + 900, NOVEMBER + 2 * DAY),
                        "[[\"ann\",0.25]]");
}

static void of_records_written_twice_the_longest_stands_and_the_days_file_wins_a_tie(void **state) {
    (void)state;
    books_line("n1", "2023-11-01", record(NOON, NOON + 600, ANN, 1000));
    books_line("n1", "2023-11-01", record(NOON, NOON + 900, ANN, 1500));
    books_line("n1", "2023-11-01", record(NOON, NOON + 300, ANN, 500));
    books_line("n1", "now", record(NOON, NOON + 900, ANN, 9000));
    assert_string_equal(kwh_by("user", NOVEMBER, NOVEMBER + DAY), "[[\"ann\",1.5]]");
    books_line("n1", "now", record(NOON, NOON + 901, ANN, 2000));
    books_line("n1", "2023-11-01", record(NOON, NOON + 300, ANN " part=mig1", 100));
    books_line("n1", "2023-11-01",
               record(NOON, NOON + 300, "user=ann job=slurm_1 run=1698839000", 10));
    assert_string_equal(kwh_by("user", NOVEMBER, NOVEMBER + DAY), "[[\"ann\",2.11]]");
}

static void files_and_folders_copied_twice_bill_nothing_twice(void **state) {
    (void)state;
    make_site();
    char *once = top("usage --month 2023-11 --by host --csv");
    run("cd %s && cp -r n1 n1.old && cd n1 && cat 2023-11-01.log >>2023-11-02.log && "
        "cp 2023-11-01.log 2023-11-1.log && tac 2023-11-02.log >>2023-11-01.log",
        scratch("accel-journal"));
    assert_string_equal(top("usage --month 2023-11 --by host --csv"), once);
    assert_contains(top_errors(), "2023-11-1.log: its name does not start with a day");
}

static void torn_and_unknown_text_is_skipped(void **state) {
    (void)state;
    char *whole = record(NOON, NOON + 60, "user=bob", 7000);
    books_line("n1", "2023-11-01", format("%.*s", (int)strlen(whole) - 1, whole));
    books_line("n1", "2023-11-01", format("%.70s%s", whole, whole));
    books_line("n1", "2023-11-01", format("%s0", whole));
    books_line("n1", "2023-11-01", format("kind=useful%s", whole + strlen("kind=use")));
    books_line("n1", "2023-11-01", record(NOON, NOON, "user=bob", 7000));
    books_line("n1", "2023-11-01", record(NOON, NOON + 60, "user=bob name=\"open", 7000));
    run("(head -c 131072 /dev/zero; echo '%s') >>%s", whole,
        scratch("accel-journal/n1/2023-11-01.log"));
    books_line("n1", "2023-11-01",
               record(NOON, NOON + 60,
                      "new=\"x end=1\" user=\"a \\\"b\\\" \\\\ \\x41\\x1b\" users=9", 1000));
    run("mkfifo %s", scratch("accel-journal/n1/2023-11-02.log"));
    assert_string_equal(kwh_by("user", NOVEMBER, NOVEMBER + 2 * DAY),
                        "[[\"a \\\"b\\\" \\\\ A\\\\x1b\",1]]");
    assert_contains(top_errors(), "2023-11-02.log: it is not a regular file");
    assert_contains(top_errors(), "skipped 7 lines (131");
}

static void a_job_is_whole_however_far_it_reaches_past_the_window(void **state) {
    (void)state;
    books_use_alone(
        (struct books_use){.names = ANN, .from = NOON, .to = NOON + 10 * DAY, .watts = 1000});
    books_use_alone((struct books_use){
        .host = "n2", .names = ANN, .from = NOON, .to = NOON + 5 * DAY - 5, .watts = 0});
    assert_string_equal(
        top_query(format("usage --by job %s", books_window(NOON + 5 * DAY, NOON + 5 * DAY + HOUR)),
                  "[.usage[] | [.kwh, .window_kwh, .hosts]]" ROUNDED),
        "[[240,1,2]]");
}

static void runs_are_one_job_only_if_they_overlap_and_share_user_and_cluster(void **state) {
    (void)state;
    static const struct {
        const char *host, *names;
        int first_hour, hours;
    } runs[] = {{"n1", "user=ann", 0, 2}, {"n2", "user=ann", 1, 3},
                {"n3", "user=ann", 3, 4}, {"n1", "user=ann", 7, 5},
                {"n4", "user=bob", 0, 3}, {"n5", "user=ann cluster=b", 0, 1}};
    for (size_t i = 0; i < COUNT_OF(runs); i++) {
        int64_t from = NOON + runs[i].first_hour * HOUR;
        books_use_alone((struct books_use){
            .host = runs[i].host,
            .names = format("%s job=slurm_1 run=%lld", runs[i].names, (long long)from),
            .from = from,
            .to = from + runs[i].hours * HOUR,
            .watts = 1000});
    }
    assert_string_equal(
        top_query("usage --by job --month 2023-11", "[.usage[] | [.user, .cluster, .kwh, .hosts]]"),
        "[[\"ann\",null,9,3],[\"ann\",null,5,1],[\"bob\",null,3,1],[\"ann\",\"b\",1,1]]");
}

static void what_the_records_lack_stays_unknown(void **state) {
    (void)state;
    books_line("n1", "2023-11-01",
               "kind=use host=n1 from=1698840000 to=1698843600 device=a job=slurm_1 "
               "held_ms=3600000 end=1");
    assert_string_equal(
        top_query("usage --month 2023-11", ".usage[] | [.name, .kwh, .held_hours, .busy_hours]"),
        "[\"_unknown\",null,1,null]");
    assert_contains(top_errors(), "ReportUsers false");
}

static void many_hosts_are_each_counted_once(void **state) {
    (void)state;
    for (int i = 0; i < 21; i++)
        books_use_alone((struct books_use){.host = format("n%d", i),
                                           .names = ANN,
                                           .from = NOON,
                                           .to = NOON + HOUR,
                                           .watts = 1000 * i});
    assert_string_equal(top_query("usage --month 2023-11", ".usage[] | [.kwh, .hosts]"),
                        "[210,21]");
}

static void a_job_that_the_window_cuts_has_its_share_in_the_window_columns(void **state) {
    (void)state;
    books_use_alone((struct books_use){.names = "user=ann job=slurm_1 run=1698796800",
                                       .from = NOVEMBER,
                                       .to = NOVEMBER + 2 * HOUR,
                                       .watts = 1000,
                                       .held = 1});
    const char *window = books_window(NOVEMBER + HOUR / 2, NOVEMBER + HOUR + HOUR / 4);
    assert_string_equal(top_query(format("usage %s", window), ".usage[] | [.kwh, .held_hours]"),
                        "[0.75,0.75]");
    assert_string_equal(top_query(format("usage --by job %s", window),
                                  ".usage[] | [.kwh, .window_kwh, .window_held_hours]"),
                        "[2,0.75,0.75]");
}

static void a_table_of_many_jobs_has_one_heading_and_straight_columns(void **state) {
    (void)state;
    for (int i = 1; i <= 200; i++)
        books_line("n1", "2023-11-01",
                   record(NOON, NOON + 60,
                          format("user=%s job=slurm_%d", i == 1 ? "annabella" : "ann", i), i));
    char *table = top("usage --by job --month 2023-11");
    assert_int_equal(occurrences(table, "JOB"), 1);
    assert_int_equal(occurrences(table, " 1  ann        2023-11-01 12:00\n"), 199);
    assert_contains(table, "\nslurm_1     0.001 ");
    assert_contains(table, "\ntotal      20.100 ");
}

static void a_device_without_use_records_covers_its_time(void **state) {
    (void)state;
    books_use((struct books_use){.names = ANN, .from = NOVEMBER, .to = NOON + DAY});
    books_line("n1", "2023-11-02",
               "kind=device host=n1 from=1698926400 to=1698969600 device=nvidia0 end=1");
    assert_string_equal(top_query(format("usage %s", books_window(NOVEMBER, NOVEMBER + 4 * DAY)),
                                  ".usage[].coverage"),
                        "0.5");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(a_job_that_the_window_cuts_has_its_share_in_the_window_columns),
        TEST(every_grouping_has_the_same_total_without_rrd_files),
        TEST(csv_keeps_its_columns_and_adds_new_ones_last),
        TEST(user_and_job_narrow_every_grouping),
        TEST(shares_count_a_shared_device_once),
        TEST(days_are_local_and_a_long_one_has_25_hours),
        TEST(a_record_that_the_window_cuts_counts_in_proportion),
        TEST(of_records_written_twice_the_longest_stands_and_the_days_file_wins_a_tie),
        TEST(files_and_folders_copied_twice_bill_nothing_twice),
        TEST(torn_and_unknown_text_is_skipped),
        TEST(a_job_is_whole_however_far_it_reaches_past_the_window),
        TEST(runs_are_one_job_only_if_they_overlap_and_share_user_and_cluster),
        TEST(what_the_records_lack_stays_unknown),
        TEST(a_table_of_many_jobs_has_one_heading_and_straight_columns),
        TEST(a_device_without_use_records_covers_its_time),
        TEST(many_hosts_are_each_counted_once)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
