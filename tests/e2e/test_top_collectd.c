/* accel-top on the files of a running collectd. */
#include "cli/model/snapshot/load.h"
#include "tests/support/daemon.h"
#include "tests/support/fake_proc.h"
#include "tests/support/stand_in.h"
#include "tests/support/top_tree.h"

#include <fcntl.h>
#include <signal.h>

#define UTILIZATION "accel-nvidia0/percent-utilization"
#define UTILIZATION_QUERY ".hosts[0].devices[0].values[\"percent-utilization\"]"

/* RRD files take at most one value a second. Without a journal, they alone answer. */
static struct daemon daemon_with(const char *writer, const char *options) {
    script("load=0.5");
    return (struct daemon){
        .interval_s = 1,
        .options = "JournalDir \"none\"",
        .extra = format("LoadPlugin %s\n<Plugin %s>\nDataDir \"%s\"\nRRATimespan 600\nRRARows 600\n"
                        "%s\n</Plugin>\nLoadPlugin unixsock\n<Plugin unixsock>\nSocketFile "
                        "\"%s\"\n</Plugin>\n",
                        writer, writer, scratch("rrd"), options, scratch("unixsock"))};
}

static void tight_reading_loop_costs_collectd_no_update(void **state) {
    (void)state;
    struct daemon daemon = daemon_with("rrdtool", "");
    daemon_start(&daemon);
    WAIT_UNTIL(strcmp(top_query("", UTILIZATION_QUERY), "50") == 0);
    struct tree tree;
    REQUIRE(tree_open(&tree, (struct tree_request){.dir = scratch("rrd")}));
    for (size_t until = count_of(UTILIZATION) + 5; count_of(UTILIZATION) < until;)
        for (int i = 0; i < 100; i++) {
            struct snapshot host;
            snapshot_load(&host, &tree, tree.hosts.items, (struct snapshot_scope){0});
            assert_near(host.devices[0].values[SERIES_UTILIZATION], 50, 0);
            snapshot_free(&host);
        }
    tree_close(&tree);
    assert_int_equal(stop(daemon.pid, SIGTERM), 0);
    assert_lacks(daemon_log(), "could not lock");
    struct points sent = points_of(UTILIZATION);
    char *last = run("rrdtool last %s", scratch("rrd/" TEST_HOST "/" UTILIZATION ".rrd"));
    assert_near(strtod(last, NULL), sent.times[sent.count - 1], 1);
}

/* The loop above would only sometimes collide with an update; this cannot miss a lock. */
static void files_are_read_while_a_writer_holds_their_lock(void **state) {
    (void)state;
    tree_device("n1", "nvidia0", 0, fresh_end());
    tree_write();
    int fd = open(scratch("rrd/n1/" UTILIZATION ".rrd"), O_RDWR | O_CLOEXEC);
    REQUIRE(fcntl(fd, F_OFD_SETLK, &(struct flock){.l_type = F_WRLCK}) == 0);
    assert_string_equal(top_query("", UTILIZATION_QUERY), "87");
    close(fd);
}

static void processes_users_and_jobs_come_through_from_the_plugin(void **state) {
    (void)state;
    struct daemon daemon = daemon_with("rrdtool", "");
    daemon.options = format("%s\nReportJobs true", daemon.options);
    fake_user(1001, "alice");
    fake_process(4242, 1001, "train.py", "/system.slice/slurmstepd.scope/job_7/step_0");
    script("nvidia=1 watts=360 0.compute=4242:1024:90");
    daemon_start(&daemon);
    wait_for_more("accel_job-slurm_7/energy_wh-total", 5);
    assert_int_equal(stop(daemon.pid, SIGTERM), 0);
    assert_string_equal(
        top_query(
            "", ".hosts[0].processes[] | [.device, .user, .command, .pid, .memory, .utilization]"),
        "[\"nvidia0\",\"alice\",\"train_py\",4242,1073741824,90]");
    char *watts = top_query("usage --user alice", ".usage[] | .kwh * 1000 / .held_hours");
    assert_near(strtod(watts, NULL), 360, 36);
    char *wh = top_query("usage --by job --user alice", ".usage[] | .kwh * 1000");
    assert_near(strtod(wh, NULL), last_of("accel_job-slurm_7/energy_wh-total"), 1e-5);
}

