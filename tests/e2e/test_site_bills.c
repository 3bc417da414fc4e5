/* A real collectd on nodes as sites have them, and the bill that accel-top prints. */
#include "tests/support/daemon.h"
#include "tests/support/fake_proc.h"
#include "tests/support/stand_in.h"
#include "tests/support/sysfs_trees.h"
#include "tests/support/top_tree.h"

#include <signal.h>

#define DEVICE "accel-nvidia0/derive-energy_mj"

static char *bill(const char *journal, const char *by, const char *filter) {
    return top_query(format("usage --journal %s --by %s --since 1h --until %lld",
                            scratch("%s", journal), by, (long long)time(NULL) + 60),
                     filter);
}

static double billed_mj(const char *journal) {
    return strtod(bill(journal, "user", "[.usage[].kwh] | add * 3.6e9 | round"), NULL);
}

/* Freezes it at a moment when the journal has all that the meter has counted, and gives that. */
static double freeze(pid_t pid) {
    const char *recent = scratch("accel.state.recent");
    for (uint64_t began_ns = now_ns();; kill(pid, SIGCONT), daemon_wait_reads(1)) {
        REQUIRE(now_ns() - began_ns < 60 * SECOND_NS);
        kill(pid, SIGSTOP);
        const char *counted = try_run("awk '/^total .*energy/ { print $5 }' %s", recent);
        double mj = floor(strtod(counted, NULL) / 1000);
        if (mj > 0 && mj == billed_mj("accel-journal"))
            return mj;
    }
}

static void a_node_without_a_disk_loses_nothing_that_was_gathered(void **state) {
    (void)state;
    struct daemon daemon = {0};
    double metered_mj = 0;
    script("nvidia=1 watts=400");
    /* The first life ends with the state file lost too, the second with only the journal. */
    for (int life = 0; life < 3; life++) {
        daemon_start(&daemon);
        wait_for_more(DEVICE, 4);
        if (life == 2) {
            daemon_stop(&daemon);
            metered_mj += last_of(DEVICE);
        } else if (life == 1) {
            daemon_stop(&daemon);
        } else {
            metered_mj = freeze(daemon.pid);
            stop(daemon.pid, SIGKILL);
        }
        run("cd %s && rsync -a accel-journal/ central/ && rm -r accel-journal %s", scratch("."),
            life ? "" : "accel.state*");
    }
    assert_near(billed_mj("central"), metered_mj, 0);
    assert_string_equal(top_errors(), "");
}

static void two_machines_of_one_name_can_share_a_folder(void **state) {
    (void)state;
    struct daemon first = {.options = "StateFile first"};
    script("nvidia=1 watts=400");
    daemon_start(&first);
    run("cd %s && sed 's,/csv\",/csv2\",; s/StateFile first/StateFile second/' collectd.conf "
        ">second.conf",
        scratch("."));
    pid_t second = start("exec /usr/sbin/collectd -f -C %s 2>/dev/null", scratch("second.conf"));
    wait_for_more(DEVICE, 14);
    assert_int_equal(stop(second, SIGTERM), 0);
    daemon_stop(&first);
    const char *metered = run("cd %s && awk '/^total .*energy/ { sum += int($5 / 1000) } "
                              "END { printf \"%%.0f\", sum }' first second",
                              scratch("."));
    assert_true(strtod(metered, NULL) > 1.5 * last_of(DEVICE));
    assert_near(billed_mj("accel-journal"), strtod(metered, NULL), 0);
    assert_contains(top_errors(), "two machines named " TEST_HOST " clash");
    assert_lacks(daemon_log(), "JournalDir");
}

