/* chart, usage and fleet. */
#include "tests/support/top_tree.h"

#define LAST_HOUR "--since '2023-11-14 21:00' --until '2023-11-14 22:00'"

static double spike_and_gap(int back) {
    return back == 300 ? 700 : back >= 100 && back < 160 ? (double)NAN : 100;
}

static void make_power(void) {
    tree_series("n1/accel-amd0/power-draw",
                (struct samples){.end = LONG_AGO, .count = 360, .at = spike_and_gap});
    tree_series("n1/accel-amd1/derive-energy_mj",
                (struct samples){.end = LONG_AGO, .count = 360, .value = 250000});
    tree_series("n1/accel-amd1/total_bytes-pcie_rx",
                (struct samples){.end = LONG_AGO, .count = 360, .value = 1048576});
}

static void chart_has_real_units_peaks_and_a_legend(void **state) {
    (void)state;
    make_power();
    char *chart = top("chart --series power-draw --series energy_mj --series '*_rx' " LAST_HOUR);
    assert_contains(chart, "800 W┤");
    assert_contains(chart, "1 MiB/s┤");
    assert_contains(chart, " 21:30 ");
    assert_contains(chart, "amd0/power-draw             100 W    102 W    700 W");
    assert_contains(chart, "amd1/derive-energy_mj       250 W    250 W    250 W");
    assert_int_equal(occurrences(chart, "▴"), 2);
    assert_int_equal(occurrences(top("chart --series power --height 30 " LAST_HOUR), "\n"), 30);
}

static void chart_csv_has_a_row_per_step_and_empty_gaps(void **state) {
    (void)state;
    make_power();
    char *csv = top("chart --csv --series power-draw --series derive-energy_mj " LAST_HOUR);
    assert_contains(csv, "time,amd0/power-draw,amd1/derive-energy_mj\n1699995610,100,250000\n");
    assert_contains(csv, "\n1699996200,700,250000\n");
    assert_int_equal(occurrences(csv, "\n"), 361);
    assert_int_equal(occurrences(csv, ",,"), 60);
    assert_string_equal(top_query("chart --device amd0 --series power-draw " LAST_HOUR,
                                  "[.step, (.times | length), (.series[] | .unit, .min, .max, "
                                  "(.values | map(nulls) | length))]"),
                        "[10,360,\"W\",100,700,60]");
}

static void chart_of_nothing_says_what_there_is(void **state) {
    (void)state;
    make_power();
    top("chart --device amd7");
    assert_int_equal(run_status, 1);
    assert_contains(top_errors(), "no device matches amd7; among those here are amd0, amd1");
    top("chart --series watts");
    assert_contains(top_errors(), "no series matches watts; among those here are power-draw");
    top("chart --series power");
    assert_int_equal(run_status, 1);
    assert_contains(top_errors(), "check --since");
}

/* Holds one device, half busy. */
static void make_account(const char *folder, double watts, int64_t end, int count) {
    tree_series(format("%s/derive-energy_mj", folder),
                (struct samples){.end = end, .count = count, .value = watts * 1000});
    tree_series(format("%s/total_time_in_ms-held", folder),
                (struct samples){.end = end, .count = count, .value = 1000});
    tree_series(format("%s/total_time_in_ms-busy", folder),
                (struct samples){.end = end, .count = count, .value = 500});
}

#define AMOUNTS                                                                                 \
    "[.usage[] | [.name, (.kwh, .held_hours, .busy_hours, .coverage | numbers * 1e6 | round / " \
    "1e6)]]"

static void usage_sums_users_over_the_window_and_the_hosts(void **state) {
    (void)state;
    make_account("n1/accel_user-alice", 400, LONG_AGO + 600, 720);
    make_account("n2/accel_user-alice", 200, LONG_AGO, 180);
    make_account("n2/accel_user-bob", 700, LONG_AGO, 360);
    make_account("n2/accel_user-carol", 700, LONG_AGO - 7200, 360);
    assert_string_equal(top_query("usage " LAST_HOUR, AMOUNTS),
                        "[[\"bob\",0.7,1,0.5,1],[\"alice\",0.5,1.5,0.75,0.75]]");
    assert_string_equal(top_query("usage --host n2 --user alice " LAST_HOUR, AMOUNTS),
                        "[[\"alice\",0.1,0.5,0.25,0.5]]");
    assert_contains(top("usage " LAST_HOUR), "total  1.200    2.50    1.25");
    assert_contains(
        top("usage --csv " LAST_HOUR),
        "name,kwh,held_hours,busy_hours,coverage,hosts,allocated_hours\nbob,0.7,1,0.5,1,1,\n");
    top("usage");
    assert_int_equal(run_status, 1);
    assert_contains(top_errors(), "ReportUsers");
}

