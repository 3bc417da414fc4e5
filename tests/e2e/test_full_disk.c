/* The state file and the journal on one disk, which fills up. The program runs in mount and user
 * namespaces of its own, with its own /dev/shm. */
#include "tests/support/books.h"
#include "tests/support/daemon.h"
#include "tests/support/fake_proc.h"
#include "tests/support/stand_in.h"

#include <signal.h>
#include <sys/mount.h>

#define ANN "accel_user-ann/derive-energy_mj"

static bool has_own_mounts;

static void empty_shared_memory(void) {
    REQUIRE(mount("tmpfs", "/dev/shm", "tmpfs", 0, "size=1m") == 0);
}

static int setup(void **state) {
    test_setup(state);
    if (!has_own_mounts)
        return 0;
    run("mkdir %s", scratch("disk"));
    empty_shared_memory();
    return mount("tmpfs", scratch("disk"), "tmpfs", 0, "size=2m");
}

static int teardown(void **state) {
    umount2(scratch("disk"), MNT_DETACH);
    return test_teardown(state);
}

static void fill(const char *folder) {
    assert_contains(try_run("cat /dev/zero 2>&1 >>%s/filler", folder), "No space left");
}

/* Ann's job has ended, and its record waits. Gives her energy. The command is run on the disk
 * before that is filled. */
static double run_a_job_on_a_full_disk(struct daemon *daemon, const char *command) {
    if (!has_own_mounts)
        need_private_mounts();
    fake_user(1001, "ann");
    fake_process(7, 1001, "train", "/system.slice/slurmstepd.scope/job_7/step_0");
    script("nvidia=1 watts=400");
    *daemon = (struct daemon){.options = "StateFile \"disk/state\"\nJournalDir \"disk/journal\""};
    daemon_start(daemon);
    WAIT_UNTIL(*read_file(scratch("disk/journal/" TEST_HOST "/now.log")) &&
               access(scratch("disk/state.reserve"), F_OK) == 0);
    /* The rest of the last page of the day's file is room too. */
    run("cd %s && %s && for file in journal/*/2*.log; do "
        "yes '' | head -c $((-$(wc -c <$file) & 4095)) >>$file || true; done",
        scratch("disk"), command);
    for (int reads = 0; reads < 3; reads++) {
        fill(scratch("disk"));
        daemon_wait_reads(1);
    }
    script("nvidia=1 watts=400 compute=7:100:90");
    WAIT_UNTIL(last_of(ANN) > 400e3);
    script("nvidia=1 watts=400");
    WAIT_UNTIL(times_at(ANN, last_of(ANN)) >= 3);
    assert_contains(daemon_log(), "JournalDir: cannot write");
    return last_of(ANN);
}

static double billed_after_mending(struct daemon *daemon) {
    run("rm %s", scratch("disk/filler"));
    daemon_start(daemon);
    wait_for_more("accel-nvidia0/derive-energy_mj", 3);
    daemon_stop(daemon);
    assert_string_equal(run("ls /dev/shm"), "");
    return books_sum(run("cat %s/2*", scratch("disk/journal/" TEST_HOST)), "* user=ann *",
                     "energy_mj");
}

static void a_stop_saves_the_records_in_the_room_that_was_held_for_it(void **state) {
    (void)state;
    struct daemon daemon;
    double used_mj = run_a_job_on_a_full_disk(&daemon, "true");
    daemon_stop(&daemon);
    empty_shared_memory();
    assert_near(billed_after_mending(&daemon), used_mj, 0);
    assert_never_falls(ANN);
}

static void kills_and_restarts_on_a_full_disk_lose_nothing(void **state) {
    (void)state;
    struct daemon daemon;
    double used_mj = run_a_job_on_a_full_disk(&daemon, "rm state.reserve");
    stop(daemon.pid, SIGKILL);
    fill(scratch("disk"));
    daemon_start(&daemon);
    wait_for_more(ANN, 2);
    daemon_stop(&daemon);
    assert_contains(daemon_log(), "wait only in /dev/shm/collectd-accel-unsaved-");
    assert_near(billed_after_mending(&daemon), used_mj, 0);
    assert_never_falls(ANN);
}

static void the_logs_last_word_says_what_was_lost(void **state) {
    (void)state;
    struct daemon daemon;
    if (has_own_mounts)
        fill("/dev/shm");
    run_a_job_on_a_full_disk(&daemon, "rm state.reserve");
    daemon_stop(&daemon);
    assert_contains(run("grep 'accel plugin' %s | tail -n 1", scratch("log")),
                    "could be written neither there nor to StateFile, and are lost");
    run("rm /dev/shm/filler");
    assert_near(billed_after_mending(&daemon), 0, 0);
    assert_contains(daemon_log(), "the last collectd could not save its state");
}

/* A failed write frees the room of the state's recent copy, which the next write takes again. */
static void a_disk_that_takes_every_other_write_is_logged_once(void **state) {
    (void)state;
    struct daemon daemon = {.options = "StateFile \"disk/state\"\nJournalDir none"};
    if (!has_own_mounts)
        need_private_mounts();
    script("nvidia=1 watts=400");
    daemon_start(&daemon);
    WAIT_UNTIL(access(scratch("disk/state.reserve"), F_OK) == 0);
    daemon_wait_reads(2);
    /* A draft that was there during the filling leaves room. */
    for (int tries = 0; tries < 3 && !strstr(daemon_log(), "StateFile: "); tries++) {
        fill(scratch("disk"));
        daemon_wait_reads(8);
    }
    assert_int_equal(occurrences(daemon_log(), "StateFile: "), 1);
    run("rm %s", scratch("disk/filler"));
    WAIT_UNTIL(strstr(daemon_log(), "StateFile: is being written again"));
    daemon_stop(&daemon);
}

#define DISK_TEST(function) cmocka_unit_test_setup_teardown(function, setup, teardown)

int main(int count, char **arguments) {
    has_own_mounts = count > 1;
    /* NOLINTNEXTLINE(cert-env33-c) */
    if (!has_own_mounts && system("unshare -rm true 2>/dev/null") == 0)
        execlp("unshare", "unshare", "-rm", arguments[0], "inside", (char *)NULL);
    const struct CMUnitTest tests[] = {
        DISK_TEST(a_stop_saves_the_records_in_the_room_that_was_held_for_it),
        DISK_TEST(kills_and_restarts_on_a_full_disk_lose_nothing),
        DISK_TEST(the_logs_last_word_says_what_was_lost),
        DISK_TEST(a_disk_that_takes_every_other_write_is_logged_once),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
