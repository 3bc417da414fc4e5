/* conf/health/slurm-health-check as it is installed, with nothing but what slurmd passes to it. The
 * stand-ins for sinfo and scontrol print the states that those of Slurm 22.05 do. */
#include "tests/support/top_tree.h"

#define LOST "ACCEL CRITICAL: n1 amd0 lost"
#define OURS LOST " [auto-resume]"

static void write_command(const char *name, const char *script) {
    write_file(scratch("prefix/bin/%s", name), "#!/bin/sh\n%s\n", script);
    run("chmod +x %s", scratch("prefix/bin/%s", name));
}

static void set_node(const char *state_and_reason) {
    write_file(scratch("node"), "%s", state_and_reason);
}

static void set_device(int state, int64_t age_s) {
    tree_series("n1/accel-amd0/gauge-state",
                (struct samples){.end = fresh_end() - age_s, .value = state});
}

static void configure(const char *lines) {
    write_file(scratch("accel-top.conf"), "--dir %s\n%s\n", scratch("rrd"), lines);
}

static void install(void) {
    run("install -D conf/health/slurm-health-check %s",
        scratch("prefix/libexec/collectd-accel/slurm-health-check"));
    write_command("accel-top",
                  format("cd %s; ACCEL_TOP_CONFIG=%s FROZEN_CLOCK=%s exec " TOP " \"$@\"",
                         absolute("."), scratch("accel-top.conf"), scratch("clock")));
    write_command("logger", format("shift 3; echo \"$*\" >>%s", scratch("syslog")));
    /* The node is in two partitions. */
    write_command("sinfo", format("for _ in 1 2; do echo \"=$(cat %s)\"; done", scratch("node")));
    write_command("scontrol", format("[ \"$1 $2\" = 'update NodeName=node1' ] && case $3 in\n"
                                     "State=DRAIN) printf %%s \"drained ${4#Reason=}\" ;;\n"
                                     "State=RESUME) printf 'idle none' ;;\n"
                                     "esac >%s",
                                     scratch("node")));
    configure("");
    set_node("idle none");
}

/* Gives what it logged. */
static char *run_check(const char *expected_node) {
    tree_write();
    unlink(scratch("syslog"));
    assert_string_equal(run("env -i SLURMD_NODENAME=node1 %s 2>/dev/null",
                            scratch("prefix/libexec/collectd-accel/slurm-health-check")),
                        "");
    assert_string_equal(read_file(scratch("node")), expected_node);
    return read_file(scratch("syslog"));
}

static void a_critical_node_is_drained_and_resumed_only_once_it_is_ok(void **state) {
    (void)state;
    install();
    set_device(3, 0);
    assert_string_equal(run_check("idle none"), "");
    set_device(6, 0);
    assert_string_equal(run_check("drained " OURS), "daemon.warning -- drain node1: " LOST "\n");
    assert_string_equal(run_check("drained " OURS), "");
    set_device(3, 0);
    assert_string_equal(run_check("drained " OURS), "");
    set_device(0, 600);
    assert_contains(run_check("drained " OURS), "ACCEL UNKNOWN: the data of n1 is 10m old");
    set_device(0, 0);
    configure("--expect 2");
    assert_contains(run_check("drained ACCEL CRITICAL: n1 has 1 of 2 devices [auto-resume]"),
                    "drain node1");
    configure("--expect 1");
    assert_string_equal(run_check("idle none"),
                        "daemon.notice -- resume node1: ACCEL OK: 1 device on n1\n");
    assert_string_equal(run_check("idle none"), "");
}

static void what_someone_else_did_to_the_node_is_never_touched(void **state) {
    (void)state;
    static const char *const nodes[] = {"drained new fans",  "draining none",
                                        "drained " LOST,     "drained " OURS " and keep it so",
                                        "drained see " OURS, "draining@ " OURS,
                                        "reboot firmware",   "down* Not responding",
                                        "fail fire"};
    install();
    for (int device = 0; device <= 6; device += 6) {
        set_device(device, 0);
        for (size_t i = 0; i < COUNT_OF(nodes); i++) {
            set_node(nodes[i]);
            assert_string_equal(run_check(nodes[i]), "");
        }
    }
}

static void each_failure_is_logged_and_changes_nothing(void **state) {
    (void)state;
    install();
    set_device(6, 0);
    configure("--expcet 8");
    assert_contains(run_check("idle none"), "accel-top.conf:2: --expcet: no such option");
    configure("--host n[1-2]");
    assert_contains(run_check("idle none"), "names several hosts");
    configure("");
    write_command("scontrol", "echo Invalid user id >&2; exit 1");
    assert_contains(run_check("idle none"),
                    "err -- could not drain node1, as scontrol ended with 1: Invalid user id");
    write_command("sinfo", "echo Unable to contact slurm controller >&2; exit 1");
    assert_contains(run_check("idle none"), "Unable to contact slurm controller (" LOST ")");
    write_command("accel-top", "kill -KILL $$");
    assert_contains(run_check("idle none"),
                    "err -- left node1 as it is, as accel-top ended with 137");
    write_command("accel-top", "exec no-such-accel-top");
    assert_contains(run_check("idle none"), "not found");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(a_critical_node_is_drained_and_resumed_only_once_it_is_ok),
        TEST(what_someone_else_did_to_the_node_is_never_touched),
        TEST(each_failure_is_logged_and_changes_nothing)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