static void every_view_says_when_its_files_lag(void **state) {
    (void)state;
    int64_t end = fresh_end() - 12 * 3600L;
    tree_device("n1", "amd0", 0, end);
    make_account("n1/accel_user-alice", 400, end, 60);
    static const char *const views[] = {"chart", "usage", "fleet"};
    for (size_t i = 0; i < COUNT_OF(views); i++) {
        top(format("%s --since 1d", views[i]));
        assert_int_equal(run_status, 0);
        assert_contains(top_errors(), "is 12h old; if a write cache delays them, use --flush");
    }
}

static void make_job(const char *folder, const char *user, double wh, int64_t end, int count) {
    make_account(folder, 1, end, count);
    tree_series(format("%s/energy_wh-total", folder), (struct samples){.end = end, .value = wh});
    tree_series(format("%s/gauge-info-user-%s", folder, user),
                (struct samples){.end = end, .value = 1});
}

static double ended_early(int back) {
    return back < 60 ? 0 : 1000;
}

static void usage_gives_whole_jobs_that_ran_in_the_window(void **state) {
    (void)state;
    make_job("n1/accel_job-slurm_1", "alice", 1500, LONG_AGO - 1800, 720);
    make_job("n2/accel_job-slurm_1", "alice", 500, LONG_AGO - 1800, 720);
    make_job("n1/accel_job-slurm_2", "bob", 100, LONG_AGO, 180);
    make_job("n1/accel_job-slurm_before", "bob", 1, LONG_AGO - 4000, 60);
    make_job("n1/accel_job-slurm_after", "bob", 1, LONG_AGO + 4000, 60);
    tree_series("n1/accel_job-slurm_lingering/total_time_in_ms-held",
                (struct samples){.end = LONG_AGO - 3300, .count = 200, .at = ended_early});
    assert_string_equal(top_query("usage --by job " LAST_HOUR, AMOUNTS),
                        "[[\"slurm_1\",2,4,2],[\"slurm_2\",0.1,0.5,0.25]]");
    assert_string_equal(
        top_query("usage --by job --user bob " LAST_HOUR, "[.usage[] | .name, .user]"),
        "[\"slurm_2\",\"bob\"]");
}

static void fleet_puts_the_worst_first(void **state) {
    (void)state;
    tree_device("fine", "amd0", 0, fresh_end());
    tree_device("fine", "amd1", 0, fresh_end());
    tree_device("hurt", "amd0", 0, fresh_end());
    tree_series("hurt/accel-amd1/gauge-state", (struct samples){.end = fresh_end(), .value = 6});
    tree_device("silent", "amd0", 0, fresh_end() - 12 * 3600L);
    tree_device("warned", "amd0", 3, fresh_end());
    tree_series("nodriver/accel_backend-nvidia/gauge-state",
                (struct samples){.end = fresh_end(), .value = 4});
    tree_series("web/load/load", (struct samples){.end = fresh_end()});
    assert_string_equal(top_query("fleet", "[.hosts[].name]"),
                        "[\"hurt\",\"nodriver\",\"silent\",\"warned\",\"fine\"]");
    char *table = top("fleet");
    assert_contains(
        table,
        "hurt      ● lost        1/2     0     0   87%  20.0/80.0 GiB   412 W  56°C  amd1 lost");
    assert_contains(table,
                    "0/0     -     0     -              -       -     -  backend nvidia critical");
    assert_contains(table, "silent    ● ok 12h ago");
    assert_contains(top("fleet --csv --host 'f*'"),
                    "\nfine,ok,0,0,2,2,87,42949672960,171798691840,825,56,,0,0,0,\n");
}

int main(void) {
    const struct CMUnitTest tests[] = {TEST(chart_has_real_units_peaks_and_a_legend),
                                       TEST(chart_csv_has_a_row_per_step_and_empty_gaps),
                                       TEST(chart_of_nothing_says_what_there_is),
                                       TEST(usage_sums_users_over_the_window_and_the_hosts),
                                       TEST(usage_gives_whole_jobs_that_ran_in_the_window),
                                       TEST(fleet_puts_the_worst_first),
                                       TEST(every_view_says_when_its_files_lag)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