/* As a prologue and an epilogue leave it. It lasts a quarter of a second. */
static void run_short_job(unsigned number, const char *account) {
    uint64_t since_ms = clock_ns(CLOCK_REALTIME) / MILLISECOND_NS, until_ms = since_ms + 250;
    write_file(scratch("jobs/.new"), "devices=nvidia:0\nuser=jo.ann\naccount=%s\nsince=%.3f\n",
               account, (double)since_ms / 1000);
    run("mkdir -p %s", scratch("jobs/.ended"));
    WAIT_UNTIL(clock_ns(CLOCK_REALTIME) / MILLISECOND_NS >= until_ms);
    REQUIRE(rename(scratch("jobs/.new"),
                   scratch("jobs/.ended/%.3f-slurm_%u", (double)until_ms / 1000, number)) == 0);
}

static void jobs_that_run_while_collectd_is_down_are_billed_once_by_their_true_names(void **state) {
    (void)state;
    struct daemon daemon = {0};
    fake_user(1042, "jo.ann");
    script("nvidia=1 watts=400");
    static const char *const accounts[] = {"bio.lab", "bio_lab", "生物"};
    for (unsigned life = 0; life <= COUNT_OF(accounts); life++) {
        daemon_start(&daemon);
        wait_for_more(DEVICE, 3);
        stop(daemon.pid, life % 2 ? SIGTERM : SIGKILL);
        if (life < COUNT_OF(accounts))
            run_short_job(life, accounts[life]);
    }
    const char *filter = "[.usage[] | select(.allocated_hours > 0) | [.name, (.allocated_hours * "
                         "3.6e6 | round)]] | sort";
    assert_string_equal(bill("accel-journal", "account", filter),
                        "[[\"bio.lab\",250],[\"bio_lab\",250],[\"生物\",250]]");
    assert_string_equal(bill("accel-journal", "user", filter), "[[\"jo.ann\",750]]");
    assert_near(last_of("accel_user-jo_ann_1042/total_time_in_ms-allocated"), 750, 0);
}

#define POD "0c0c0c0c-1111-4222-8333-444444444444"

/* The kubelet has given this id to the pod ml/train. */
static void assert_pod_is_billed_for(const char *backend, const char *id, const char *device) {
    struct daemon daemon = {.backends = backend};
    write_file(scratch("root/var/lib/kubelet/device-plugins/kubelet_internal_checkpoint"),
               "{\"Data\":{\"PodDeviceEntries\":[{\"PodUID\":\"" POD
               "\",\"DeviceIDs\":{\"-1\":[\"%s\"]}}]}}",
               id);
    run("cd %s && mkdir -p sys/fs/cgroup/kubepods/pod" POD " var/log/pods/ml_train_" POD,
        scratch("root"));
    daemon_start(&daemon);
    wait_for_more(format("accel-%s/derive-energy_mj", device), 4);
    daemon_stop(&daemon);
    assert_string_equal(
        bill("accel-journal", "job",
             "[.usage[] | select(.allocated_hours > 0) | [.name, (.kwh * 3.6e9 | round)]]"),
        format("[[\"ml/train\",%.0f]]", last_of(format("accel-%s/derive-energy_mj", device))));
}

static void a_pod_pays_for_the_ascend_chip_with_its_physical_id(void **state) {
    (void)state;
    script("ascend=2 0.physical=1 1.physical=0 0.watts=300 1.watts=100");
    assert_pod_is_billed_for("ascend", "Ascend910-1", "ascend0_0");
}

static void a_pod_pays_for_the_gaudi_with_its_serial_number(void **state) {
    (void)state;
    tree_gaudi(0, 0);
    tree_gaudi(1, 1);
    script("gaudi=2 1.serial=AM51004217 0.watts=100 1.watts=300");
    assert_pod_is_billed_for("gaudi", "AM51004217", "gaudi1");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(a_node_without_a_disk_loses_nothing_that_was_gathered),
        TEST(two_machines_of_one_name_can_share_a_folder),
        TEST(jobs_that_run_while_collectd_is_down_are_billed_once_by_their_true_names),
        TEST(a_pod_pays_for_the_ascend_chip_with_its_physical_id),
        TEST(a_pod_pays_for_the_gaudi_with_its_serial_number),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
