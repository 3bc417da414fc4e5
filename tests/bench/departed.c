/* What a node costs that 600 users have used and left two hours ago, against a fresh one. Both
 * write RRD files, with collectd's defaults. */
#include "tests/bench/tally.h"
#include "tests/support/fake_proc.h"

#include <poll.h>
#include <signal.h>

#define DEVICES 8
#define USERS 600
#define ACCOUNTS 60
#define READS 8
#define RUNS 5
#define TARGET 1.2

struct node {
    const char *name;
    pid_t collectd, probe;
    struct tally *tally;
};

/* RRD takes one value a second at most. The processes from 1 on are on its devices. */
static void launch(struct node *node, unsigned processes, bool writes_rrd) {
    const char *base = scratch("%s", node->name);
    write_file(
        format("%s/conf", base),
        "Hostname bench\nFQDNLookup false\nInterval 1\nBaseDir \"%s\"\n%s"
        "PluginDir \"%s\"\nLoadPlugin bench\nPluginDir \"%s\"\nLoadPlugin accel\n"
        "<Plugin accel>\nBackends nvidia\nSysRoot \"%s\"\nPauseFile pause\nAllocationDir \"%s\"\n"
        "<Backend nvidia>\nLibrary \"%s\"\n</Backend>\n</Plugin>\n",
        base, writes_rrd ? "LoadPlugin rrdtool\n" : "", absolute("build/bench"), absolute("build"),
        scratch("root"), scratch("jobs"), absolute("build/bench/libnvidia-ml.so.1"));
    unlink(format("%s/tally", base));
    setenv("BENCH_TALLY", format("%s/tally", base), 1);
    node->tally = tally_map();
    node->collectd = start(
        "BENCH_DEVICES=%u BENCH_PROCESSES=%u exec /usr/sbin/collectd -f -C %s/conf >%s/log 2>&1",
        DEVICES, processes, base, base);
    WAIT_UNTIL(node->tally->values > 2000);
    node->probe = (pid_t)strtol(run("pgrep -P %d", node->collectd), NULL, 10);
}

static void give_jobs(unsigned from, unsigned to) {
    for (unsigned pid = from; pid <= to; pid++) {
        fake_user(1000 + pid, format("user%u", pid));
        fake_process(pid, 1000 + pid, "python3",
                     format("/system.slice/slurmstepd.scope/job_%u/step_0", pid));
        write_file(scratch("jobs/slurm_%u", pid), "devices=nvidia:%u\nuser=user%u\naccount=lab%u\n",
                   pid % DEVICES, pid, pid <= DEVICES ? 0 : 1 + pid % ACCOUNTS);
    }
}

/* They really use it, and then the times in its state file are moved back. */
static void make_old(struct node *node) {
    const char *state = scratch("%s/accel.state", node->name);
    give_jobs(DEVICES + 1, DEVICES + USERS);
    launch(node, DEVICES + USERS, false);
    WAIT_UNTIL(occurrences(read_file(format("%s.recent", state)), " for=user") == DEVICES + USERS);
    assert_int_equal(stop(node->collectd, SIGTERM), 0);
    for (unsigned pid = DEVICES + 1; pid <= DEVICES + USERS; pid++)
        unlink(scratch("jobs/slurm_%u", pid));
    write_file(state, "%s",
               run("awk '/^(user|process) / { $4 -= 7200 } "
                   "/^account / { $3 = \"used=\" substr($3, 6) - 7200 } !/^run /' %s",
                   state));
}

static double cpu_us(const struct node *node) {
    clockid_t collectd, probe;
    REQUIRE(!clock_getcpuclockid(node->collectd, &collectd) &&
            !clock_getcpuclockid(node->probe, &probe));
    return (double)(clock_ns(collectd) + clock_ns(probe)) / 1e3;
}

struct spent {
    double time_s, values, cpu_us;
};

/* Just after a read, when the writers have drained the queue. */
static struct spent spent_by(const struct node *node) {
    uint64_t seen = node->tally->values;
    WAIT_UNTIL(node->tally->values != seen);
    poll(NULL, 0, 300);
    return (struct spent){to_seconds(now_ns()), (double)node->tally->values, cpu_us(node)};
}

static int ascending(const void *a, const void *b) {
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static bool show(const char *what, double ratios[RUNS]) {
    qsort(ratios, RUNS, sizeof *ratios, ascending);
    bool met = ratios[RUNS / 2] <= TARGET;
    printf("%-48s %5.2f  (%.2f to %.2f)  target %g: %s\n", what, ratios[RUNS / 2], ratios[0],
           ratios[RUNS - 1], TARGET, met ? "met" : "MISSED");
    return met;
}

static void users_who_have_gone_cost_next_to_nothing(void **state) {
    (void)state;
    struct node nodes[] = {{.name = "fresh"}, {.name = "old"}};
    give_jobs(1, DEVICES);
    make_old(&nodes[1]);
    for (size_t i = 0; i < 2; i++)
        launch(&nodes[i], DEVICES, true);
    double values[RUNS], cpu[RUNS];
    for (size_t turn = 0; turn < RUNS; turn++) {
        struct spent before[2], each[2];
        for (size_t i = 0; i < 2; i++)
            before[i] = spent_by(&nodes[i]);
        poll(NULL, 0, 1000 * READS);
        for (size_t i = 0; i < 2; i++) {
            struct spent after = spent_by(&nodes[i]);
            double reads = round(after.time_s - before[i].time_s);
            each[i] = (struct spent){0, (after.values - before[i].values) / reads,
                                     (after.cpu_us - before[i].cpu_us) / reads};
        }
        values[turn] = each[1].values / each[0].values;
        cpu[turn] = each[1].cpu_us / each[0].cpu_us;
    }
    for (size_t i = 0; i < 2; i++)
        assert_int_equal(stop(nodes[i].collectd, SIGTERM), 0);
    assert_int_equal(occurrences(read_file(scratch("old/accel.state")), " for=user"),
                     DEVICES + USERS);
    assert_true(occurrences(run("find %s -name '*.rrd'", scratch("old")), "\n") > 400);
    printf("A node that %d users have left, against a fresh one; median and range of %d runs\n",
           USERS, RUNS);
    bool met = show("Values a read", values);
    met &= show("CPU a read, with rrdtool", cpu);
    assert_true(met);
}

int main(void) {
    const struct CMUnitTest tests[] = {TEST(users_who_have_gone_cost_next_to_nothing)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
