/* conf/accel-systemd.conf and conf/accel-tmpfiles.conf in systemd's own tools, and collectd under
 * the capabilities that the first gives it. */
#include "tests/sim/amdgpu.h"
#include "tests/support/daemon.h"

#define DROP_IN "conf/accel-systemd.conf"
#define DENIAL "amd: permission denied for count-processes. This needs root, with CAP_SYS_PTRACE"

/* Debian's unit, with `extra` after it, and our drop-in after `edit`. */
static char *unit_with_drop_in(const char *extra, const char *edit) {
    write_file(scratch("collectd.service"), "%s\n[Service]\n%s\n",
               read_file("/lib/systemd/system/collectd.service"), extra);
    write_file(scratch("collectd.service.d/accel.conf"), "%s", run("sed '%s' " DROP_IN, edit));
    return scratch("collectd.service");
}

/* systemd names the capabilities, or their families, that the unit still has. */
static char *capabilities_of(const char *unit) {
    return run("systemd-analyze security --offline=true --json=short %s | jq -r '.[] | "
               "select(.set == false) | .name' | sed -n 's/^CapabilityBoundingSet=~//p' | "
               "LC_ALL=C sort | tr '\\n' ' '",
               unit);
}

static void systemd_accepts_every_line_of_the_drop_in(void **state) {
    (void)state;
    const char *unit = unit_with_drop_in("", "s/^#\\([A-Z]\\)/\\1/");
    assert_string_equal(run("systemd-analyze verify --man=no %s 2>&1 | sed -n /collectd/p", unit),
                        "");
    unit = unit_with_drop_in("", "s/^Capability/Misspelt/");
    assert_contains(run("systemd-analyze verify --man=no %s 2>&1", unit), "MisspeltBoundingSet");
}

static void the_drop_in_narrows_debians_unit_and_widens_collectds_own(void **state) {
    (void)state;
    const char *expected = "CAP_(DAC_*|FOWNER|IPC_OWNER) CAP_MKNOD CAP_SYSLOG CAP_SYS_PTRACE ";
    assert_string_equal(capabilities_of(unit_with_drop_in("", "")), expected);
    assert_string_equal(capabilities_of(unit_with_drop_in("CapabilityBoundingSet=", "")), expected);
}

/* A stand-in card, on which a real process of another user computes. */
static void start_job(void) {
    try_run("setpriv --bounding-set=-all --reuid=nobody --regid=nogroup --clear-groups true 2>&1");
    if (run_status) {
        print_message(
            "Skipped: it takes root's capabilities to give some up, and to change users.\n");
        skip();
    }
    pid_t job = start("exec setpriv --reuid=nobody --regid=nogroup --clear-groups "
                      "--pdeathsig=KILL sleep 600");
    WAIT_UNTIL(strcmp(read_file(format("/proc/%d/comm", job)), "sleep\n") == 0);
    assert_true(sim_card_write(
        scratch("host"), &(struct sim_card){.load = 0.5, .watts = 400, .kfd = format("%d", job)}));
    REQUIRE(symlink("/proc", scratch("host/proc")) == 0);
    if (strstr(run("build/accel-probe --sysroot %s amd", scratch("host")), "denied")) {
        print_message(
            "Skipped: this is a container, where no capability shows the host's /proc.\n");
        skip();
    }
}

/* `capabilities` is as for setpriv: ",+sys_ptrace". */
static void run_collectd_with(const char *capabilities) {
    struct daemon daemon = {.backends = "amd",
                            .options = format("SysRoot \"%s\"", scratch("host"))};
    run("rm -rf %s %s %s", scratch("csv"), scratch("log"), scratch("accel.state"));
    daemon_configure(&daemon);
    daemon.pid = start("exec setpriv --inh-caps=-all --bounding-set=-all%s /usr/sbin/collectd -f "
                       "-C %s >%s 2>&1",
                       capabilities, scratch("collectd.conf"), scratch("stderr"));
    WAIT_UNTIL(count_of("accel-amd0/power-draw") >= 5);
    daemon_stop(&daemon);
    assert_within("accel-amd0/gauge-state", 0, 0);
    assert_near(last_of("accel-amd0/percent-utilization"), 50, 0);
    assert_near(last_of("accel-amd0/power-draw"), 400, 0);
    assert_contains(read_file(scratch("accel.state")), "\nend\n");
}

