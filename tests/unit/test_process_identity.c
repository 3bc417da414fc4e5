/* Whose a process is, in a made-up /proc. Each test has uids of its own, since names are cached. */
#include "backends/backend.h"
#include "backends/process/identity.h"
#include "backends/process/proc.h"
#include "backends/process/users.h"
#include "tests/support/fake_proc.h"

#include <errno.h>
#include <pwd.h>
#include <semaphore.h>
#include <sys/stat.h>

#define JOB(number) "/system.slice/slurmstepd.scope/job_" #number "/step_0"
#define UNUSED_PID 5000000 /* above any pid_max */

enum { UID_HUNG = 7001, UID_BROKEN, UID_NAMELESS, UID_NAMED };

static sem_t directory_back;
static _Atomic unsigned lookups;

/* Takes the place of the C library's, as a directory service. */
// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name): glibc's names are reserved
int getpwuid_r(uid_t uid, struct passwd *entry, char *bytes, size_t size, struct passwd **found) {
    lookups++;
    if (uid == UID_HUNG)
        sem_wait(&directory_back);
    text_format(bytes, size, "ldap%u", uid);
    *entry = (struct passwd){.pw_name = bytes, .pw_uid = uid};
    *found = uid == UID_BROKEN || uid == UID_NAMELESS ? NULL : entry;
    return uid == UID_BROKEN ? EIO : 0;
}

static int set_up(void **state) {
    if (test_setup(state))
        return -1;
    settings.sysroot = scratch("root");
    return 0;
}

static struct process identify(uint32_t pid) {
    struct process process = {.pid = pid};
    identity_next_read();
    identity_fill(&(struct sample){.process_count = 1, .processes = &process});
    return process;
}

static void process_gets_its_user_command_and_job_without_cmdline_or_environ(void **state) {
    (void)state;
    fake_user(1000, "bob");
    fake_user(1001, "alice");
    fake_process(10, 1001, "python3", JOB(7));
    fake_process(11, 1002, "a.out", NULL);
    REQUIRE(mkfifo(scratch("root/proc/10/cmdline"), 0644) == 0);
    REQUIRE(mkfifo(scratch("root/proc/10/environ"), 0644) == 0);
    alarm(60); /* opening either would block for good */
    struct process process = identify(10);
    alarm(0);
    assert_true(process.identified);
    assert_int_equal(process.uid, 1001);
    assert_string_equal(process.user, "alice");
    assert_string_equal(process.command, "python3");
    assert_string_equal(process.job, "slurm_7");
    process = identify(11);
    assert_true(process.identified && !*process.user && !*process.job);
}

static void no_command_name_misleads_the_parsers(void **state) {
    (void)state;
    static const char *const names[] = {"a) S 1 2 3 (b",   ")",          "",
                                        "\nUid:\t0\t0\t0", "Uid:\t0\t0", "\033[2J;\\\xc3"};
    fake_user(1010, "mallory");
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        fake_process(20, 1010, names[i], NULL);
        struct process process = identify(20);
        assert_string_equal(process.user, "mallory");
        assert_string_equal(process.command, names[i]);
    }
}

static void missing_or_damaged_process_stays_unidentified(void **state) {
    (void)state;
    static const char *const damage[][2] = {
        {"stat", "30 (job) S 1 30\n"},
        {"stat", ") 30 (\n"},
        {"stat", "30 (kworker) S 2 0 0 0 -1 2129984 0 0 0 0 0 0 0 0 20 0 1 0 5 0 0\n"},
        {"status", "Name:\tjob\n"},
        {"status", "Name:\tjob\nUid:\t10"},
    };
    fake_user(1020, "carol");
    for (size_t i = 0; i < COUNT_OF(damage); i++) {
        fake_process(30, 1020, "job", NULL);
        write_file(scratch("root/proc/30/%s", damage[i][0]), "%s", damage[i][1]);
        assert_false(identify(30).identified);
    }
    fake_process(30, 1020, "job", NULL);
    assert_true(identify(30).identified);
    fake_exit(30);
    assert_false(identify(30).identified);
}

static void reused_pid_and_exec_show_at_once_and_a_move_within_three_reads(void **state) {
    (void)state;
    fake_user(1030, "dave");
    fake_process(40, 1030, "python3", JOB(1));
    assert_int_equal(identify(40).uid, 1030);
    fake_process(40, 1031, "python3", JOB(2));
    assert_int_equal(identify(40).uid, 1031);
    fake_process_change(40, 1032, "train", JOB(2));
    assert_int_equal(identify(40).uid, 1032);

    fake_process_change(40, 1033, "train", JOB(3));
    assert_int_equal(identify(40).uid, 1032); /* from the cache */
    identify(40);
    struct process process = identify(40);
    assert_int_equal(process.uid, 1033);
    assert_string_equal(process.job, "slurm_3");
}

