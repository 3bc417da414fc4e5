/* One bad night under a real collectd: every view says the same, whichever files a site keeps. */
#include "tests/support/fake_proc.h"
#include "tests/support/stand_in.h"
#include "tests/support/stores.h"
#include "tests/support/top_tree.h"

#define GPUS                                                                               \
    "nvidia=8 utilization=90 clock=1935 encoder=0 decoder=0 jpeg=0 ofa=0 3.utilization=0 " \
    "4.utilization=0 4.encoder=60 4.compute=7:100:0:-:60 2.compute=8:100:90"

static void assert_from_each_source(const char *view, const char *filter, const char *expected) {
    const char *sources[] = {
        format("--dir %s --journal %s", scratch("none"), scratch("accel-journal")),
        "--journal none", ""};
    for (size_t i = 0; i < COUNT_OF(sources); i++) {
        const char *arguments = format("%s %s", view, sources[i]);
        assert_contains(filter ? top_query(arguments, filter) : top(arguments), expected);
    }
}

/* The state file says for how long each condition has lasted, which saves waiting five minutes. */
static void let_time_pass(struct daemon *daemon) {
    WAIT_UNTIL(strstr(read_file(scratch("accel.state.recent")), "name=straggler") &&
               strstr(read_file(scratch("accel.state.recent")), "name=pcie_narrow"));
    daemon_stop(daemon);
    run("sed -i '/^condition/s/lasted=[0-9]*/lasted=300000000000/' %s", scratch("accel.state"));
    daemon_start(daemon);
}

static void the_journal_and_the_rrd_files_tell_the_same_night(void **state) {
    (void)state;
    struct daemon daemon = {.interval_s = 1, .options = "ReportJobs true", .extra = stores_start()};
    fake_user(1001, "ann");
    fake_process(7, 1001, "ffmpeg", NULL);
    fake_process(8, 1001, "train", "/system.slice/slurmstepd.scope/job_812/step_0");
    write_file(scratch("jobs/slurm_9"), "devices=nvidia:3\nuser=bob\n");
    write_file(scratch("root/dev/kmsg"), "%s", "");
    run("mkdir %s", scratch("none"));
    script(GPUS);
    daemon_start(&daemon);
    wait_for_more("accel-nvidia1/gauge-pcie_width", 2);
    daemon_stop(&daemon);
    script(GPUS " 0.reasons=128 1.width=4 2.clock=1200");
    daemon_start(&daemon);
    let_time_pass(&daemon);
    wait_for_more("accel-nvidia5/errors-xid", 3);
    run("echo '4,1,9,-;NVRM: Xid (PCI:0000:40:00): 48, a double bit error' >>%s",
        scratch("root/dev/kmsg"));
    WAIT_UNTIL(times_at("accel-nvidia5/gauge-state", 4) >= 4 &&
               last_of("accel-nvidia1/bool-pcie_narrow") == 1);

    assert_from_each_source("events",
                            "[.events[] | \"\\(.device) \\(.type) \\(.severity)\"] | unique",
                            "[\"nvidia0 throttle warning\",\"nvidia1 pcie_width "
                            "warning\",\"nvidia2 straggler warning\","
                            "\"nvidia5 state failure\",\"nvidia5 xid failure\"]");
    assert_from_each_source("idle", "[.idle[] | .device, .job, .user, .how]",
                            "[\"nvidia3\",\"slurm_9\",\"bob\",\"allocated\"]");
    assert_from_each_source(
        "fleet", "[.hosts[].devices[] | .flags + [select(.idle) | \"idle\"]]",
        "[[\"braked\"],[\"PCIe x4\"],[\"straggler\"],[\"idle\"],[],[\"Xid 48\"],[],[]]");
    assert_from_each_source("fleet --csv", NULL, ",0,8,7,67.5,");
    assert_from_each_source("fleet --csv", NULL, ",nvidia5 critical,0,1,4,nvidia5 Xid 48\n");
    assert_from_each_source("check", NULL, "ACCEL CRITICAL: testhost nvidia5 critical (Xid 48");
    assert_string_equal(top_query("events --job 812", "[.events[].text] | unique"),
                        "[\"1200 MHz, its siblings 1935\"]");

    static const char *const raised[] = {"0/bool-throttle_hardware", "1/bool-pcie_narrow",
                                         "2/bool-straggler", "3/bool-idle"};
    for (size_t i = 0; i < COUNT_OF(raised); i++) {
        struct points points;
        WAIT_UNTIL((points = whisper_points(format("accel-nvidia%s", raised[i]))).count &&
                   points.values[points.count - 1] == 1);
    }
    daemon_stop(&daemon);
    assert_contains(daemon_log(), "type = straggler, type_instance = 0, message = nvidia2 is a "
                                  "straggler: 1200 MHz, its siblings 1935");
}

static void a_library_that_will_not_start_is_critical_beside_another_vendors_card(void **state) {
    (void)state;
    struct daemon daemon = {.interval_s = 1,
                            .backends = "\"nvidia\" \"ascend\"",
                            .extra = format("LoadPlugin rrdtool\n<Plugin rrdtool>\nDataDir \"%s\"\n"
                                            "RRATimespan 600\nRRARows 600\n</Plugin>",
                                            scratch("rrd"))};
    run("mkdir %s", scratch("none"));
    script("Init_v2=18 ascend=1");
    daemon_start(&daemon);
    wait_for_more("accel_backend-ascend/gauge-state", 4);
    assert_from_each_source("check", NULL, "ACCEL CRITICAL: testhost backend nvidia critical");
    assert_contains(top("check"), "(NVML code 18)");
    assert_from_each_source("fleet --csv", NULL, ",backend nvidia critical,");
    assert_from_each_source("events", "[.events[] | .device, .code]", "[\"backend nvidia\",4]");
    daemon_stop(&daemon);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(the_journal_and_the_rrd_files_tell_the_same_night),
        TEST(a_library_that_will_not_start_is_critical_beside_another_vendors_card)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
