/* Letting the drivers go: sleep, pauses, shutdown, and probes that are not what they should be. */
#include "plugin/schema/record.h"
#include "tests/sim/amdgpu.h"
#include "tests/support/daemon.h"
#include "tests/support/stand_in.h"

#include <inttypes.h>
#include <signal.h>
#include <sys/stat.h>

static pid_t only_probe(const struct daemon *daemon) {
    WAIT_UNTIL(count_of("accel-nvidia0/gauge-state") >= 1);
    const char *pids = daemon_probes(daemon, "nvidia");
    assert_int_equal(occurrences(pids, "\n"), 1);
    return (pid_t)strtol(pids, NULL, 10);
}

/* An orphan may stay a zombie where nothing reaps. */
static bool has_ended(pid_t pid) {
    const char *stat = read_file(format("/proc/%d/stat", pid));
    return !*stat || strstr(stat, ") Z ");
}

static void a_suspended_device_is_left_asleep(void **state) {
    (void)state;
    struct daemon daemon = {.backends = "nvidia amd"};
    const char *nvidia = scratch("root/sys/bus/pci/devices/0000:3c:00.0/power/runtime_status");
    const char *amd = scratch("root/sys/class/drm/card1/device");
    assert_true(sim_card_write(scratch("root"), &(struct sim_card){.load = 0.5, .watts = 140}));
    daemon_start(&daemon);
    WAIT_UNTIL(count_of("accel-nvidia1/gauge-state") && count_of("accel-amd0/gauge-state"));
    write_file(nvidia, "suspended\n");
    write_file(format("%s/power/runtime_status", amd), "suspended\n");
    WAIT_UNTIL(last_of("accel-nvidia1/gauge-state") == 1 && last_of("accel-amd0/gauge-state") == 1);

    /* From here on, a read of either would hang. */
    script("1.*=hang");
    run("cd %s && for f in gpu_metrics gpu_busy_percent hwmon/*/* ras/*; do rm $f; mkfifo $f; done",
        amd);
    wait_for_more("accel-nvidia0/power-draw", 3);
    wait_for_more("accel-amd0/memory-used", 2);
    assert_near(last_of("accel-nvidia1/power-draw"), NAN, 0);
    assert_near(last_of("accel-amd0/power-draw"), NAN, 0);
    assert_near(last_of("accel_backend-nvidia/count-devices_missing"), 0, 0);

    script("nvidia=2");
    wait_for_more("accel-nvidia0/power-draw", 2);
    write_file(nvidia, "active\n");
    WAIT_UNTIL(last_of("accel-nvidia1/gauge-state") == 0);
    daemon_stop(&daemon);
    assert_near(last_of("accel_backend-amd/errors-restarts"), 0, 0);
    assert_near(last_of("accel_backend-nvidia/errors-restarts"), 0, 0);
}

static void the_pause_file_lets_every_driver_go(void **state) {
    (void)state;
    struct daemon daemon = {0};
    script("watts=300");
    daemon_start(&daemon);
    pid_t probe = only_probe(&daemon);
    write_file(scratch("pause"), "%s", "");
    WAIT_UNTIL(last_of("accel-nvidia1/gauge-state") == 2 && has_ended(probe));
    assert_contains(calls(), format("%d -1 Shutdown", probe));
    size_t calls_made = strlen(calls());
    daemon_wait_reads(3);
    assert_int_equal(strlen(calls()), calls_made);
    assert_near(last_of("accel_backend-nvidia/gauge-state"), 2, 0);
    assert_near(last_of("accel-nvidia0/power-draw"), NAN, 0);

    script("watts=300 nvidia=3");
    unlink(scratch("pause"));
    WAIT_UNTIL(count_of("accel-nvidia2/gauge-state") >= 2);
    daemon_stop(&daemon);
    assert_within("accel_backend-nvidia/errors-restarts", 0, 0);
    assert_never_falls("accel-nvidia0/derive-energy_mj");
    assert_within("accel-nvidia0/power-draw", 270, 330);
}

static void stopping_collectd_shuts_the_library_down(void **state) {
    (void)state;
    struct daemon daemon = {0};
    daemon_start(&daemon);
    pid_t probe = only_probe(&daemon);
    script("Shutdown=slow:500");
    daemon_stop(&daemon);
    assert_contains(calls(), format("%d -1 Shutdown", probe));
    assert_true(has_ended(probe));
}

static void a_hung_probe_does_not_hold_collectd_up(void **state) {
    (void)state;
    struct daemon daemon = {0};
    daemon_start(&daemon);
    pid_t probe = only_probe(&daemon);
    script("*=hang");
    daemon_wait_reads(2);
    kill(probe, SIGSTOP); /* so that it cannot even end itself */
    daemon_stop(&daemon);
    WAIT_UNTIL(has_ended(probe));
}

