/* The files in conf/ that carry the plugin's values to Graphite, InfluxDB and a central collectd.
 */
#include "tests/support/fake_proc.h"
#include "tests/support/receivers.h"
#include "tests/support/stand_in.h"

#include <signal.h>
#include <time.h>

#define DRAW "accel-nvidia0/power-draw"
#define WHISPER "whisper/collectd/" TEST_HOST
#define JOB "accel_job-slurm_7/"

/* One device at 300 W, with one process of one job. */
static void start_node(struct daemon *daemon, const char *sender) {
    *daemon = (struct daemon){.interval_s = 1, .options = "ReportJobs true", .extra = sender};
    fake_user(2001, "ann");
    fake_process(4242, 2001, "train", "/system.slice/slurmstepd.scope/job_7/step_0");
    script("nvidia=1 watts=300 sampled=300 compute=4242:1000:50");
    daemon_start(daemon);
    wait_for_more(JOB "energy_wh-total", 3);
}

static void stop_node(const struct daemon *daemon) {
    assert_int_equal(stop(daemon->pid, SIGTERM), 0);
    assert_lacks(daemon_log(), "[error]");
    /* collectd drops what is in its queue at that moment, and says so. */
    assert_lacks(run("grep -v 'left after shutting down' %s", scratch("log")), "[warning]");
}

/* The plugin's series under a folder, a line each. */
static char *series_in(const char *folder) {
    return run("cd %s 2>/dev/null && ls -d accel*/* | sed -E 's/(-....-..-..|\\.wsp|\\.rrd)$//' | "
               "sort -u",
               scratch("%s", folder));
}

static void wait_for_every_series_in(const char *folder) {
    const char *sent = series_in("csv/" TEST_HOST);
    assert_true(occurrences(sent, "\n") > 50);
    WAIT_UNTIL(strcmp(series_in(folder), sent) == 0);
}

static size_t numbers_sent(void) {
    return strtoul(try_run("cat %s | grep -c ',-\\?[0-9]'", scratch("csv/*/accel*/*")), NULL, 10);
}

/* From the archive of that step, at that time. */
static double stored_at(const char *series, long time_s, long step_s) {
    struct points points = points_parse(run(
        "whisper-fetch --from=%ld --until=%ld %s | sed -n '/None/d; s/\\t/,/p'",
        time_s - (step_s == 60 ? 86400 : 9 * 86400), time_s, scratch(WHISPER "/%s.wsp", series)));
    return points.count == 1 && points.times[0] == (double)time_s ? points.values[0] : (double)NAN;
}

static void carbon_gets_every_series_and_thins_each_by_its_own_rule(void **state) {
    (void)state;
    /* What is left of the values 0, 6, 2, in a minute that has room for six. */
    const struct {
        const char *series;
        double of_minute, of_hour;
    } rules[] = {
        {"accel-v3d0/count-links_down", 6, 6},
        {"accel-v3d0/gauge-pcie_generation", 6, 6},
        {"accel-v3d0/count-links_up", 0, 0},
        {"accel-v3d0/gauge-thermal_margin", 0, 0},
        {"accel-v3d0/gauge-pcie_width", 0, 0},
        {"accel-v3d0/gauge-pcie_width_max", 2, 2},
        {"accel-v3d0/gauge-pcie_generation_max", 2, 2},
        {"accel-v3d0/errors-resets", 8.0 / 6, 8.0 / 360},
        {"accel-v3d0/total_time_in_ms-throttle_hardware", 8.0 / 6, 8.0 / 360},
        {"accel-v3d0/power-module", 8.0 / 3, 8.0 / 3},
        {"accel-v3d0/count-allocations", 8.0 / 3, 8.0 / 3},
        {"accel_part-nvidia0_mig1/gauge-info-profile-1g_10gb", 8.0 / 3, 8.0 / 3},
        {"accel_account-bio/total_time_in_ms-allocated", 8.0 / 6, 8.0 / 360},
        {"accel_account-bio/memory-used", 8.0 / 3, 8.0 / 3},
        {"accel-nvidia0/gauge-state", 6, 6},
        {"accel_backend-nvidia/gauge-state", 6, 6},
        {"accel_backend-nvidia/count-devices_missing", 6, 6},
        {"accel-nvidia0/bool-throttle_thermal", 6, 6},
        {"accel-v3d0/bool-pcie_narrow", 6, 6},
        {"accel-v3d0/bool-straggler", 6, 6},
        {"accel-v3d0/bool-idle", 0, 0},
        {"accel_part-nvidia0_mig1/bool-idle", 0, 0},
        {"accel-nvidia0/count-ecc_uncorrected", 2, 2},
        {"accel_proc-nvidia0-ann/gauge-pid-train", 2, 2},
        {JOB "energy_wh-total", 2, 2},
        {JOB "total_time_in_ms-held", 8.0 / 6, 8.0 / 360},
        {"accel_user-ann/derive-energy_mj", 8.0 / 6, 8.0 / 360},
        {"accel_proc-nvidia0-ann/memory-train", 8.0 / 3, 8.0 / 3},
        {DRAW, 8.0 / 3, 8.0 / 3},
    };
    struct receiver carbon = receiver_graphite();
    struct daemon daemon;
    start_node(&daemon, carbon.sender);
    stop_node(&daemon);
    wait_for_every_series_in(WHISPER);

    long hour_s = (time(NULL) / 3600 - 2) * 3600;
    const char *lines = "";
    for (size_t i = 0; i < COUNT_OF(rules); i++) {
        const char *name = format("collectd." TEST_HOST ".%s", replaced(rules[i].series, "/", "."));
        lines = format("%s%s 0 %ld\n%s 6 %ld\n%s 2 %ld\n", lines, name, hour_s, name, hour_s + 10,
                       name, hour_s + 20);
    }
    write_file(scratch("lines"), "%s", lines);
    run("bash -c 'cat %s >/dev/tcp/127.0.0.1/%d'", scratch("lines"), carbon.port);
    for (size_t i = 0; i < COUNT_OF(rules); i++) {
        /* carbon makes a file at its full size, and only then writes to it. */
        WAIT_UNTIL(*try_run("find %s -size +60k 2>/dev/null",
                            scratch(WHISPER "/%s.wsp", rules[i].series)));
        WAIT_UNTIL(fabs(stored_at(rules[i].series, hour_s, 3600) - rules[i].of_hour) < 1e-5);
        assert_near(stored_at(rules[i].series, hour_s, 60), rules[i].of_minute, 1e-5);
    }
    /* The sizes that the manual gives. */
    assert_string_equal(run("stat -c %%s %s %s", scratch(WHISPER "/" DRAW ".wsp"),
                            scratch(WHISPER "/" JOB "memory-used.wsp")),
                        "279412\n70612\n");
}

