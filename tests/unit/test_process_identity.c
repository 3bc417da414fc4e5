/* Whose a process is, in a made-up /proc. Each test has uids of its own, since names are cached. */
#include "backends/backend.h"
#include "backends/process/claims.h"
#include "backends/process/identity.h"
#include "backends/process/proc.h"
#include "backends/process/users.h"
#include "tests/support/fake_proc.h"

#include <errno.h>
#include <pwd.h>
#include <semaphore.h>
#include <sys/stat.h>

#define JOB(number) "/system.slice/slurmstepd.scope/job_" #number "/step_0"
#define SUBTREE(uid) "/user.slice/user-" #uid ".slice/user@" #uid ".service"
#define ID_TAIL "0000000000000000000000000000000000000000000000000000"
#define ROOTLESS(uid, id) SUBTREE(uid) "/user.slice/libpod-" id ID_TAIL ".scope"
#define DOCKER(id) "/system.slice/docker-" id ID_TAIL ".scope"
#define POD "/kubepods/pod3f2a1b4c-5d6e-4f70-8a9b-0c1d2e3f4a5b"
#define FLUX SUBTREE(500) "/app.slice/imp-shell-0-fAb12.service"
#define UNUSED_PID 5000000 /* above any pid_max */

enum { UID_HUNG = 7001, UID_BROKEN, UID_NAMELESS, UID_NAMED, FIRST_SUBORDINATE = 900000 };

static sem_t directory_back;
static _Atomic unsigned lookups;
static _Atomic bool broken = true;

/* Takes the place of the C library's, as a directory service. */
// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name): glibc's names are reserved
int getpwuid_r(uid_t uid, struct passwd *entry, char *bytes, size_t size, struct passwd **found) {
    lookups++;
    if (uid == UID_HUNG)
        sem_wait(&directory_back);
    text_format(bytes, size, "ldap%u", uid);
    *entry = (struct passwd){.pw_name = bytes, .pw_uid = uid};
    bool fails = uid == UID_BROKEN && broken;
    *found = fails || uid == UID_NAMELESS || uid >= FIRST_SUBORDINATE ? NULL : entry;
    return fails ? EIO : 0;
}

// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name): glibc's names are reserved
int getpwnam_r(const char *name, struct passwd *entry, char *bytes, size_t size,
               struct passwd **found) {
    *found = NULL;
    return strcmp(name, "ldap7100") == 0 ? getpwuid_r(7100, entry, bytes, size, found) : EIO;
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
    WAIT_UNTIL(identify(60).identified); /* in the end it counts as failed */
    assert_string_equal(identify(60).user, "");
    sem_post(&directory_back);
    WAIT_UNTIL(*identify(60).user);
    assert_string_equal(identify(60).user, "ldap7001");
    assert_int_equal(lookups, 2);
}

static void failed_lookup_gives_the_uid_alone_and_is_soon_tried_again(void **state) {
    (void)state;
    char name[64];
    uint64_t patience_ns = 60 * SECOND_NS;
    lookups = 0;
    for (int i = 0; i < 3; i++) {
        assert_true(user_name(UID_BROKEN, name, sizeof name, &patience_ns) && !*name);
        assert_true(user_name(UID_NAMELESS, name, sizeof name, &patience_ns) && !*name);
    }
    assert_int_equal(lookups, 2);
    fake_process(62, UID_BROKEN, "job", NULL);
    struct process process = identify(62);
    assert_true(process.identified && process.uid == UID_BROKEN && !*process.user);
    broken = false;
    uint64_t back_ns = now_ns();
    WAIT_UNTIL(*identify(62).user);
    assert_true(now_ns() - back_ns < 20 * SECOND_NS);
}

static void more_users_than_the_cache_holds_keep_their_own_names(void **state) {
    (void)state;
    for (uint32_t uid = 10000; uid < 11100; uid++) {
        char name[64];
        assert_true(user_name(uid, name, sizeof name, &(uint64_t){60 * SECOND_NS}));
        assert_string_equal(name, format("ldap%u", uid));
    }
}

static void flood_of_nameless_uids_costs_nobody_a_name(void **state) {
    (void)state;
    char name[64];
    uint64_t patience_ns = 60 * SECOND_NS;
    assert_true(user_name(7050, name, sizeof name, &patience_ns));
    for (uint32_t i = 0; i < 1100; i++)
        assert_true(user_name_in_turn(2 * FIRST_SUBORDINATE + i, name, sizeof name, &patience_ns));
    lookups = 0;
    assert_true(user_name(7050, name, sizeof name, &patience_ns));
    assert_int_equal(lookups, 0);
}

/* "user uid job" of a new process. */
static const char *owner_of(uint32_t pid, uint32_t uid, const char *cgroup) {
    struct process process;
    fake_process(pid, uid, "job", cgroup);
    WAIT_UNTIL((process = identify(pid)).identified);
    return format("%s %u %s", process.user, process.uid, process.job);
}