static void more_processes_than_the_cache_holds_are_told_apart(void **state) {
    (void)state;
    static struct process processes[5000];
    fake_user(1040, "erin");
    fake_process(UNUSED_PID + 4998, 1040, "first", NULL);
    fake_process(UNUSED_PID + 4999, 1041, "second", NULL);
    for (uint32_t i = 0; i < COUNT_OF(processes); i++)
        processes[i].pid = UNUSED_PID + i;
    identity_next_read();
    identity_fill(&(struct sample){.process_count = COUNT_OF(processes), .processes = processes});
    assert_false(processes[4997].identified);
    assert_string_equal(processes[4998].command, "first");
    assert_string_equal(processes[4999].command, "second");
}

static void link_namespace(const char *process, const char *target) {
    const char *folder = scratch("root/proc/%s/ns", process);
    run("mkdir -p %s && ln -sfn '%s' %s/pid", folder, target, folder);
}

static void host_pid_is_never_matched_in_a_containers_proc(void **state) {
    (void)state;
    fake_user(1050, "stranger");
    fake_process(UNUSED_PID, 1050, "sh", NULL);
    link_namespace("self", "pid:[4026532999]");
    assert_false(identify(UNUSED_PID).identified);
    /* The host's /proc, mounted in that container, with PID 1 closed to us. */
    write_file(scratch("root/proc/2/stat"),
               "2 (kthreadd) S 0 0 0 0 -1 2129984 0 0 0 0 0 0 0 0 20 0 1 0 5 0 0\n");
    assert_true(identify(UNUSED_PID).identified);
    link_namespace("1", "pid:[4026532999]");
    assert_false(identify(UNUSED_PID).identified);
    link_namespace("1", "pid:[4026531836]");
    assert_true(identify(UNUSED_PID).identified);
    /* A PID that our own namespace has too could mean either process. */
    fake_process((uint32_t)getppid(), 1050, "sh", NULL);
    assert_false(identify((uint32_t)getppid()).identified);
    link_namespace("self", "pid:[4026531836]");
    assert_true(identify((uint32_t)getppid()).identified);
}

static void real_proc_is_understood(void **state) {
    (void)state;
    struct proc_stat stat;
    uint32_t uid;
    REQUIRE(proc_parse_stat(read_file("/proc/self/stat"), &stat));
    REQUIRE(proc_parse_uid(read_file("/proc/self/status"), &uid));
    assert_string_equal(stat.command, "test_process_id");
    assert_true(stat.start_ticks && !stat.kernel_thread);
    assert_int_equal(uid, getuid());
}

static void hung_lookup_holds_up_only_its_own_user(void **state) {
    (void)state;
    fake_process(60, UID_HUNG, "job", NULL);
    fake_process(61, UID_NAMED, "job", NULL);
    assert_false(identify(60).identified);
    WAIT_UNTIL(identify(61).identified);
    assert_false(identify(60).identified);
    sem_post(&directory_back);
    WAIT_UNTIL(identify(60).identified);
    assert_string_equal(identify(60).user, "ldap7001");
    assert_int_equal(lookups, 2);
}

static void failed_lookup_is_cached_and_is_not_a_missing_name(void **state) {
    (void)state;
    char name[64];
    uint64_t patience_ns = 60 * SECOND_NS;
    lookups = 0;
    for (int i = 0; i < 3; i++) {
        assert_false(user_name(UID_BROKEN, name, sizeof name, &patience_ns));
        assert_true(user_name(UID_NAMELESS, name, sizeof name, &patience_ns));
        assert_string_equal(name, "");
    }
    assert_int_equal(lookups, 2);
}

static void more_users_than_the_cache_holds_keep_their_own_names(void **state) {
    (void)state;
    for (uint32_t uid = 10000; uid < 11100; uid++) {
        char name[64];
        assert_true(user_name(uid, name, sizeof name, &(uint64_t){60 * SECOND_NS}));
        assert_string_equal(name, format("ldap%u", uid));
    }
}

#define PROC_TEST(function) cmocka_unit_test_setup_teardown(function, set_up, test_teardown)

int main(void) {
    const struct CMUnitTest tests[] = {
        PROC_TEST(process_gets_its_user_command_and_job_without_cmdline_or_environ),
        PROC_TEST(no_command_name_misleads_the_parsers),
        PROC_TEST(missing_or_damaged_process_stays_unidentified),
        PROC_TEST(reused_pid_and_exec_show_at_once_and_a_move_within_three_reads),
        PROC_TEST(more_processes_than_the_cache_holds_are_told_apart),
        PROC_TEST(host_pid_is_never_matched_in_a_containers_proc),
        PROC_TEST(real_proc_is_understood),
        PROC_TEST(hung_lookup_holds_up_only_its_own_user),
        PROC_TEST(failed_lookup_is_cached_and_is_not_a_missing_name),
        PROC_TEST(more_users_than_the_cache_holds_keep_their_own_names),
    };
    sem_init(&directory_back, 0, 0);
    return cmocka_run_group_tests(tests, NULL, NULL);
}
