/* usage from RRD files, alone and beside a journal. The real rrdtool makes the rows. */
#include "tests/support/receivers.h"
#include "tests/support/top_books.h"

#include <signal.h>

#define ANN "n1/accel_user-ann/derive-energy_mj"
#define KILOWATT 1e6
#define STRETCHES(...) ((const struct books_stretch[]){__VA_ARGS__, {0}})
/* A row of collectd's coarsest archive is this long, and one begins at ROW_START. */
#define ROW_S INT64_C(26350)
#define ROW_START ((NOVEMBER / ROW_S + 4) * ROW_S)

static double kwh_of(const char *options, int64_t from, int64_t to) {
    return strtod(
        top_query(format("usage %s %s", options, books_window(from, to)), "[.usage[].kwh] | add"),
        NULL);
}

static void a_first_job_in_a_void_row_is_recovered_from_the_last_value(void **state) {
    (void)state;
    int64_t start = ROW_START + HOUR, end = start + 33 * DAY;
    books_total(ANN, NULL, start, 0, STRETCHES({start + 12600, KILOWATT, false}, {end, 0, false}));
    assert_near(kwh_of("", start - DAY, end), 3.5, 1e-6);
    assert_contains(top_errors(), "3.500 kWh of this is in no RRD row");
    assert_lacks(top_errors(), "too coarse");
    assert_near(kwh_of("", start + DAY, end), 0, 0);
    assert_string_equal(top_errors(), "");
    kwh_of("", start, start + 2 * HOUR);
    assert_contains(top_errors(), "too coarse for this window: it cuts rows of up to 7h19m");
}

static void a_node_that_was_off_is_billed_nothing_for_that_time(void **state) {
    (void)state;
    books_total(ANN, NULL, NOVEMBER, 0,
                STRETCHES({NOVEMBER + HOUR, KILOWATT, false}, {NOVEMBER + 2 * HOUR, 0, true},
                          {NOVEMBER + 3 * HOUR, KILOWATT, false}));
    assert_near(kwh_of("", NOVEMBER - HOUR, NOVEMBER + 3 * HOUR), 2, 1e-6);
    assert_near(kwh_of("", NOVEMBER + HOUR - 10, NOVEMBER + 2 * HOUR), 0, 0.01);
}

static void a_total_that_is_older_than_its_file_is_not_billed(void **state) {
    (void)state;
    int64_t start = ROW_START + HOUR, end = start + 2 * DAY;
    const struct books_stretch *quiet =
        STRETCHES({start + DAY, 0, false}, {start + DAY + HOUR, 0, true}, {end, 0, false});
    books_total(ANN, NULL, start, 5000 * 3.6e9, quiet);
    assert_near(kwh_of("", start - DAY, end), 0, 0);
    assert_contains(top_errors(), "what was used in those gaps is left out");
    /* One that its gap could have held is given away by the host's _idle. */
    books_total(ANN, NULL, start, 2 * 3.6e9, quiet);
    books_total("n1/accel_user-_idle/derive-energy_mj", NULL, start, 5000 * 3.6e9, quiet);
    assert_near(kwh_of("", start - DAY, end), 0, 0);
}

/* A file as a collectd with the shipped receiver.conf makes it. */
static char *receivers_template(void) {
    struct receiver central = receiver_central();
    int socket = collectd_connect(scratch("central.sock"));
    char *made = scratch("rrd/model/model/derive.rrd");
    collectd_command(socket, "PUTVAL model/model/derive interval=10 N:0");
    close(socket);
    WAIT_UNTIL(access(made, F_OK) == 0);
    assert_int_equal(stop(central.pid, SIGTERM), 0);
    return made;
}

static void the_receivers_files_bill_last_month_through_an_outage(void **state) {
    (void)state;
    int64_t december = NOVEMBER + 30 * DAY, outage = NOVEMBER + 9 * DAY + 1000;
    books_total(ANN, receivers_template(), NOVEMBER - 3 * HOUR / 2, 0,
                STRETCHES({NOVEMBER, 5 * KILOWATT, false}, {outage, KILOWATT, false},
                          {outage + 3 * HOUR, KILOWATT, true}, {december, KILOWATT, false},
                          {december + 7 * DAY, 5 * KILOWATT, false}));
    assert_near(kwh_of("", NOVEMBER, december), 30 * 24, 1e-3);
    assert_string_equal(top_errors(), "");
    assert_near(kwh_of("", NOVEMBER - DAY, NOVEMBER), 7.5, 1e-3);
}

static void a_window_that_spans_an_upgrade_is_counted_once(void **state) {
    (void)state;
    /* The job begins with the upgrade, in the middle of a row that is long by the end. */
    int64_t upgrade = (ROW_START + 2 * ROW_S + ROW_S / 2) / 10 * 10, end = upgrade + 32 * DAY;
    books_total(ANN, NULL, ROW_START, 0,
                STRETCHES({ROW_START + HOUR, KILOWATT, false}, {upgrade, 0, false},
                          {upgrade + 2 * HOUR, KILOWATT, false}, {end, 0, false}));
    books_use_alone((struct books_use){
        .names = "user=ann job=_none", .from = upgrade, .to = upgrade + 2 * HOUR, .watts = 1000});
    books_use_alone((struct books_use){
        .names = "user=_idle job=_idle", .from = upgrade + 2 * HOUR, .to = upgrade + 3 * DAY});
    static const char *const groupings[] = {"user", "account", "host", "day"};
    for (size_t i = 0; i < COUNT_OF(groupings); i++)
        assert_near(kwh_of(format("--by %s", groupings[i]), ROW_START - DAY, end), 3, 1e-6);
    assert_near(kwh_of("", ROW_START - DAY, upgrade), 1, 1e-6);
    assert_near(kwh_of("--journal none", ROW_START - DAY, end), 3, 1e-6);
}

