/* Users who go and come back, and what real stores make of that. */
#include "tests/support/fake_proc.h"
#include "tests/support/rig.h"
#include "tests/support/stand_in.h"
#include "tests/support/stores.h"
#include "tests/support/top_books.h"

#include <inttypes.h>
#include <signal.h>

#define ANN "accel_user-ann/derive-energy_mj"
#define ANNS_MEMORY "accel_user-ann/memory-used"
#define DEFAULT_ROWS                                                         \
    "RRA:AVERAGE:0.1:1:1200 RRA:AVERAGE:0.1:7:1235 RRA:AVERAGE:0.1:50:1210 " \
    "RRA:AVERAGE:0.1:223:1202 RRA:AVERAGE:0.1:2635:1201"
#define RECEIVERS_ROWS                                                      \
    "RRA:AVERAGE:0.1:1:960 RRA:AVERAGE:0.1:30:960 RRA:AVERAGE:0.1:360:960 " \
    "RRA:AVERAGE:0.1:4320:960"

static FILE *updates;

static void keep_for_rrdtool(const struct sent *series) {
    if (strcmp(series->name, ANN) == 0 || strcmp(series->name, ANNS_MEMORY) == 0)
        fprintf(updates, "update n1/%s.rrd %" PRIu64 ":%.0f\n", series->name,
                series->time_ns / SECOND_NS, series->last);
}

static void read_until(int64_t until_s, bool ann_works) {
    while (rig_unix_ms() < (uint64_t)until_s * 1000) {
        struct sample *sample = rig_device(VENDOR_nvidia, 0);
        rig_meter(sample, 1000);
        if (ann_works)
            rig_process(sample, 7, "ann", "a", 10, 50);
        rig_read();
    }
}

/* Nothing is sent of her in the time that is skipped. */
static void ann_works(int64_t from_s, int64_t minutes, bool after_reboot) {
    rig_wait((double)(from_s - 60) - (double)rig_unix_ms() / 1000);
    if (after_reboot) {
        rig_restart(true);
        rig_wait(8);
    }
    read_until(from_s, false);
    read_until(from_s + 60 * minutes, true);
    read_until(from_s + 60 * minutes + 2 * HOUR, false);
}

static double kwh_of(int64_t from, int64_t to) {
    return strtod(top_query(format("usage %s", books_window(from, to)), ".usage[0].kwh"), NULL);
}

static void rrd_files_bill_each_visit_exactly_in_its_month(void **state) {
    (void)state;
    int64_t december = NOVEMBER + 30 * DAY;
    run("mkdir -p %s", scratch("rrd/n1/accel_user-ann"));
    REQUIRE((updates = fopen(scratch("updates"), "we")));
    fake_output_tap = keep_for_rrdtool;
    rig.config.report_jobs = false;
    rig.config.processes = PROCESSES_OFF;
    rig.epoch_ns = (uint64_t)(NOVEMBER - 90 * DAY) * SECOND_NS;
    ann_works(NOVEMBER - 60 * DAY + 1234, 30, false);
    ann_works(NOVEMBER - 20 * DAY + 7, 60, false);
    ann_works(NOVEMBER + 2 * DAY + 3003, 6, false);
    ann_works(NOVEMBER + 9 * DAY + 567, 90, true);
    ann_works(NOVEMBER + 9 * DAY + 4 * HOUR + 7, 12, false);
    ann_works(december + 2345, 18, false);
    fake_output_tap = NULL;
    fclose(updates);
    static const char *const layouts[] = {DEFAULT_ROWS, RECEIVERS_ROWS};
    for (size_t i = 0; i < COUNT_OF(layouts); i++) {
        run("cd %s && rrdtool create n1/" ANN
            ".rrd -b 1000000000 -s 10 DS:value:DERIVE:20:0:U %s && "
            "rrdtool create n1/" ANNS_MEMORY ".rrd -b 1000000000 -s 10 DS:value:GAUGE:20:0:U %s && "
            "! rrdtool - <../updates | grep -v ^OK",
            scratch("rrd"), layouts[i], layouts[i]);
        assert_near(kwh_of(NOVEMBER, december), 1.8, 1e-6);
        assert_near(kwh_of(NOVEMBER + DAY, NOVEMBER + 5 * DAY), 0.1, 1e-6);
        assert_string_equal(top_errors(), "");
        assert_near(kwh_of(december, december + DAY), 0.3, 1e-6);
        /* The visits that only long rows could hold are there in sum. */
        assert_near(kwh_of(NOVEMBER - 500 * DAY, NOVEMBER), 1.5, 1e-3);
        assert_contains(top_errors(), "is in no RRD row");
    }
    books_total("n1/accel-nvidia0/gauge-state", NULL, NOVEMBER + 2 * DAY - HOUR, 0,
                (const struct books_stretch[]){{NOVEMBER + 3 * DAY + HOUR, 0, false}, {0}});
    assert_string_equal(
        top_query(format("usage %s", books_window(NOVEMBER + 2 * DAY, NOVEMBER + 3 * DAY)),
                  ".usage[0].coverage"),
        "1");
}

