/* MIG, Xids, GPM and the cost of a read, through a real collectd. */
#include "tests/support/daemon.h"
#include "tests/support/nvidia.h"

#define GPU "accel-nvidia0/"
#define MIG(id) "accel_part-nvidia0_mig" #id "/"
#define ANSWERS "accel_backend-nvidia/response_time-read"

static void parts_follow_a_change_of_layout_without_a_restart(void **state) {
    (void)state;
    struct daemon daemon = {0};
    script("nvidia=1 mig=1:3,2:4 compute=11:100:-:2");
    daemon_start(&daemon);
    WAIT_UNTIL(last_of(MIG(2) "count-processes") == 1);
    WAIT_UNTIL(last_of(MIG(1) "bytes-memory_total") == 30000 * MIB);
    WAIT_UNTIL(last_of(MIG(1) "gauge-info-profile-3g_30gb") == 1);

    script("nvidia=1 mig=1:2,9:1");
    WAIT_UNTIL(last_of(MIG(9) "memory-used") == 5000 * MIB);
    WAIT_UNTIL(last_of(MIG(1) "bytes-memory_total") == 20000 * MIB);
    size_t sent = times_at(MIG(2) "bytes-memory_total", 40000 * MIB);
    wait_for_more(MIG(9) "memory-used", 2);
    assert_int_equal(times_at(MIG(2) "bytes-memory_total", 40000 * MIB), sent);
    assert_int_equal(count_of(GPU "percent-utilization"), 0);

    script("nvidia=1");
    WAIT_UNTIL(last_of(GPU "percent-utilization") == 50);
    daemon_stop(&daemon);
    assert_near(last_of(MIG(9) "memory-used"), NAN, 0);
    assert_int_equal(count_of(MIG(1) "power-draw"), 0);
    assert_no_gap(&daemon, GPU "power-draw");
    assert_int_equal(occurrences(calls(), "Init_v2"), 1);
}

static void each_xid_is_counted_shown_and_announced_once(void **state) {
    (void)state;
    struct daemon daemon = {0};
    daemon_start(&daemon);
    WAIT_UNTIL(count_of(GPU "errors-xid") >= 1);
    script("0.xids=31 channels=24");
    WAIT_UNTIL(last_of(GPU "errors-xid") == 1);
    WAIT_UNTIL(last_of(GPU "gauge-xid_last") == 31);

    /* The total goes on under another probe. */
    write_file(scratch("pause"), "%s", "");
    WAIT_UNTIL(last_of(GPU "gauge-state") == 2);
    unlink(scratch("pause"));
    WAIT_UNTIL(last_of(GPU "gauge-state") == 0);
    script("0.xids=31,79 channels=24 0.*=15");
    WAIT_UNTIL(last_of(GPU "gauge-state") == 6);
    daemon_wait_reads(2);
    daemon_stop(&daemon);

    assert_near(last_of(GPU "errors-xid"), 2, 0);
    assert_never_falls(GPU "errors-xid");
    assert_int_not_equal(times_at(GPU "gauge-xid_last", 79), 0);
    assert_within("accel-nvidia1/errors-xid", 0, 0);
    assert_int_equal(occurrences(daemon_log(), "message = nvidia0 had Xid 31"), 1);
    assert_int_equal(occurrences(daemon_log(), "message = nvidia0 had Xid 79"), 1);
    assert_contains(daemon_log(), "nvidia0 is lost: after Xid 79");
}

static void an_xid_in_the_kernel_log_arrives_while_the_library_hangs(void **state) {
    (void)state;
    struct daemon daemon = {0};
    const char *kmsg = scratch("root/dev/kmsg");
    write_file(kmsg, "6,0,1,-;Linux version 6.12\n");
    daemon_start(&daemon);
    WAIT_UNTIL(count_of(GPU "errors-xid") >= 2);
    script("*=hang");
    daemon_wait_reads(2);
    run("printf '%%s\\n' '12,1,9,-;NVRM: Xid (PCI:0000:3b:00): 79, from user space' "
        "'4,2,9,-;NVRM: Xid (PCI:0000:3b:00): 119, Timeout waiting for RPC' >>%s",
        kmsg);
    WAIT_UNTIL(times_at(GPU "gauge-state", 4) && last_of(GPU "errors-xid") >= 1);
    daemon_stop(&daemon);
    assert_near(last_of(GPU "errors-xid"), 1, 0);
    assert_contains(daemon_log(), "[error] accel plugin: nvidia0 had Xid 119 (GSP timeout; ");
    assert_contains(daemon_log(), "type = xid, type_instance = 119, message = nvidia0 had Xid 119");
    assert_contains(run("cat %s/2*.log", scratch("accel-journal/" TEST_HOST)),
                    " device=nvidia0 uuid=GPU-0000003b-1111-2222-3333-444444444444 type=xid "
                    "code=119 severity=failure ");
}

static void profile_gives_gpm_figures_for_gpus_and_instances(void **state) {
    (void)state;
    struct daemon daemon = {.options = "Collect \"profile\""};
    script("0.mig=1:3");
    daemon_start(&daemon);
    WAIT_UNTIL(count_of("accel-nvidia1/total_bytes-pcie_rx") >= 4);
    daemon_stop(&daemon);
    assert_near(last_of("accel-nvidia1/percent-sm_active"), 48, 0);
    assert_near(last_of("accel-nvidia1/percent-tensor"), 45, 0);
    assert_near(last_of(MIG(1) "percent-sm_active"), 45, 0);
    assert_near(last_of(MIG(1) "percent-utilization"), 46, 0);
    struct points received = points_of("accel-nvidia1/total_bytes-pcie_rx");
    size_t last = received.count - 1;
    assert_near((received.values[last] - received.values[0]) /
                    (received.times[last] - received.times[0]),
                300 * MIB, 15 * MIB);
}

static void eight_busy_gpus_take_at_most_0_45_calls_a_value(void **state) {
    (void)state;
    struct daemon daemon = {0};
    script("nvidia=8 compute=11:100:50");
    daemon_start(&daemon);
    WAIT_UNTIL(count_of(ANSWERS) >= 4);
    daemon_stop(&daemon);
    /* The calls of one steady read, and the series of devices and processes. */
    double made =
        strtod(run("awk '/GetCount/ { reads++ } reads == 3' %s | wc -l", scratch("calls")), NULL);
    double values = strtod(run("cd %s && ls accel-*/* accel_proc-*/* | sed 's/-[0-9-]\\{10\\}$//' "
                               "| sort -u | wc -l",
                               scratch("csv/" TEST_HOST)),
                           NULL);
    print_message("%g calls for %g values\n", made, values);
    assert_true(made > 8 && made / values <= 0.45);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(an_xid_in_the_kernel_log_arrives_while_the_library_hangs),
        TEST(parts_follow_a_change_of_layout_without_a_restart),
        TEST(each_xid_is_counted_shown_and_announced_once),
        TEST(profile_gives_gpm_figures_for_gpus_and_instances),
        TEST(eight_busy_gpus_take_at_most_0_45_calls_a_value),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