static void unreadable_cgroup_keeps_the_user_and_the_last_job(void **state) {
    (void)state;
    fake_user(1060, "fay");
    assert_string_equal(owner_of(70, 1060, JOB(7)), "fay 1060 slurm_7");
    fake_process(71, 1060, "job", JOB(8));
    run("cd %s && rm 7[01]/cgroup && mkdir 70/cgroup 71/cgroup", scratch("root/proc"));
    for (int i = 0; i < 5; i++)
        assert_string_equal(identify(70).job, "slurm_7");
    assert_string_equal(identify(71).user, "fay");
    assert_string_equal(identify(71).job, "_unknown");
}

static bool is_left_out(const char *cgroup, const char *more_status) {
    const char *status = scratch("root/proc/80/status");
    fake_process(80, 0, "accel-probe", cgroup);
    write_file(status, "%s%s", read_file(status), more_status);
    struct sample device = {.process_count = 1,
                            .processes = &(struct process){.pid = 80, .part = NO_PART}};
    identity_next_read();
    identity_fill(&device);
    return !device.process_count;
}

static void only_a_probe_of_the_host_or_of_our_cgroup_is_left_out(void **state) {
    (void)state;
    write_file(scratch("root/proc/self/cgroup"), "0::" POD "/ours\n");
    assert_true(is_left_out(POD "/ours", "NSpid:\t80\t7\n"));
    assert_true(is_left_out("/user.slice/user-0.slice/session-1.scope", "NSpid:\t80\n"));
    assert_false(is_left_out(POD "/theirs", "NSpid:\t80\n"));
    assert_false(is_left_out(JOB(7), ""));
    assert_false(is_left_out("/some/runtime", "NSpid:\t80\t1\n"));
    assert_false(is_left_out("/some/runtime", format("Groups:\t%05000d\nNSpid:\t80\t1\n", 1)));
}

static void subordinate_uid_is_its_owners(void **state) {
    (void)state;
    fake_user(1070, "gus");
    fake_user(1071, "hal");
    write_file(scratch("root/etc/subuid"),
               "#hal:100000:9\nbad\n:1:2\nhal:5:4294967295\ngus:100000:65536\n1071:200000:10\r\n"
               "gus:300000:10\nhal:300000:10");
    assert_string_equal(owner_of(90, 100000, JOB(7)), "gus 1070 slurm_7");
    assert_string_equal(owner_of(90, 165535, NULL), "gus 1070 ");
    assert_string_equal(owner_of(90, 165536, NULL), " 165536 ");
    assert_string_equal(owner_of(90, 200009, NULL), "hal 1071 ");
    /* The subtree decides where the file names two owners, or none. */
    assert_string_equal(owner_of(90, 300005, NULL), " 300000 ");
    assert_string_equal(owner_of(90, 300005, SUBTREE(1071)), "hal 1071 ");
    assert_string_equal(owner_of(90, 400000, SUBTREE(1070) SUBTREE(1071)), "gus 1070 ");
    assert_string_equal(owner_of(90, 400000, "/lxc/a" SUBTREE(1071)), " 400000 lxc_a");
    write_file(scratch("root/etc/subuid"), "hal:400000:1\n");
    assert_string_equal(owner_of(90, 400000, NULL), "hal 1071 ");
}

static void uid_in_a_range_stays_its_own_if_named_or_outside_a_user_namespace(void **state) {
    (void)state;
    fake_user(1080, "ida");
    fake_user(500001, "joe");
    write_file(scratch("root/etc/subuid"), "ida:500000:65536\n");
    assert_string_equal(owner_of(91, 500001, NULL), "joe 500001 ");
    assert_string_equal(owner_of(91, 500002, SUBTREE(500002)), " 500002 ");
    fake_process(91, 500003, "job", NULL);
    write_file(scratch("root/proc/91/uid_map"), "%10u %10u %10u\n", 0U, 0U, UINT32_MAX);
    assert_int_equal(identify(91).uid, 500003);
    fake_process(91, 500003, "job", NULL);
    write_file(scratch("root/proc/91/uid_map"), "%10u %10u %10u\n", 1U, 500000U, 65536U);
    assert_int_equal(identify(91).uid, 1080);
}

static void subordinate_uid_keeps_one_name_while_its_owner_cannot_be_looked_up(void **state) {
    (void)state;
    write_file(scratch("root/etc/subuid"), "ldap7100:900000:10\nkim:910000:10\nk.m:920000:10\n");
    assert_string_equal(owner_of(92, 900005, NULL), "ldap7100 7100 ");
    assert_string_equal(owner_of(92, 910005, NULL), "kim 910000 ");
    assert_string_equal(owner_of(92, 920005, SUBTREE(7101)), "ldap7101 7101 ");
    fake_process(92, 920005, "job", NULL);
    assert_false(identify(92).identified);
}

