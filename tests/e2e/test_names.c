/* What one user chooses must not change another's series, as a real collectd sends them. */
#include "tests/support/daemon.h"
#include "tests/support/fake_proc.h"
#include "tests/support/stand_in.h"

#define CID "0123456789abcdef0123456789abcdef0123456789abcdef0123456789abcdef"
#define POD_UID "3f2a1b4c-5d6e-4f70-8a9b-0c1d2e3f4a5b"
#define SUBTREE(uid) "/user.slice/user-" #uid ".slice/user@" #uid ".service"
#define NOTICE "/proc does not show the host's processes"

static void run_daemon(const char *options) {
    struct daemon daemon = {.options = options};
    fake_user(0, "root");
    fake_user(1001, "ann");
    fake_user(1002, "bob");
    daemon_start(&daemon);
    wait_for_more("accel-nvidia0/power-draw", 6);
    daemon_stop(&daemon);
}

static double energy_of(const char *kind, const char *name) {
    return last_of(format("accel_%s-%s/derive-energy_mj", kind, name));
}

static void assert_share(const char *kind, const char *name, const char *other, double share) {
    double own = energy_of(kind, name);
    assert_near(own / (own + energy_of(kind, other)), share, 1e-3);
}

static void namesake_of_the_probe_in_a_pod_pays_its_share(void **state) {
    (void)state;
    fake_process(10, 0, "accel-probe", "/kubepods/pod" POD_UID "/" CID);
    fake_process(11, 1001, "train", NULL);
    fake_process(12, 0, "accel-probe", "/system.slice/collectd.service");
    script("nvidia=1 watts=400 compute=10:100:60,11:100:20,12:100:20");
    run_daemon("ReportJobs true");
    assert_share("user", "root", "ann", 0.75);
    assert_share("job", "pod_" POD_UID, "_none", 0.75);
    assert_within("accel-nvidia0/count-processes", 2, 2);
    assert_lacks(daemon_log(), NOTICE);
}

/* The copy is on the device that is read first. */
static void copy_of_a_containers_name_adds_nothing_to_its_bill(void **state) {
    (void)state;
    fake_process(10, 1002, "train", SUBTREE(1002) "/app.slice/docker-" CID ".scope");
    fake_process(11, 1001, "train", "/system.slice/docker-" CID ".scope");
    script("nvidia=2 0.watts=300 1.watts=100 0.compute=10:100:60 1.compute=11:100:20");
    run_daemon("ReportJobs true");
    assert_true(energy_of("user", "ann") > 0 && energy_of("user", "bob") > 0);
    assert_near(energy_of("job", "container_0123456789ab"), energy_of("user", "ann"), 0);
    assert_near(energy_of("job", "container_0123456789ab_1002"), energy_of("user", "bob"), 0);
    assert_int_equal(count_of("accel_job-container_0123456789ab/gauge-info-user-bob"), 0);
    assert_true(count_of("accel_job-container_0123456789ab/gauge-info-user-ann"));
}

static void subordinate_uids_take_one_name_and_leave_room_for_others(void **state) {
    (void)state;
    char *list = format("%s", "");
    write_file(scratch("root/etc/subuid"), "bob:100000:65536\n");
    for (uint32_t pid = 100; pid < 130; pid++) {
        fake_process(pid, 100000 + pid, "train", pid % 2 ? SUBTREE(1002) : NULL);
        list = format("%s%u:10:1,", list, pid);
    }
    fake_process(200, 1001, "train", NULL);
    script("nvidia=1 watts=400 compute=%s200:10:10", list);
    run_daemon("MaxNames 8");
    assert_share("user", "bob", "ann", 0.75);
    assert_string_equal(run("cd %s && ls -d accel_user-[a-z]*", scratch("csv/" TEST_HOST)),
                        "accel_user-ann\naccel_user-bob\n");
    assert_int_equal(count_of("accel_user-_other/derive-energy_mj"), 0);
}

static void user_with_an_unreadable_cgroup_still_pays(void **state) {
    (void)state;
    fake_process(10, 1002, "train", NULL);
    fake_process(11, 1001, "train", NULL);
    run("cd %s && rm cgroup && mkdir cgroup", scratch("root/proc/10"));
    script("nvidia=1 watts=400 compute=10:100:60,11:100:20");
    run_daemon("ReportJobs true");
    assert_share("user", "bob", "ann", 0.75);
    assert_share("job", "_unknown", "_none", 0.75);
}

static void containers_proc_is_logged_once_even_with_no_process(void **state) {
    (void)state;
    run("mkdir -p %s && ln -s 'pid:[4026532999]' %s", scratch("root/proc/1/ns"),
        scratch("root/proc/1/ns/pid"));
    script("nvidia=2");
    run_daemon("");
    assert_int_equal(occurrences(daemon_log(), NOTICE), 1);
    script("nvidia=2 compute=10:100:60");
    run("rm -r %s %s", scratch("log"), scratch("csv"));
    run_daemon("");
    assert_int_equal(occurrences(daemon_log(), NOTICE), 1);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(namesake_of_the_probe_in_a_pod_pays_its_share),
        TEST(copy_of_a_containers_name_adds_nothing_to_its_bill),
        TEST(subordinate_uids_take_one_name_and_leave_room_for_others),
        TEST(user_with_an_unreadable_cgroup_still_pays),
        TEST(containers_proc_is_logged_once_even_with_no_process),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
