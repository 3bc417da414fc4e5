/* What accel-top check says of sick and healthy nodes, under a real collectd. */
#include "plugin/schema/series.h"
#include "tests/support/amd_tree.h"
#include "tests/support/books.h"
#include "tests/support/daemon.h"
#include "tests/support/stand_in.h"
#include "tests/support/top_tree.h"

#include <signal.h>

#define WAIT_FOR_CHECK(start) WAIT_UNTIL(text_starts(daemon_check(""), start))
#define BACKEND_STATE "accel_backend-nvidia/gauge-state"

static void a_hosts_only_card_that_fails_to_start_later_is_critical(void **state) {
    (void)state;
    struct daemon daemon = {.backends = "amd"};
    daemon_kernel_says("Linux version 6.12");
    daemon_start(&daemon);
    daemon_wait_reads(3);
    daemon_kernel_says("amdgpu 0000:83:00.0: probe with driver amdgpu failed with error -12");
    WAIT_FOR_CHECK("2 ACCEL CRITICAL: " TEST_HOST " backend amd critical (0000:83:00.0: it would");
    WAIT_UNTIL(last_of("accel_backend-amd/gauge-state") == STATE_CRITICAL);
    daemon_stop(&daemon);
    assert_lacks(run("grep -v '\\[info]' %s", scratch("log")), "modprobe");
}

static void a_driver_that_lists_no_gpu_is_critical_where_some_are_expected(void **state) {
    (void)state;
    struct daemon daemon = {0};
    script("nvidia=0");
    daemon_start(&daemon);
    WAIT_UNTIL(text_starts(daemon_check("--expect 8"), "2 ACCEL CRITICAL: " TEST_HOST " has 0 of"));
    wait_for_more(BACKEND_STATE, 4); /* also while no probe is tried */
    daemon_stop(&daemon);
    assert_no_gap(&daemon, BACKEND_STATE);
}

static void so_is_any_other_driver_that_is_loaded_and_has_no_card(void **state) {
    (void)state;
    static const char *const backends[] = {"amd", "intel", "gaudi", "tenstorrent", "neuron"};
    struct daemon daemon = {.backends = "amd intel gaudi tenstorrent neuron"};
    run("mkdir -p %s && cd %s && mkdir -p module/habanalabs class/tenstorrent class/neuron_device "
        "&& "
        "for driver in amdgpu xe habanalabs tenstorrent; do mkdir -p bus/pci/drivers/$driver; done",
        scratch("root/sys"), scratch("root/sys"));
    daemon_start(&daemon);
    for (size_t i = 0; i < COUNT_OF(backends); i++)
        WAIT_UNTIL(last_of(format("accel_backend-%s/gauge-state", backends[i])) == STATE_OK);
    WAIT_UNTIL(text_starts(daemon_check("--expect 8"), "2 ACCEL CRITICAL: " TEST_HOST " has 0 of"));
    daemon_stop(&daemon);
}

static void sensors_that_answer_with_errors_are_critical_while_they_do(void **state) {
    (void)state;
    struct daemon daemon = {0};
    script("1.err=1");
    daemon_start(&daemon);
    WAIT_FOR_CHECK("2 ACCEL CRITICAL: " TEST_HOST " nvidia1 critical (");
    script("nvidia=2");
    WAIT_FOR_CHECK("0 ACCEL OK");
    daemon_stop(&daemon);
}

/* The stand-in's GPU at this place, as sysfs has it under that driver. */
static void bind_gpu(int index, const char *driver) {
    const char *address = format("0000:%02x:00.0", 0x3b + index);
    write_file(scratch("root/sys/bus/pci/devices/%s/uevent", address),
               "DRIVER=%s\nPCI_CLASS=30200\nPCI_ID=10DE:2330\n", driver);
    run("cd %s && mkdir -p drivers/%s && ln -s ../../devices/%s drivers/%s/new && "
        "ln -sfn ../../drivers/%s devices/%s/driver && rm -f drivers/*/%s && mv -T drivers/%s/new "
        "drivers/%s/%s",
        scratch("root/sys/bus/pci"), driver, address, driver, driver, address, address, driver,
        driver, address);
}

static void gpus_that_are_given_to_vfio_are_no_fault_even_if_none_is_left(void **state) {
    (void)state;
    struct daemon daemon = {0};
    bind_gpu(0, "nvidia");
    bind_gpu(1, "nvidia");
    daemon_start(&daemon);
    WAIT_FOR_CHECK("0 ACCEL OK: 2 devices");
    for (int index = 0; index < 2; index++) {
        bind_gpu(index, "vfio-pci");
        script("0.unbound=1 %d.unbound=1", index);
        WAIT_UNTIL(
            strstr(daemon_check(""), format("nvidia%d paused (it is given to a virtual", index)));
    }
    WAIT_UNTIL(last_of(BACKEND_STATE) == STATE_PAUSED);
    assert_contains(daemon_check("--expect 2"), "0 ACCEL OK: 2 devices");
    daemon_stop(&daemon);
    assert_within(BACKEND_STATE, STATE_OK, STATE_PAUSED);
    assert_lacks(run("cat %s/*", scratch("accel-journal/" TEST_HOST)), "kind=event");
}

