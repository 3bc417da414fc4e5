/* accel-probe doctor on Slurm and SELinux, which are stand-ins here. Their lines are as Slurm 22.05
 * and Linux 6.1 print them; make test-guest has the real ones. */
#include "tests/support/doctor.h"

#define HOOK absolute("conf/slurm-hook")
#define HEALTH absolute("conf/health/slurm-health-check")

static void write_script(const char *path, const char *lines) {
    write_file(path, "#!/bin/sh\n%s\n", lines);
    run("chmod +x %s", path);
}

static void start_slurmd(unsigned uid) {
    doctor_configure_top("");
    write_file(scratch("root/proc/77/stat"),
               "77 (slurmd) S 1 77 77 0 -1 4194560 0 0 0 0 0 0 0 0 20 0 1 0 500 0 0\n");
    write_file(scratch("root/proc/77/status"), "Name:\tslurmd\nUid:\t%u\t%u\t%u\t%u\n", uid, uid,
               uid, uid);
    run("ln -sf %s %s", scratch("slurm/sbin/slurmd"), scratch("root/proc/77/exe"));
    write_script(scratch("slurm/bin/scontrol"),
                 format("[ \"$*\" = 'show config' ] && cat %s", scratch("shown")));
}

static void show_config(const char *prologue, const char *flags, const char *health, int interval) {
    write_file(scratch("shown"),
               "Configuration data as of 2027-01-02T08:00:00\n"
               "Epilog                  = %s\nEpilogMsgTime           = 2000 usec\n"
               "HealthCheckInterval     = %d sec\nHealthCheckProgram      = %s\n"
               "%s\nPrologEpilogTimeout     = 65534\nPrologSlurmctld         = %s\n"
               "PrologFlags             = %s\nTaskProlog              = %s\n",
               HOOK, interval, health, prologue, HOOK, flags, HOOK);
}

static char *with_prologue(const char *path) {
    show_config(format("Prolog                  = %s", path), "Alloc,Contain", HEALTH, 60);
    return doctor_says("prologue");
}

static void the_manuals_block_is_ok_and_each_missing_line_is_named(void **state) {
    (void)state;
    start_slurmd(geteuid());
    assert_string_equal(with_prologue(HOOK), format("ok Prolog is %s", HOOK));
    assert_string_equal(doctor_says("epilogue"), format("ok Epilog is %s", HOOK));
    assert_string_equal(doctor_says("health"), format("ok HealthCheckProgram is %s", HEALTH));

    assert_string_equal(with_prologue("(null)"),
                        format("WRONG Prolog is not set, so jobs are not billed for all their "
                               "allocated time. Put Prolog=%s/slurm-hook in slurm.conf, and "
                               "restart slurmctld and slurmd",
                               absolute("build")));
    assert_contains(with_prologue("/nowhere/slurm-hook"), "which is no program on this node");
    assert_contains(with_prologue(HEALTH), "which does not call slurm-hook");
    show_config(format("Prolog = %s", HOOK), "(null)", HEALTH, 0);
    assert_contains(doctor_says("prologue"), "WRONG PrologFlags lacks Contain");
    assert_contains(doctor_says("health"), "WRONG HealthCheckInterval is 0");
    show_config("", "(null)", "(null)", 0);
    assert_contains(doctor_says("prologue"), "WRONG Prolog is not set");
    assert_contains(doctor_says("health"), "WRONG HealthCheckProgram is not set, so a sick node");
}

static void a_sites_own_prologue_may_call_ours(void **state) {
    (void)state;
    const char *own = scratch("prolog"), *folder = scratch("prolog.d");
    start_slurmd(geteuid());
    write_script(own, format("  # %s", HOOK));
    assert_contains(with_prologue(own), "which does not call slurm-hook, so jobs are not billed");
    write_script(own, format("%s", HOOK));
    assert_contains(with_prologue(own), "ok ");

    write_script(own, format("/bin/run-parts \"%s\"", folder));
    write_script(format("%s/10-other", folder), "true");
    assert_contains(with_prologue(own), "WRONG ");
    run("ln -s %s %s/50-accel", HOOK, folder);
    assert_contains(with_prologue(own), "ok ");
    assert_contains(with_prologue(format("%s/*", folder)), "ok ");
    show_config(format("Prolog[0] = /bin/true\nProlog[1] = %s", HOOK), "Contain", HEALTH, 60);
    assert_contains(doctor_says("prologue"), "ok ");
}

static void a_controller_that_does_not_answer_is_one_wrong_line(void **state) {
    (void)state;
    start_slurmd(geteuid());
    write_script(scratch("slurm/bin/scontrol"),
                 "echo Unable to contact slurm controller >&2; exit 1");
    assert_contains(doctor_says("Slurm"), "WRONG cannot ask for its settings: Unable to contact");
    assert_string_equal(doctor_says("prologue"), "no line");
}

static void another_users_slurmd_is_not_the_nodes(void **state) {
    (void)state;
    start_slurmd(geteuid() + 1);
    assert_string_equal(doctor_says("Slurm"), "ok no slurmd runs here");
}

static char *denial(long age_s, const char *domain, int permissive) {
    return format("audit(%ld.500:7): avc:  denied  { setpgid } for  pid=9 comm=\"collectd\" "
                  "scontext=system_u:system_r:%s:s0 tcontext=system_u:system_r:collectd_t:s0 "
                  "tclass=process permissive=%d",
                  time(NULL) - age_s, domain, permissive);
}

static void only_a_denial_to_this_collectd_is_wrong(void **state) {
    (void)state;
    struct daemon daemon = {0};
    const char *log = scratch("root/var/log/audit/audit.log");
    doctor_start_node(&daemon);
    write_file(scratch("root/sys/fs/selinux/enforce"), "1");
    write_file(log, "type=AVC msg=%s\ntype=AVC msg=%s\ntype=AVC msg=%s\n",
               denial(120, "collectd_t", 0), denial(0, "init_t", 0), denial(0, "collectd_t", 1));
    assert_string_equal(doctor_says("SELinux"), "ok it has logged no denial to this collectd");

    write_file(log, "type=AVC msg=%s\n", denial(-1, "collectd_t", 0));
    assert_contains(doctor_says("SELinux"), "WRONG our module is not loaded. Run semodule -X 200");
    unlink(log);
    daemon_kernel_says(format("audit: type=1400 %s", denial(-1, "collectd_t", 0)));
    write_file(scratch("root/sys/fs/selinux/booleans/collectd_accel_privileged"), "0 0");
    assert_contains(doctor_says("SELinux"), "WRONG collectd was denied  { setpgid } for  pid=9");
    assert_contains(doctor_says("SELinux"),
                    "tclass=process. If it should be allowed, run ausearch");
    write_file(scratch("root/sys/fs/selinux/enforce"), "0");
    assert_string_equal(doctor_says("SELinux"), "ok it is not enforced");
    daemon_stop(&daemon);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(the_manuals_block_is_ok_and_each_missing_line_is_named),
        TEST(a_sites_own_prologue_may_call_ours),
        TEST(a_controller_that_does_not_answer_is_one_wrong_line),
        TEST(another_users_slurmd_is_not_the_nodes),
        TEST(only_a_denial_to_this_collectd_is_wrong),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