static void a_job_that_runs_through_an_upgrade_is_one_job(void **state) {
    (void)state;
    int64_t upgrade = NOVEMBER + HOUR, end = upgrade + 2 * HOUR;
    books_total("n1/accel_job-slurm_1/derive-energy_mj", NULL, NOVEMBER, 0,
                STRETCHES({end, KILOWATT, false}, {end + 600, 0, false}));
    books_use_alone((struct books_use){
        .names = format("user=ann job=slurm_1 run=%lld cluster=c", (long long)upgrade),
        .from = upgrade,
        .to = end,
        .watts = 1000});
    assert_string_equal(top_query(format("usage --by job %s", books_window(end - HOUR, end + HOUR)),
                                  "[.usage[] | [.name, .user, .kwh, .window_kwh, .from]]" ROUNDED),
                        "[[\"slurm_1\",\"ann\",3,1,1698796800]]");
}

static void rrd_files_add_nothing_after_a_gathered_journal(void **state) {
    (void)state;
    books_total("n1/accel_job-slurm_1/derive-energy_mj", NULL, NOVEMBER, 0,
                STRETCHES({NOVEMBER + 3 * HOUR, KILOWATT, false}));
    books_use_alone((struct books_use){.names = "user=ann job=slurm_1 run=1698796800",
                                       .from = NOVEMBER,
                                       .to = NOVEMBER + HOUR,
                                       .watts = 1000});
    assert_string_equal(
        top_query("usage --by job --month 2023-11", "[.usage[] | .user, .kwh]" ROUNDED),
        "[\"ann\",1]");
}

static void a_hole_in_the_journal_shows_in_the_coverage_and_is_not_filled(void **state) {
    (void)state;
    int64_t at[7];
    for (size_t i = 0; i < COUNT_OF(at); i++)
        at[i] = NOVEMBER + (int64_t)i * HOUR;
    /* The journal is off in the second hour. collectd is off in the fourth, and catches up. */
    books_total(
        ANN, NULL, at[0], 0,
        STRETCHES({at[3], KILOWATT, false}, {at[4], KILOWATT, true}, {at[6], KILOWATT, false}));
    books_use_alone(
        (struct books_use){.names = "user=ann", .from = at[0], .to = at[1], .watts = 1000});
    books_use_alone(
        (struct books_use){.names = "user=ann", .from = at[2], .to = at[3], .watts = 1000});
    books_use_alone(
        (struct books_use){.names = "user=ann", .from = at[4], .to = at[5], .watts = 2000});
    assert_string_equal(top_query(format("usage %s", books_window(at[0], at[6])),
                                  ".usage[] | [.kwh, .coverage]" ROUNDED),
                        "[4,0.5]");
}

static void accounts_hosts_and_days_work_from_rrd_files_alone(void **state) {
    (void)state;
    static const struct {
        const char *series;
        double value;
    } files[] = {{"accel_user-ann/derive-energy_mj", 700000},
                 {"accel_user-ann/total_time_in_ms-allocated", 1000},
                 {"accel_user-ann/total_time_in_ms-held", 500},
                 {"accel_user-_idle/derive-energy_mj", 100000},
                 {"accel_account-bio/derive-energy_mj", 400000},
                 {"accel_account-bio/total_time_in_ms-allocated", 1000},
                 {"accel_account-_none/derive-energy_mj", 400000},
                 {"accel-amd0/gauge-state", 0},
                 {"accel-amd1/gauge-state", 0}};
    for (size_t i = 0; i < COUNT_OF(files); i++)
        tree_series(format("n1/%s", files[i].series),
                    (struct samples){.end = LONG_AGO, .count = 720, .value = files[i].value});
    char *hour = books_window(LONG_AGO - HOUR, LONG_AGO);
    assert_string_equal(top_query(format("usage --by account %s", hour),
                                  "[.usage[] | [.name, .kwh, .allocated_hours]]" ROUNDED),
                        "[[\"bio\",0.4,1],[\"_none\",0.3,0],[\"_idle\",0.1,null]]");
    assert_string_equal(top_query(format("usage --by day %s", hour),
                                  ".usage[] | [.name, .kwh, .coverage, .allocated_share, "
                                  ".held_share, .busy_share]" ROUNDED),
                        "[\"2023-11-14\",0.8,1,0.5,0.25,null]");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(a_first_job_in_a_void_row_is_recovered_from_the_last_value),
        TEST(a_node_that_was_off_is_billed_nothing_for_that_time),
        TEST(a_total_that_is_older_than_its_file_is_not_billed),
        TEST(the_receivers_files_bill_last_month_through_an_outage),
        TEST(a_window_that_spans_an_upgrade_is_counted_once),
        TEST(a_job_that_runs_through_an_upgrade_is_one_job),
        TEST(rrd_files_add_nothing_after_a_gathered_journal),
        TEST(a_hole_in_the_journal_shows_in_the_coverage_and_is_not_filled),
        TEST(accounts_hosts_and_days_work_from_rrd_files_alone)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