static char *drop_in_capabilities(void) {
    return run("sed -n 's/^CapabilityBoundingSet=//p' " DROP_IN
               " | sed 's/ *CAP_/,+/g' | tr -d '\\n' | tr A-Z a-z");
}

static void with_the_drop_in_another_users_process_is_seen(void **state) {
    (void)state;
    start_job();
    run_collectd_with(drop_in_capabilities());
    assert_lacks(daemon_log(), "denied");
    assert_near(last_of("accel-amd0/count-processes"), 1, 0);
    assert_near(last_of("accel_proc-amd0-nobody/memory-sleep"), 80 * 0x1p30, 0);
    assert_true(last_of("accel_user-nobody/derive-energy_mj") > 0);
}

static void with_no_capability_devices_are_read_and_the_loss_is_logged_once(void **state) {
    (void)state;
    start_job();
    run_collectd_with("");
    assert_int_equal(occurrences(daemon_log(), DENIAL), 1);
    assert_int_equal(count_of("accel-amd0/count-processes"), 0);
    assert_true(last_of("accel_user-_unknown/derive-energy_mj") > 0);
}

static void neither_capability_is_enough_alone(void **state) {
    (void)state;
    start_job();
    char *rest = format("+sys_ptrace,+dac_read_search");
    assert_contains(drop_in_capabilities(), rest);
    while (*rest) {
        run_collectd_with(format(",%s", text_cut(&rest, ',')));
        assert_contains(daemon_log(), DENIAL);
    }
}

static void pruning_takes_old_process_and_job_files_and_nothing_else(void **state) {
    (void)state;
    const struct {
        const char *path;
        unsigned days_old;
        bool stays;
    } files[] = {
        {"rrd/n1/accel_proc-nvidia0-alice/memory-python3.rrd", 31, false},
        {"rrd/n1/accel_proc-nvidia0-alice/memory-vllm.rrd", 29, true},
        {"rrd/n1/accel_job-slurm_7/energy_wh-total.rrd", 31, false},
        {"rrd/n2.example.org/accel_job-slurm_7/memory-used.rrd", 400, false},
        {"rrd/n1/accel_job-slurm_8/energy_wh-total.rrd", 29, true},
        {"rrd/n1/accel-nvidia0/power-draw.rrd", 400, true},
        {"rrd/n1/accel_part-nvidia0_mig3/memory-used.rrd", 400, true},
        {"rrd/n1/accel_user-alice/derive-energy_mj.rrd", 400, true},
        {"rrd/n1/accel_backend-nvidia/gauge-state.rrd", 400, true},
        {"rrd/n1/processes-accel_job-x/ps_rss.rrd", 400, true},
        {"rrd/accel_job-host/load/load.rrd", 400, true},
        {"accel.state", 400, true},
    };
    char *base = scratch("root/var/lib/collectd");
    for (size_t i = 0; i < COUNT_OF(files); i++) {
        write_file(format("%s/%s", base, files[i].path), "data");
        run("touch -m -d '%u days ago' %s/%s", files[i].days_old, base, files[i].path);
    }
    assert_string_equal(run("systemd-tmpfiles --root=%s --create --remove --clean %s 2>&1",
                            scratch("root"), absolute("conf/accel-tmpfiles.conf")),
                        "");
    for (size_t i = 0; i < COUNT_OF(files); i++)
        if ((access(format("%s/%s", base, files[i].path), F_OK) == 0) != files[i].stays)
            fail_msg("%s was %s", files[i].path, files[i].stays ? "deleted" : "kept");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(systemd_accepts_every_line_of_the_drop_in),
        TEST(the_drop_in_narrows_debians_unit_and_widens_collectds_own),
        TEST(with_the_drop_in_another_users_process_is_seen),
        TEST(with_no_capability_devices_are_read_and_the_loss_is_logged_once),
        TEST(neither_capability_is_enough_alone),
        TEST(pruning_takes_old_process_and_job_files_and_nothing_else),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