static void copied_container_name_gets_the_uid_of_whoever_copied_it(void **state) {
    (void)state;
    fake_user(1090, "lea");
    fake_user(1091, "max");
    /* The true one has not been on a device yet. */
    fake_process(100, 0, "job", DOCKER("aaaaaaaaaaaa"));
    assert_string_equal(owner_of(101, 1091, ROOTLESS(1091, "aaaaaaaaaaaa")),
                        "max 1091 container_aaaaaaaaaaaa_1091");
    assert_string_equal(identify(100).job, "container_aaaaaaaaaaaa");
    /* It is rootless too, and keeps its name even after it has ended. */
    owner_of(102, 1090, ROOTLESS(1090, "bbbbbbbbbbbb"));
    assert_string_equal(owner_of(103, 1091, ROOTLESS(1091, "bbbbbbbbbbbb")),
                        "max 1091 container_bbbbbbbbbbbb_1091");
    assert_string_equal(identify(102).job, "container_bbbbbbbbbbbb");
    fake_exit(102);
    assert_string_equal(identify(103).job, "container_bbbbbbbbbbbb_1091");
    /* The system's comes second. */
    assert_string_equal(owner_of(104, 1091, ROOTLESS(1091, "cccccccccccc")),
                        "max 1091 container_cccccccccccc");
    assert_contains(owner_of(105, 1090, DOCKER("cccccccccccc")), "lea 1090 container_cccccccccccc");
    assert_string_equal(identify(104).job, "container_cccccccccccc_1091");
    /* Nothing tells which of two came first. */
    fake_process(106, 1090, "job", ROOTLESS(1090, "dddddddddddd"));
    fake_process(107, 1091, "job", ROOTLESS(1091, "dddddddddddd"));
    assert_string_equal(identify(106).job, "container_dddddddddddd_1090");
    assert_string_equal(identify(107).job, "container_dddddddddddd_1091");
}

static void job_named_inside_a_container_cannot_take_the_hosts(void **state) {
    (void)state;
    fake_user(1100, "ned");
    fake_process(110, 1101, "job", JOB(900));
    assert_string_equal(owner_of(111, 1100, "/lxc.payload.a" JOB(900)), "ned 1100 lxc_a");
    assert_string_equal(owner_of(112, 1100, "/lxc.payload.a" JOB(901)), "ned 1100 slurm_901");
    assert_string_equal(owner_of(113, 1100, "/lxc.payload.b" JOB(901)), "ned 1100 slurm_901");
    assert_contains(owner_of(114, 1100, "/lxc.payload.a" DOCKER("eeeeeeeeeeee")), "container_e");
    assert_contains(owner_of(115, 1100, "/lxc.payload.b" DOCKER("eeeeeeeeeeee")), "lxc_b");
}

static void flood_of_container_names_does_not_free_anothers(void **state) {
    (void)state;
    fake_user(1110, "oli");
    owner_of(120, 1110, DOCKER("ffffffffffff"));
    fake_exit(120);
    for (uint32_t i = 0; i < 4200; i++) {
        struct cgroup cgroup = {.claimant = "1110"};
        text_format(cgroup.job, sizeof cgroup.job, "container_%012u", i);
        assert_true(claim_stands(-ENOENT, &cgroup, UINT32_MAX));
    }
    assert_contains(owner_of(121, 1110, ROOTLESS(1110, "ffffffffffff")), "ffffffffffff_1110");
}

static void flux_job_is_believed_only_of_another_users_process(void **state) {
    (void)state;
    fake_user(500, "flux");
    fake_user(1120, "pam");
    assert_string_equal(owner_of(130, 1120, FLUX), "pam 1120 flux_fAb12");
    assert_string_equal(owner_of(130, 500, FLUX), "flux 500 ");
    assert_string_equal(owner_of(130, 600000, FLUX), "flux 500 ");
    assert_lacks(owner_of(130, 0, FLUX), "flux");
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
        PROC_TEST(failed_lookup_gives_the_uid_alone_and_is_soon_tried_again),
        PROC_TEST(more_users_than_the_cache_holds_keep_their_own_names),
        PROC_TEST(flood_of_nameless_uids_costs_nobody_a_name),
        PROC_TEST(unreadable_cgroup_keeps_the_user_and_the_last_job),
        PROC_TEST(only_a_probe_of_the_host_or_of_our_cgroup_is_left_out),
        PROC_TEST(subordinate_uid_is_its_owners),
        PROC_TEST(uid_in_a_range_stays_its_own_if_named_or_outside_a_user_namespace),
        PROC_TEST(subordinate_uid_keeps_one_name_while_its_owner_cannot_be_looked_up),
        PROC_TEST(copied_container_name_gets_the_uid_of_whoever_copied_it),
        PROC_TEST(job_named_inside_a_container_cannot_take_the_hosts),
        PROC_TEST(flood_of_container_names_does_not_free_anothers),
        PROC_TEST(flux_job_is_believed_only_of_another_users_process),
    };
    sem_init(&directory_back, 0, 0);
    return cmocka_run_group_tests(tests, NULL, NULL);
}