static void in_a_hive_only_the_card_whose_errors_rose_has_a_failure(void **state) {
    (void)state;
    static const unsigned nodes[] = {1, 9};
    struct daemon daemon = {.backends = "amd"};
    for (unsigned i = 0; i < COUNT_OF(nodes); i++) {
        amd_sim_card(i);
        write_file(amd_file(nodes[i], "xgmi_hive_info/xgmi_hive_id"), "77\n");
    }
    daemon_kernel_says("Linux version 6.12");
    daemon_start(&daemon);
    WAIT_FOR_CHECK("0 ACCEL OK: 2 devices");
    daemon_kernel_says("amdgpu 0000:80:00.0: amdgpu: uncorrectable hardware "
                       "error(ERREVENT_ATHUB_INTERRUPT) detected!");
    write_file(amd_file(9, "ras/umc_err_count"), "Query currently inaccessible\n");
    for (unsigned i = 0; i < COUNT_OF(nodes); i++)
        amd_ras_events(nodes[i], 1, 0);
    wait_for_more("accel-amd1/gauge-state", 3);
    write_file(amd_file(9, "ras/umc_err_count"), "ue: 1\nce: 4\nde: 0\n");
    WAIT_UNTIL(strstr(daemon_log(), "amd1 had error 1 (uncorrectable hardware error)"));
    daemon_stop(&daemon);
    assert_string_equal(top_query(format("events --journal %s --until %lld",
                                         scratch("accel-journal"), (long long)time(NULL) + 60),
                                  "[.events[].device] | unique"),
                        "[\"amd1\"]");
}

static void one_crash_is_a_warning_and_a_stall_is_critical_until_each_is_over(void **state) {
    (void)state;
    struct daemon daemon = {.interval_s = 1, .options = "Timeout 1.5"};
    daemon_start(&daemon);
    WAIT_FOR_CHECK("0 ACCEL OK");
    kill((pid_t)strtol(daemon_probes(&daemon, "nvidia"), NULL, 10), SIGSEGV);
    WAIT_UNTIL(times_at(BACKEND_STATE, STATE_WARNING) && last_of(BACKEND_STATE) == STATE_OK);
    WAIT_FOR_CHECK("0 ACCEL OK");
    assert_within(BACKEND_STATE, STATE_OK, STATE_WARNING);
    assert_within("accel-nvidia0/gauge-state", STATE_OK, STATE_OK);

    script("1.*=hang");
    WAIT_FOR_CHECK("2 ACCEL CRITICAL: " TEST_HOST " nvidia1 unresponsive (the driver hangs on it");
    script("nvidia=2");
    WAIT_FOR_CHECK("0 ACCEL OK");
    daemon_stop(&daemon);
    assert_contains(daemon_log(), "severity = WARNING, host = " TEST_HOST
                                  ", plugin = accel_backend, plugin_instance = nvidia, type = "
                                  "state, type_instance = 3, message = nvidia is in state warning: "
                                  "the probe crashed");
}

/* RRD stores nothing where values are more than two intervals apart. */
static void a_gpu_that_is_slow_from_the_first_read_delays_only_itself(void **state) {
    (void)state;
    struct daemon daemon = {.interval_s = 1};
    script("nvidia=4 0.DeviceGetUtilizationRates=slow:2500");
    daemon_start(&daemon);
    wait_for_more("accel-nvidia3/temperature-core", 12);
    daemon_stop(&daemon);
    struct points points = points_of("accel-nvidia3/temperature-core");
    assert_near(points.times[points.count - 1] - points.times[points.count - 6], 5, 1.5);
    assert_true(count_of("accel-nvidia0/temperature-core") >= 3);
    assert_within("accel-nvidia0/gauge-state", STATE_OK, STATE_OK);
}

static void a_cloned_disk_brings_neither_lost_gpus_nor_totals_nor_records(void **state) {
    (void)state;
    struct daemon daemon = {0};
    script("nvidia=4 watts=500");
    daemon_start(&daemon);
    wait_for_more("accel-nvidia0/derive-energy_mj", 3);
    stop(daemon.pid, SIGKILL); /* as in a snapshot, its open records are in the state file */
    run("cd %s && rm -r csv accel-journal && grep -q '^journal ' accel.state* && "
        "sed -i 's/^host name=[0-9]*/host name=1/; s/host=" TEST_HOST "/host=image/' accel.state "
        "accel.state.recent",
        scratch("."));

    const char *writer =
        run("sed -n 's/^writer name=//p' %s | tr -d '\\n'", scratch("accel.state"));

    script("nvidia=2 0.uuid=7 1.uuid=8 Init_v2=slow:700");
    daemon_start(&daemon);
    wait_for_more("accel-nvidia0/derive-energy_mj", 2);
    WAIT_FOR_CHECK("0 ACCEL OK: 2 devices");
    daemon_stop(&daemon);
    assert_near(points_of("accel-nvidia0/derive-energy_mj").values[0], 0, 0);
    assert_near(points_of("accel_user-_idle/derive-energy_mj").values[0], 0, 600e3);
    assert_int_equal(count_of("accel-nvidia3/gauge-state"), 0);
    const char *journal = run("cd %s && ls && cat *", scratch("accel-journal/" TEST_HOST));
    assert_lacks(journal, "host=image");
    assert_lacks(journal, writer);
    assert_near(
        books_sum(journal, "kind=use *", "energy_mj"),
        last_of("accel-nvidia0/derive-energy_mj") + last_of("accel-nvidia1/derive-energy_mj"), 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(a_hosts_only_card_that_fails_to_start_later_is_critical),
        TEST(a_driver_that_lists_no_gpu_is_critical_where_some_are_expected),
        TEST(so_is_any_other_driver_that_is_loaded_and_has_no_card),
        TEST(sensors_that_answer_with_errors_are_critical_while_they_do),
        TEST(gpus_that_are_given_to_vfio_are_no_fault_even_if_none_is_left),
        TEST(in_a_hive_only_the_card_whose_errors_rose_has_a_failure),
        TEST(one_crash_is_a_warning_and_a_stall_is_critical_until_each_is_over),
        TEST(a_gpu_that_is_slow_from_the_first_read_delays_only_itself),
        TEST(a_cloned_disk_brings_neither_lost_gpus_nor_totals_nor_records),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
