/* What `make demo` runs, without a terminal. */
#include "tests/support/test.h"

#include <signal.h>

static char *output(void) {
    return read_file(scratch("output"));
}

/* Runs a line of the demo's list as it stands, from another folder. */
static char *paste(const char *arguments) {
    return try_run("cd / && grep '^  .*accel-top. %s[ 0-9]*#' %s | sh", arguments,
                   scratch("output"));
}

/* It is ended at its last step, which is to wait a minute for the idle rule. */
static void the_demo_shows_a_bad_card_a_wasteful_job_and_an_unused_allocation(void **state) {
    (void)state;
    try_run("build/accel-probe >/dev/null 2>&1");
    if (!run_status) {
        print_message("Skipped: the demo would show this host's own devices.\n");
        skip();
    }
    char *folder = scratch("it's here");
    run("mkdir \"%s\"", folder);
    /* A failed test kills only the shell, and the demo then ends its collectd. */
    pid_t demo =
        start("TMPDIR=\"%s\" setpriv --pdeathsig TERM tests/scripts/demo >%s 2>&1 </dev/null; exit",
              folder, scratch("output"));
    WAIT_UNTIL(strstr(output(), "Waiting for that"));
    static const char *const parts[] = {"SIMULATED devices",           "bob    slurm_4712  vllm",
                                        "xid 48    slurm_4710  alice", "(exit status 2)",
                                        "user alice, account vision",  "\ncarol "};
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        assert_contains(output(), parts[i]);
    assert_lacks(output(), "accel-top: ");

    assert_contains(paste("events"), "double-bit ECC error");
    assert_string_equal(paste("check"), "ACCEL CRITICAL: demo nvidia1 critical (Xid 48: reset the "
                                        "GPU between accel-probe pause and resume, or reboot)\n");
    assert_int_equal(run_status, 2);
    assert_contains(paste("job 4710 --since 7d"), "\nran for ");
    assert_contains(paste("job 4710 --since 7d"), "nvidia1  critical  Xid 48");
    assert_contains(paste("job 4710 --since 7d"),
                    "- The hardware failed, not the job: nvidia1 on demo");
    assert_contains(run("echo '%s' | sed -n '3s/  */ /gp'", paste("inventory")),
                    " H100 80GB HBM3 demo nvidia1 2 2 ");
    char *failures = paste("events --device");
    assert_contains(failures, "xid 79    slurm_4402  bob    fallen off the bus (simulated)");
    assert_contains(failures, "xid 48    slurm_4710");
    assert_contains(paste("job 4698 --since 7d"),
                    "- 2 of its 3 GPUs did nothing. Ask for 1.\n- The GPU that");
    char *bill = paste("usage --since 7d --price hour=2");
    assert_contains(bill, " <0.01 ");
    assert_contains(run("echo '%s' | grep ^erin", bill), " 36.00 ");
    assert_contains(paste("idle"), "idle devices");
    assert_contains(
        run("grep 'job=slurm_4713.* held_ms=0 ' \"%s\"/*/accel-journal/demo/now.log", folder),
        "device=nvidia2 user=carol job=slurm_4713");

    stop(demo, SIGTERM);
    WAIT_UNTIL(!*run("ls -A \"%s\"", folder));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(the_demo_shows_a_bad_card_a_wasteful_job_and_an_unused_allocation),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
