/* jetson, drm, tenstorrent, neuron and gaudi under a real collectd. */
#include "tests/support/daemon.h"
#include "tests/support/fake_proc.h"
#include "tests/support/sysfs_trees.h"

#define ALL_FIVE "jetson drm tenstorrent neuron gaudi"

/* Process N is job N of user uN, and has the Nth of these. */
static const char *const devices[] = {"jetson0", "v3d0", "tenstorrent0", "neuron0", "gaudi0"};

static void add_devices_with_jobs(void) {
    for (uint32_t pid = 1; pid <= COUNT_OF(devices); pid++) {
        fake_user(1000 + pid, format("u%u", pid));
        fake_process(pid, 1000 + pid, "work",
                     format("/system.slice/slurmstepd.scope/job_%u/step_0", pid));
    }
    tree_jetson();
    tree_nvmap(nvmap_client("work", 1, 100));
    tree_node(tree_bound_device("platform", "v3d", "1002000000.v3d"), "drm", "renderD128");
    tree_open_node(2, 3, "/dev/dri/renderD128", "drm-client-id:\t1\ndrm-total-memory:\t8 KiB\n");
    tree_tenstorrent(0, "0000:41:00.0");
    write_file(scratch("root/proc/driver/tenstorrent/0/pids"), "3\n");
    tree_neuron(0, 31);
    tree_open_node(4, 3, "/dev/neuron0", "");
    tree_gaudi(0, 0);
    tree_open_node(5, 3, "/dev/accel/accel0", "");
    script("gaudi=1");
}

static char *view(void) {
    return try_run("build/accel-top --dir %s --host " TEST_HOST " --once --width 120 --height 60",
                   scratch("rrd"));
}

static bool shows_no_blank(const char *frame) {
    static const char *const blanks[] = {"nan", "- MHz", "-°C", "- W", "mem -"};
    for (size_t i = 0; i < COUNT_OF(blanks); i++)
        if (strstr(frame, blanks[i]))
            return false;
    return true;
}

static void users_jobs_events_and_the_viewer_work_for_all(void **state) {
    (void)state;
    struct daemon daemon = {
        .interval_s = 1,
        .backends = ALL_FIVE,
        .options = "ReportJobs true",
        .extra = format("LoadPlugin rrdtool\n<Plugin rrdtool>\nDataDir \"%s\"\n</Plugin>",
                        scratch("rrd"))};
    add_devices_with_jobs();
    write_file(scratch("jobs/pbs_9"), "user=u9\ndevices=jetson:0,drm:v3d-0,/dev/tenstorrent/0,"
                                      "/dev/neuron0,/dev/accel/accel0\n");
    daemon_start(&daemon);
    for (size_t n = 1; n <= COUNT_OF(devices); n++) {
        WAIT_UNTIL(last_of(format("accel_user-u%zu/total_time_in_ms-held", n)) > 2000);
        WAIT_UNTIL(last_of(format("accel_job-slurm_%zu/total_time_in_ms-held", n)) > 2000);
        assert_within(format("accel-%s/gauge-state", devices[n - 1]), 0, 0);
        assert_near(last_of(format("accel-%s/count-allocations", devices[n - 1])), 1, 0);
    }
    assert_near(last_of("accel_user-u1/memory-used"), 102400, 0);
    assert_near(last_of("accel_user-u2/memory-used"), 8192, 0);
    static const double watts[] = {4, 0, 80, 0, 300};
    for (size_t n = 1; n <= COUNT_OF(devices); n += 2)
        assert_true(last_of(format("accel_job-slurm_%zu/derive-energy_mj", n)) >
                    2000 * watts[n - 1]);
    assert_true(last_of("accel_user-u5/total_time_in_ms-busy") > 1000);
    WAIT_UNTIL(last_of("accel-gaudi0/bool-energy_estimated") == 0);
    assert_within("accel-gaudi0/power-draw", 200, 400);

    for (size_t i = 0; i < COUNT_OF(devices); i++)
        WAIT_UNTIL(strstr(view(), devices[i]));
    WAIT_UNTIL(shows_no_blank(view()));
    assert_contains(view(), " power ");
    assert_int_equal(occurrences(view(), "no series"), 1); /* this v3d has no gpu_stats */

    script("gaudi=1 ecc=2");
    WAIT_UNTIL(strstr(daemon_log(), "2 new uncorrected ECC errors"));
    daemon_stop(&daemon);
    for (char *names = format(ALL_FIVE); *names;)
        assert_within(format("accel_backend-%s/errors-rejected", text_cut(&names, ' ')), 0, 0);
}

/* The plugin's folder has a probe that only notes its starts. */
static void a_host_without_them_notices_nothing_until_a_driver_comes(void **state) {
    (void)state;
    struct daemon daemon = {.backends = ALL_FIVE, .plugin_folder = scratch("plugin")};
    write_file(scratch("plugin/accel-probe"), "#!/bin/sh\necho \"$*\" >>%s\nexec %s \"$@\"\n",
               scratch("starts"), absolute("build/accel-probe"));
    run("cp build/accel.so %s && chmod +x %s", scratch("plugin"), scratch("plugin/accel-probe"));
    write_file(scratch("pause"), "%s", "");
    daemon_start(&daemon);
    daemon_wait_reads(2);
    REQUIRE(unlink(scratch("pause")) == 0);
    daemon_wait_reads(3);
    assert_string_equal(read_file(scratch("starts")), "");
    assert_lacks(run("ls %s", scratch("csv/" TEST_HOST)), "accel");
    assert_string_equal(try_run("grep accel %s | grep -v '\\[info\\]'", scratch("log")), "");

    tree_neuron(0, 31);
    wait_for_more("accel-neuron0/memory-used", 3);
    assert_lacks(read_file(scratch("starts")), "gaudi");
    daemon_stop(&daemon);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(users_jobs_events_and_the_viewer_work_for_all),
        TEST(a_host_without_them_notices_nothing_until_a_driver_comes),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
