/* Kills, bad disks and a second collectd: nothing is billed twice, and no read is held up. */
#include "tests/support/books.h"
#include "tests/support/daemon.h"
#include "tests/support/fake_proc.h"
#include "tests/support/stand_in.h"

#include <signal.h>

#define WATTS 400
#define DEVICE "accel-nvidia0/derive-energy_mj"
#define ANN "accel_user-ann/derive-energy_mj"
#define JOB "accel_job-slurm_7/derive-energy_mj"

static char *journal(void) {
    return try_run("exec 2>/dev/null; cd %s && cat now.log 2*.open 2*.log",
                   scratch("accel-journal/" TEST_HOST));
}

static struct daemon with_a_job(const char *options) {
    fake_user(1001, "ann");
    fake_process(7, 1001, "train", "/system.slice/slurmstepd.scope/job_7/step_0");
    script("nvidia=1 watts=%d compute=7:100:90", WATTS);
    return (struct daemon){.options = format("ReportJobs true\n%s", options)};
}

/* What a store of rates makes of a total: a fall adds nothing. */
static double billed_mj(const char *series) {
    struct points points = points_of(series);
    double sum = 0;
    for (size_t i = 1; i < points.count; i++)
        sum += fmax(0, points.values[i] - points.values[i - 1]);
    return sum;
}

static void after_kills_no_total_falls_and_the_journal_has_the_devices_energy(void **state) {
    (void)state;
    struct daemon daemon = with_a_job("");
    uint64_t seed = 1;
    for (int kills = 0; kills < 6; kills++) {
        daemon_start(&daemon);
        wait_for_more(DEVICE, 2);
        if (kills == 3)
            script("nvidia=1 watts=%d", WATTS);
        uint64_t kill_ns = now_ns() + random_below(&seed, 500 * MILLISECOND_NS);
        WAIT_UNTIL(now_ns() >= kill_ns);
        stop(daemon.pid, SIGKILL);
    }
    daemon_start(&daemon);
    wait_for_more(JOB, 3);
    stop(daemon.pid, SIGTERM);
    assert_never_falls(DEVICE);
    assert_never_falls(ANN);
    assert_never_falls(JOB);
    assert_true(last_of(JOB) > WATTS * 1000);
    assert_near(books_sum(journal(), "kind=use * job=slurm_7 *", "energy_mj"), last_of(JOB), 0);
    assert_near(books_sum(journal(), "kind=use *", "energy_mj"),
                floor(strtod(run("awk '$1 == \"total\" && /energy/ { print $5 }' %s",
                                 scratch("accel.state")),
                             NULL) /
                      1000),
                0);
    assert_string_equal(run("cd %s && echo accel.state*", scratch(".")),
                        "accel.state accel.state.lock\n");
}

static void what_was_sent_while_the_state_was_unwritable_is_not_billed_again(void **state) {
    (void)state;
    struct daemon daemon = with_a_job("");
    uint64_t began_ns = now_ns();
    daemon_start(&daemon);
    wait_for_more(ANN, 3);
    run("cd %s && until mkdir accel.state.recent.new; do :; done && mkdir accel.state.new",
        scratch("."));
    wait_for_more(ANN, 10);
    stop(daemon.pid, SIGTERM);
    assert_int_equal(occurrences(daemon_log(), "StateFile: cannot write"), 1);

    run("rmdir %s/*.new", scratch("."));
    daemon_start(&daemon);
    wait_for_more(ANN, 4);
    stop(daemon.pid, SIGTERM);
    assert_never_falls(ANN);
    double most_mj = WATTS * 1000 * to_seconds(now_ns() - began_ns);
    assert_in_range(billed_mj(ANN), most_mj / 2, most_mj);
    assert_in_range(books_sum(journal(), "kind=use *", "energy_mj"), most_mj / 2, most_mj);
}

static void records_wait_for_a_journal_that_cannot_be_written_even_across_a_stop(void **state) {
    (void)state;
    struct daemon daemon = with_a_job("");
    write_file(scratch("accel-journal"), "in the way");
    daemon_start(&daemon);
    wait_for_more(JOB, 4);
    script("nvidia=1 watts=%d", WATTS);
    wait_for_more(JOB, 4);
    daemon_stop(&daemon);
    assert_int_equal(occurrences(daemon_log(), "JournalDir: cannot write accel-journal/"), 1);
    daemon_start(&daemon);
    unlink(scratch("accel-journal"));
    WAIT_UNTIL(books_sum(journal(), "kind=use * user=ann *", "energy_mj") == last_of(JOB));
    daemon_stop(&daemon);
}

static void a_disk_that_hangs_delays_neither_a_read_nor_the_exit(void **state) {
    (void)state;
    struct daemon daemon = with_a_job("");
    setenv("LD_PRELOAD", absolute("build/sim/libhung_disk.so"), 1);
    daemon_start(&daemon);
    unsetenv("LD_PRELOAD");
    WAIT_UNTIL(strstr(daemon_log(), "StateFile: cannot write accel.state: the disk is slow"));
    daemon_stop(&daemon);
    assert_no_gap(&daemon, DEVICE);
    daemon_run_briefly(daemon);
    assert_true(points_of(ANN).values[0] > 4 * WATTS * 1000);
}

static void a_second_collectd_sends_no_totals_until_the_first_has_gone(void **state) {
    (void)state;
    struct daemon first = with_a_job("");
    daemon_start(&first);
    wait_for_more(ANN, 3);
    run("cd %s && sed 's,/csv\",/csv2\",' collectd.conf >second.conf", scratch("."));
    run("/usr/sbin/collectd -T -C %s 2>&1", scratch("second.conf"));
    assert_contains(daemon_log(), "another collectd is using StateFile accel.state");
    pid_t second = start("exec /usr/sbin/collectd -f -C %s 2>/dev/null", scratch("second.conf"));
    WAIT_UNTIL(occurrences(try_run("cat %s/csv2/*/accel-*/power-draw* 2>&1", scratch(".")), "\n") >
               4);
    assert_string_equal(run("find %s -name 'derive*' -o -name 'e[rn]*'", scratch("csv2")), "");

    stop(first.pid, SIGTERM);
    double sent_mj = last_of(ANN);
    run("cd %s && rm -r csv && ln -s csv2 csv", scratch("."));
    WAIT_UNTIL(count_of(ANN) >= 2);
    stop(second, SIGTERM);
    assert_true(points_of(ANN).values[0] >= sent_mj);
}

static void a_test_of_the_configuration_waits_for_a_slow_driver(void **state) {
    (void)state;
    script("nvidia=1 Init_v2=slow:2000");
    daemon_configure(&(struct daemon){.options = "JournalDir \"none\""});
    run("/usr/sbin/collectd -T -C %s 2>&1", scratch("collectd.conf"));
    assert_contains(read_file(scratch("accel.state")), "\ndevice nvidia ");
    assert_string_equal(run("find %s -name '*.log'", scratch(".")), "");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(after_kills_no_total_falls_and_the_journal_has_the_devices_energy),
        TEST(what_was_sent_while_the_state_was_unwritable_is_not_billed_again),
        TEST(records_wait_for_a_journal_that_cannot_be_written_even_across_a_stop),
        TEST(a_disk_that_hangs_delays_neither_a_read_nor_the_exit),
        TEST(a_second_collectd_sends_no_totals_until_the_first_has_gone),
        TEST(a_test_of_the_configuration_waits_for_a_slow_driver),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