static void influxdb_gets_every_value_that_is_a_number(void **state) {
    (void)state;
    struct daemon daemon;
    start_node(&daemon, receiver_influxdb().sender);
    stop_node(&daemon);
    assert_true(numbers_sent() > 150);
    WAIT_UNTIL(influx_count() == numbers_sent());
    struct points energy = influx_points("SELECT last(value) FROM accel_job_value WHERE instance = "
                                         "'slurm_7' AND type_instance = 'energy_mj'");
    assert_near(energy.values[0], last_of(JOB "derive-energy_mj"), 0);

    /* The manual's remedy for too many job names. */
    influx_query(run("grep -o 'ALTER RETENTION[^`]*' docs/graphs.md"));
    assert_contains(influx_query("SHOW RETENTION POLICIES"), "\"1440h0m0s\"");
}

static void a_central_collectd_without_the_plugin_writes_every_series(void **state) {
    (void)state;
    struct receiver central = receiver_central();
    struct daemon daemon;
    start_node(&daemon, central.sender);
    stop_node(&daemon);
    wait_for_every_series_in("rrd/" TEST_HOST);
    int socket = collectd_connect(scratch("central.sock"));
    collectd_command(socket, "FLUSH plugin=rrdtool");
    close(socket);
    WAIT_UNTIL(rrd_points(DRAW).count > 0);
    assert_near(rrd_points(DRAW).values[0], 300, 30);
    assert_int_equal(stop(central.pid, SIGTERM), 0);
    assert_string_equal(central_complaints(), "");
}

static void a_lone_value_leaves_at_once_through_all_three_senders(void **state) {
    (void)state;
    const char *graphite = receiver_graphite().sender, *influxdb = receiver_influxdb().sender;
    collectd_start(TEST_HOST,
                   format("%s%s%sLoadPlugin unixsock\n<Plugin unixsock>\nSocketFile \"%s\"\n"
                          "</Plugin>\n",
                          graphite, influxdb, receiver_central().sender, scratch("node.sock")));
    int socket = collectd_connect(scratch("node.sock"));
    collectd_command(socket, "PUTVAL " TEST_HOST "/" DRAW " N:300");
    close(socket);
    WAIT_UNTIL(influx_count() == 1);
    WAIT_UNTIL(strcmp(series_in(WHISPER), DRAW "\n") == 0);
    WAIT_UNTIL(strcmp(series_in("rrd/" TEST_HOST), DRAW "\n") == 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(carbon_gets_every_series_and_thins_each_by_its_own_rule),
        TEST(influxdb_gets_every_value_that_is_a_number),
        TEST(a_central_collectd_without_the_plugin_writes_every_series),
        TEST(a_lone_value_leaves_at_once_through_all_three_senders),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
