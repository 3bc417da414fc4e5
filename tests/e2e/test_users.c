/* Users and jobs, from a stand-in's processes to real stores. */
#include "tests/support/fake_proc.h"
#include "tests/support/stand_in.h"
#include "tests/support/stores.h"

#include <signal.h>

#define WATTS 400

static void start_job(uint32_t pid, uint32_t uid, const char *command) {
    fake_process(pid, uid, command, format("/system.slice/slurmstepd.scope/job_%u/step_0", pid));
}

/* What the manual's query gives, once the store has all that was sent. */
static double stored_joules(const char *kind, const char *name) {
    const char *from = format(
        "FROM accel_%s_value WHERE instance = '%s' AND type_instance = 'energy_mj'", kind, name);
    double sent_mj = last_of(format("accel_%s-%s/derive-energy_mj", kind, name));
    struct points points;
    WAIT_UNTIL((points = influx_points("SELECT last(value) %s", from)).count &&
               points.values[0] >= sent_mj);
    points = influx_points(
        "SELECT sum(d) / 1000 FROM (SELECT non_negative_difference(value) AS d %s)", from);
    REQUIRE(points.count == 1);
    return points.values[0];
}

/* Job 1 lasts 25 s. Job 2 is there from start to end, through a restart. Two users share nvidia2.
 */
static void jobs_and_users_get_their_true_energy(void **state) {
    (void)state;
    struct daemon daemon = {.interval_s = 2, .extra = stores_start(), .options = "ReportJobs true"};
    const char *shared = "nvidia=3 watts=400 2.compute=3:100:60,4:900:20";
    fake_user(1001, "ann");
    fake_user(1002, "bob");
    for (uint32_t pid = 1; pid <= 4; pid++)
        start_job(pid, pid < 3 ? 2000 : 998 + pid, "train");
    script("%s", shared);
    daemon_start(&daemon);
    wait_for_more("accel-nvidia0/power-draw", 2);

    uint64_t began_ns = now_ns();
    script("%s 0.compute=1:100:90 1.compute=2:100:90", shared);
    WAIT_UNTIL(now_ns() - began_ns >= 25 * SECOND_NS);
    script("%s 1.compute=2:100:90", shared);
    double short_s = to_seconds(now_ns() - began_ns);
    wait_for_more("accel-nvidia0/power-draw", 1);
    stop(daemon.pid, SIGTERM);
    daemon_start(&daemon);
    wait_for_more("accel-nvidia1/power-draw", 2);
    script("nvidia=3 watts=400");
    double long_s = to_seconds(now_ns() - began_ns);
    wait_for_more("accel_job-slurm_2/derive-energy_mj", 2);

    assert_near(stored_joules("job", "slurm_1"), WATTS * short_s, WATTS * daemon.interval_s);
    assert_near(stored_joules("job", "slurm_2"), WATTS * long_s, WATTS * daemon.interval_s);
    assert_near(last_of("accel_job-slurm_1/energy_wh-total") * 3600,
                stored_joules("job", "slurm_1"), 0.01);
    assert_near(last_of("accel_user-uid2000/total_time_in_ms-held") / 1000, short_s + long_s,
                2 * daemon.interval_s);
    double ann = stored_joules("user", "ann"), bob = stored_joules("user", "bob");
    assert_near(ann / (ann + bob), 0.75, 1e-4);
    daemon_stop(&daemon);
}

static void hostile_names_cost_no_store_a_value(void **state) {
    (void)state;
    const char *const names[] = {"a\nb 1 1\n",   "x;tag=1",  "\x1b]0;owned\a", "back\\",
                                 "half\xe2\x82", "../../up", ") R 1 (",        "a,b=c d",
                                 "'\"`$(id)",    "",         "*?[{",           "%s%n"};
    struct daemon daemon = {.interval_s = 1, .extra = stores_start(), .options = "ReportJobs true"};
    char *list = format("%s", "");
    fake_user(1000, "ev\x1bil;\\ .\xff");
    for (uint32_t i = 0; i < COUNT_OF(names); i++) {
        start_job(100 + i, 1000, names[i]);
        list = format("%s%u:10:1,", list, 100 + i);
    }
    script("nvidia=1 compute=%s", list);
    daemon_start(&daemon);
    wait_for_more("accel_user-ev_il______1000/derive-energy_mj", 5);
    daemon_stop(&daemon);

    const char *series = run("cd %s && ls -d accel*/* | sed 's/-....-..-..$//' | sort -u",
                             scratch("csv/" TEST_HOST));
    assert_int_equal(occurrences(series, "_1000/count-"), COUNT_OF(names));
    assert_int_equal(
        series[strspn(series,
                      "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_-/\n")],
        0);
    assert_string_equal(
        run("cd %s && ls accel*/* | sed 's/.rrd$//' | sort", scratch("rrd/" TEST_HOST)), series);
    WAIT_UNTIL(strcmp(try_run("cd %s && ls accel*/* | sed 's/.wsp$//' | sort",
                              scratch("whisper/" TEST_HOST)),
                      series) == 0);
    WAIT_UNTIL(occurrences(influx_query("SHOW SERIES"), "\"accel") == occurrences(series, "\n"));
    const char *query =
        "SELECT value FROM accel_value WHERE type = 'temperature' AND type_instance = 'core'";
    WAIT_UNTIL(influx_points("%s", query).count >= count_of("accel-nvidia0/temperature-core") - 1);
    assert_true(whisper_points("accel-nvidia0/temperature-core").count >= 3);
    assert_lacks(read_file(scratch("carbon.log")), "invalid line");
    assert_lacks(daemon_log(), "\x1b");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(jobs_and_users_get_their_true_energy),
        TEST(hostile_names_cost_no_store_a_value),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