static double sum_of(struct points points) {
    double sum = 0;
    for (size_t i = 0; i < points.count; i++)
        sum += points.values[i];
    return sum;
}

/* While collectd is stopped: moves everyone's last use three hours back. */
static void let_hours_pass(void) {
    run("cd %s && awk '/^(user|process) [^_]/ { $4 -= 10800 } 1' accel.state >aged && "
        "mv aged accel.state",
        scratch("."));
}

static void a_user_who_has_gone_outlives_kills_and_returns_with_no_interval_lost(void **state) {
    (void)state;
    /* As conf/graphite has it. */
    struct daemon daemon = {.interval_s = 1, .extra = "WriteThreads 1"};
    fake_user(1001, "ann");
    fake_process(7, 1001, "train", NULL);
    script("nvidia=1 watts=400 compute=7:100:90");
    daemon_start(&daemon);
    WAIT_UNTIL(last_of(ANN) > 0);
    script("nvidia=1 watts=400");
    WAIT_UNTIL(times_at(ANN, last_of(ANN)) >= 2);
    daemon_stop(&daemon);
    double before_mj = last_of(ANN);
    let_hours_pass();
    run("rm -r %s", scratch("csv"));

    daemon_start(&daemon);
    WAIT_UNTIL(strstr(read_file(scratch("accel.state.recent")), "\nrows partial=1\n"));
    stop(daemon.pid, SIGKILL);
    assert_lacks(read_file(scratch("accel.state.recent")), "user ann");
    daemon.extra = format("%s\n%s", daemon.extra, stores_start());
    daemon_start(&daemon);
    wait_for_more("accel_user-_idle/derive-energy_mj", 3);
    assert_int_equal(count_of(ANN) + count_of(ANNS_MEMORY), 0);

    script("nvidia=1 watts=400 compute=7:100:90");
    WAIT_UNTIL(last_of(ANN) > before_mj);
    script("nvidia=1 watts=400");
    WAIT_UNTIL(times_at(ANN, last_of(ANN)) >= 4);
    daemon_stop(&daemon);
    double gain_mj = last_of(ANN) - before_mj;
    assert_near(points_of(ANN).values[0], before_mj, 0);
    assert_true(times_at(ANN, before_mj) > 2);
    assert_lacks(daemon_log(), "illegal attempt");
    assert_near(sum_of(rrd_points(ANN)), gain_mj, 1);
    /* Graphite has rates, which it takes to have lasted just one second each. */
    WAIT_UNTIL(fabs(sum_of(whisper_points(ANN)) - gain_mj) < 400e3 / 10);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        RIG_TEST(rrd_files_bill_each_visit_exactly_in_its_month),
        TEST(a_user_who_has_gone_outlives_kills_and_returns_with_no_interval_lost),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