static double total_kwh(const char *options) {
    return strtod(top_query(format("usage %s", options), "[.usage[].kwh] | add"), NULL);
}

static void the_plugins_journal_and_rrd_files_give_one_bill(void **state) {
    (void)state;
    struct daemon daemon = daemon_with("rrdtool", "");
    daemon.options = "ReportJobs true";
    write_file(scratch("jobs/slurm_7"), "devices=nvidia:0\nuser=carol\naccount=bio\n");
    script("nvidia=1 watts=360");
    daemon_start(&daemon);
    wait_for_more("accel_job-slurm_7/energy_wh-total", 5);
    assert_int_equal(stop(daemon.pid, SIGTERM), 0);
    double kwh = strtod(run("sed -n 's/^kind=use.* energy_mj=//p' %s/2*.log | awk '{ sum += $1 } "
                            "END { print sum }'",
                            scratch("accel-journal/" TEST_HOST)),
                        NULL) /
                 3.6e9;
    assert_true(kwh > 0);
    static const char *const groupings[] = {"user", "job", "account", "host", "day"};
    for (size_t i = 0; i < COUNT_OF(groupings); i++)
        assert_near(total_kwh(format("--by %s", groupings[i])), kwh, 1e-9);
    /* collectd rounds a row's time to the nearest second, so the last may still lie ahead. */
    time_t second = time(NULL);
    WAIT_UNTIL(time(NULL) > second);
    assert_near(total_kwh("--journal none"), kwh, 2 * 360 / 3.6e6);
    assert_string_equal(
        top_query("job 7", ".jobs[] | [.user, .account, .efficiency, .devices[].device]"),
        "[\"carol\",\"bio\",0,\"nvidia0\"]");
    assert_string_equal(top_errors(), "");
}

static void check_flush(struct daemon *daemon, const char *socket) {
    script("frozen=1 sampled=380"); /* watts from a counter would vary with the machine's load */
    daemon_start(daemon);
    wait_for_more(UTILIZATION, 4);
    top("");
    assert_int_equal(run_status, 1);
    assert_contains(top_errors(), "use --flush");
    assert_contains(top(format("fleet --flush %s", socket)), "50%  58.6/160 GiB  760 W  55");
    assert_string_equal(top_query("", ".hosts[0].devices[0].values[\"power-limit\"]"), "null");
    assert_contains(top(format("usage --flush %s", socket)), "_idle");
    assert_string_equal(top_query(format("--flush %s", socket), UTILIZATION_QUERY), "50");
    assert_string_equal(top_errors(), "");
    assert_int_equal(stop(daemon->pid, SIGTERM), 0);
}

static void flush_empties_the_cache_of_the_rrdtool_plugin(void **state) {
    (void)state;
    struct daemon daemon = daemon_with("rrdtool", "CacheTimeout 3600\nCacheFlush 7200");
    check_flush(&daemon, scratch("unixsock"));
}

static void flush_empties_rrdcached(void **state) {
    (void)state;
    char *socket = scratch("rrdcached");
    start("exec rrdcached -g -w 3600 -f 7200 -l unix:%s -p %s -b %s", socket, scratch("pid"),
          absolute(scratch(".")));
    WAIT_UNTIL(access(socket, F_OK) == 0);
    struct daemon daemon = daemon_with("rrdcached", format("DaemonAddress \"unix:%s\"", socket));
    check_flush(&daemon, format("unix:%s", socket));
}

static void failed_flush_is_named_and_the_files_are_still_shown(void **state) {
    (void)state;
    tree_device("n1", "nvidia0", 0, fresh_end());
    assert_string_equal(top_query(format("--flush %s", scratch("none")), UTILIZATION_QUERY), "87");
    assert_contains(top_errors(), "none: No such file or directory");
}

int main(void) {
    const struct CMUnitTest tests[] = {TEST(tight_reading_loop_costs_collectd_no_update),
                                       TEST(files_are_read_while_a_writer_holds_their_lock),
                                       TEST(flush_empties_the_cache_of_the_rrdtool_plugin),
                                       TEST(flush_empties_rrdcached),
                                       TEST(processes_users_and_jobs_come_through_from_the_plugin),
                                       TEST(the_plugins_journal_and_rrd_files_give_one_bill),
                                       TEST(failed_flush_is_named_and_the_files_are_still_shown)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