static void probes_end_with_a_killed_collectd(void **state) {
    (void)state;
    const char *scripts[] = {"nvidia=2", "*=hang"};
    for (size_t i = 0; i < COUNT_OF(scripts); i++) {
        struct daemon daemon = {0};
        run("rm -rf %s", scratch("csv"));
        daemon_start(&daemon);
        pid_t probe = only_probe(&daemon);
        script("%s", scripts[i]);
        daemon_wait_reads(3);
        assert_no_gap(&daemon, "load/load");
        stop(daemon.pid, SIGKILL);
        WAIT_UNTIL(has_ended(probe));
        assert_int_equal(occurrences(calls(), format("%d -1 Shutdown", probe)), i == 0);
    }
}

static void a_probe_that_systemd_stops_has_not_crashed(void **state) {
    (void)state;
    struct daemon daemon = {0};
    daemon_start(&daemon);
    pid_t probe = only_probe(&daemon);
    kill(probe, SIGTERM);
    WAIT_UNTIL(has_ended(probe));
    wait_for_more("accel-nvidia0/power-draw", 2);
    daemon_stop(&daemon);
    assert_contains(calls(), format("%d -1 Shutdown", probe));
    assert_within("accel_backend-nvidia/errors-restarts", 0, 0);
    assert_lacks(daemon_log(), "crashed");
}

static void a_probe_inherits_no_descriptor_and_no_ignored_signal(void **state) {
    (void)state;
    struct daemon daemon = {0};
    FILE *leaked = fopen(scratch("leaked"), "w");
    REQUIRE(leaked && dup2(fileno(leaked), 40) == 40);
    daemon_start(&daemon);
    fclose(leaked);
    close(40);
    pid_t probe = only_probe(&daemon);
    assert_contains(descriptors(daemon.pid), "leaked");
    const char *open = descriptors(probe);
    assert_lacks(open, "leaked");
    assert_int_equal(occurrences(open, "socket:"), 1);
    assert_contains(read_file(format("/proc/%d/status", probe)), "SigBlk:\t0000000000000000");
    assert_contains(run("grep SigIgn /proc/%d/status", probe), "0000000\n");
    daemon_stop(&daemon);
}

/* A copy of the plugin, with this shell script beside it for a probe. */
static const char *with_probe(const char *body) {
    write_file(scratch("lib/accel-probe"), "#!/bin/sh\n%s\n", body);
    run("chmod +x %s && cp build/accel.so %s", scratch("lib/accel-probe"), scratch("lib"));
    return scratch("lib");
}

static void a_damaged_record_costs_only_its_value(void **state) {
    (void)state;
    struct daemon daemon = {
        .plugin_folder = with_probe(
            format("while read -r line; do printf 'accel %u 1\\ndevice 0 0 %" PRIu64
                   " 0 0000:01:00.0\\nr 0 %d 3 12x\\n\\377\\000junk\\nr 0 %d 3 61000\\nend 0\\n'; "
                   "done <&3 >&3",
                   FINGERPRINT, now_ns(), SERIES_UTILIZATION, SERIES_TEMP_CORE))};
    daemon_start(&daemon);
    WAIT_UNTIL(last_of("accel_backend-nvidia/errors-rejected") >= 4);
    daemon_stop(&daemon);
    assert_within("accel-nvidia0/temperature-core", 61, 61);
    assert_int_equal(count_of("accel-nvidia0/percent-utilization"), 0);
}

static void a_wrong_probe_is_named_in_the_log(void **state) {
    (void)state;
    const char *const cases[][2] = {
        {"read -r line <&3; printf 'accel 1 0\\nend 0\\n' >&3; cat <&3", "of another version"},
        {"exit 2", "it ended at once"},
        {"read -r line <&3; exec yes >&3", "longer than 8 MiB"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct daemon daemon = {.plugin_folder = with_probe(cases[i][0])};
        unlink(scratch("log"));
        daemon_start(&daemon);
        WAIT_UNTIL(strstr(daemon_log(), cases[i][1]));
        daemon_stop(&daemon);
    }
    struct daemon daemon = {.plugin_folder = scratch("lib")};
    chmod(scratch("lib/accel-probe"), 0644);
    daemon_start(&daemon);
    WAIT_UNTIL(strstr(daemon_log(), "accel-probe: Permission denied. Its mode or SELinux"));
    daemon_stop(&daemon);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(a_suspended_device_is_left_asleep),
        TEST(the_pause_file_lets_every_driver_go),
        TEST(stopping_collectd_shuts_the_library_down),
        TEST(a_hung_probe_does_not_hold_collectd_up),
        TEST(probes_end_with_a_killed_collectd),
        TEST(a_probe_that_systemd_stops_has_not_crashed),
        TEST(a_probe_inherits_no_descriptor_and_no_ignored_signal),
        TEST(a_damaged_record_costs_only_its_value),
        TEST(a_wrong_probe_is_named_in_the_log),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
