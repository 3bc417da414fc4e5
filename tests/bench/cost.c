/* What the plugin costs under a real collectd, against a plugin that only dispatches constants. */
#include "tests/bench/tally.h"
#include "tests/support/fake_proc.h"

#include <poll.h>
#include <signal.h>

#define INTERVAL_MS 100
#define READS 30
#define RUNS 7
#define USERS 10

struct load {
    unsigned devices, processes; /* no devices for the baseline */
};

enum figure { CPU_US, CALLS, PSS_KB, VALUES, FIGURE_COUNT };

static const struct load baseline = {0, 0}, usual = {8, 8}, large = {80, 1000};
static struct tally *tally;

static pid_t launch(struct load load, const char *environment) {
    unlink(scratch("accel.state"));
    const char *accel = format(
        "PluginDir \"%s\"\nLoadPlugin accel\n<Plugin accel>\nBackends nvidia\nSysRoot \"%s\"\n"
        "PauseFile pause\n<Backend nvidia>\nLibrary \"%s\"\n</Backend>\n</Plugin>\n",
        absolute("build"), scratch("root"), absolute("build/bench/libnvidia-ml.so.1"));
    write_file(scratch("collectd.conf"),
               "Hostname bench\nFQDNLookup false\nInterval %g\nBaseDir \"%s\"\n"
               "PluginDir \"%s\"\nLoadPlugin bench\n%s",
               INTERVAL_MS / 1e3, scratch("."), absolute("build/bench"), load.devices ? accel : "");
    pid_t pid =
        start("BENCH_DEVICES=%u BENCH_PROCESSES=%u %s exec /usr/sbin/collectd -f -C %s >%s 2>&1",
              load.devices, load.processes, environment, scratch("collectd.conf"), scratch("log"));
    uint64_t warm = tally->values + 2000 + (uint64_t)30 * load.processes;
    WAIT_UNTIL(tally->values > warm);
    return pid;
}

static double cpu_us(pid_t pid) {
    clockid_t clock;
    return pid && clock_getcpuclockid(pid, &clock) == 0 ? (double)clock_ns(clock) / 1e3 : 0;
}

static double pss_kb(pid_t pid) {
    return pid ? strtod(run("awk '/^[0-9a-f]+-/ { ours = !/libnvidia-ml/ } ours && /^Pss:/ { kb += "
                            "$2 } END { print kb }' /proc/%d/smaps",
                            pid),
                        NULL)
               : 0;
}

/* Counts are taken between two reads, when the writers have drained the queue. */
static void take(pid_t collectd, pid_t probe, double figures[FIGURE_COUNT]) {
    for (uint64_t seen = 0; seen != tally->values; poll(NULL, 0, 10))
        seen = tally->values;
    figures[CPU_US] = cpu_us(collectd) + cpu_us(probe) - figures[CPU_US];
    figures[CALLS] = (double)tally->calls - figures[CALLS];
    figures[VALUES] = (double)tally->values - figures[VALUES];
}

static void measure(struct load load, double figures[FIGURE_COUNT]) {
    pid_t collectd = launch(load, load.devices ? "" : format("BENCH_REPLAY=%s", scratch("names")));
    pid_t probe = (pid_t)strtol(run("pgrep -P %d", collectd), NULL, 10);
    REQUIRE(!probe == !load.devices);
    memset(figures, 0, FIGURE_COUNT * sizeof *figures);
    take(collectd, probe, figures);
    poll(NULL, 0, READS * INTERVAL_MS);
    take(collectd, probe, figures);
    figures[CPU_US] /= figures[VALUES];
    figures[CALLS] /= figures[VALUES];
    figures[PSS_KB] = pss_kb(collectd) + pss_kb(probe);
    assert_int_equal(stop(collectd, SIGTERM), 0);
}

static int ascending(const void *a, const void *b) {
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static size_t record_names(struct load load, const char *pattern) {
    stop(launch(load, format("BENCH_RECORD=%s", scratch("all"))), SIGTERM);
    return occurrences(
        run("sort -u %s | tee %s | grep '%s'", scratch("all"), scratch("names"), pattern), "\n");
}

static void the_cost_is_within_its_targets(void **state) {
    (void)state;
    setenv("BENCH_TALLY", scratch("tally"), 1);
    tally = tally_map();
    for (unsigned user = 0; user < USERS; user++)
        fake_user(1000 + user, format("user%u", user));
    for (unsigned pid = 1; pid <= large.processes; pid++)
        fake_process(pid, 1000 + pid % USERS, format("worker%u", pid), NULL);
    assert_int_equal(record_names(large, " count worker"), 1000); /* MaxNames is full */
    size_t per_device = record_names(usual, "^accel nvidia0 ");
    assert_true(per_device >= 40);

    struct {
        const char *what;
        double target, runs[RUNS];
    } rows[] = {{"CPU per value, against dispatching constants", 1.25, {0}},
                {"Vendor calls per value", 0.45, {0}},
                {"Memory over that baseline, MB", 1.5, {0}},
                {"CPU per value at ten times the size", 1.2, {0}},
                {"  baseline, us of CPU per value", NAN, {0}},
                {"  accel, us of CPU per value", NAN, {0}}};
    for (size_t i = 0; i < RUNS; i++) {
        double base[FIGURE_COUNT], ours[FIGURE_COUNT], big[FIGURE_COUNT];
        measure(baseline, base);
        measure(usual, ours);
        measure(large, big);
        const double results[] = {
            ours[CPU_US] / base[CPU_US], ours[CALLS],  (ours[PSS_KB] - base[PSS_KB]) * 1024 / 1e6,
            big[CPU_US] / ours[CPU_US],  base[CPU_US], ours[CPU_US]};
        for (size_t row = 0; row < COUNT_OF(rows); row++)
            rows[row].runs[i] = results[row];
    }
    bool met = true;
    printf("8 devices, %zu series each; median and range of %d runs\n", per_device, RUNS);
    for (size_t row = 0; row < COUNT_OF(rows); row++) {
        double *runs = rows[row].runs, target = rows[row].target;
        qsort(runs, RUNS, sizeof *runs, ascending);
        printf("%-48s %5.2f  (%.2f to %.2f)%s\n", rows[row].what, runs[RUNS / 2], runs[0],
               runs[RUNS - 1],
               isnan(target)
                   ? ""
                   : format("  target %g: %s", target, runs[RUNS / 2] > target ? "MISSED" : "met"));
        met &= !(runs[RUNS / 2] > target);
    }
    assert_true(met);
}

int main(void) {
    const struct CMUnitTest tests[] = {TEST(the_cost_is_within_its_targets)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
