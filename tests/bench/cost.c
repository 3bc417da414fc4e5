/* What the plugin costs under a real collectd, against a plugin that only dispatches constants. */
#include "tests/bench/tally.h"
#include "tests/support/fake_proc.h"
#include "tests/support/nvidia.h"

#include <poll.h>
#include <signal.h>

#define INTERVAL_MS 100
#define READS 60
#define RUNS 9
#define USERS 10

enum figure { CPU_US, CALLS, PSS_KB, VALUES, FIGURE_COUNT };

struct subject {
    const char *name;
    unsigned devices, processes; /* no devices for the baseline */
    pid_t collectd, probe;
    struct tally *tally;
    double figures[FIGURE_COUNT];
};

static struct subject baseline = {.name = "baseline"},
                      usual = {.name = "usual", .devices = 8, .processes = 8},
                      large = {.name = "large", .devices = 80, .processes = 1000};

static void launch(struct subject *it, const char *environment) {
    const char *base = scratch("%s", it->name);
    const char *accel = format(
        "PluginDir \"%s\"\nLoadPlugin accel\n<Plugin accel>\nBackends nvidia\nSysRoot \"%s\"\n"
        "PauseFile pause\n<Backend nvidia>\nLibrary \"%s\"\n</Backend>\n</Plugin>\n",
        absolute("build"), scratch("root"), absolute("build/bench/libnvidia-ml.so.1"));
    run("rm -rf %s", base);
    write_file(format("%s/conf", base),
               "Hostname bench\nFQDNLookup false\nInterval %g\nBaseDir \"%s\"\n"
               "PluginDir \"%s\"\nLoadPlugin bench\n%s",
               INTERVAL_MS / 1e3, base, absolute("build/bench"), it->devices ? accel : "");
    setenv("BENCH_TALLY", format("%s/tally", base), 1);
    it->tally = tally_map();
    it->collectd = start(
        "BENCH_DEVICES=%u BENCH_PROCESSES=%u %s exec /usr/sbin/collectd -f -C %s/conf >%s/log 2>&1",
        it->devices, it->processes, environment, base, base);
    WAIT_UNTIL(it->tally->values > 2000 + (uint64_t)30 * it->processes);
    it->probe = (pid_t)strtol(try_run("pgrep -P %d", it->collectd), NULL, 10);
    REQUIRE(!it->probe == !it->devices);
    memset(it->figures, 0, sizeof it->figures);
}

static double cpu_us(pid_t pid) {
    clockid_t clock;
    return pid && clock_getcpuclockid(pid, &clock) == 0 ? (double)clock_ns(clock) / 1e3 : 0;
}

/* Without the stand-in driver, and the libm that it alone loads. */
static double pss_kb(pid_t pid) {
    if (!pid)
        return 0;
    return strtod(run("awk '/^[0-9a-f]+-/ { ours = !/libnvidia-ml|libm\\.so/ } "
                      "ours && /^Pss:/ { kb += $2 } END { print kb }' /proc/%d/smaps",
                      pid),
                  NULL);
}

/* The first call notes the counts, the second leaves what they have gained. Both fall between two
 * reads, when the writers have drained the queue. */
static void take(struct subject *it) {
    for (uint64_t seen = 0; seen != it->tally->values; poll(NULL, 0, 10))
        seen = it->tally->values;
    it->figures[CPU_US] = cpu_us(it->collectd) + cpu_us(it->probe) - it->figures[CPU_US];
    it->figures[CALLS] = (double)it->tally->calls - it->figures[CALLS];
    it->figures[VALUES] = (double)it->tally->values - it->figures[VALUES];
}

/* Side by side, so that a change in the machine's speed meets all alike. */
static void measure(struct subject *const *subjects, size_t count, int reads) {
    for (size_t i = 0; i < count; i++)
        launch(subjects[i],
               subjects[i]->devices ? "" : format("BENCH_REPLAY=%s", scratch("names")));
    for (size_t i = 0; i < count; i++)
        take(subjects[i]);
    poll(NULL, 0, reads * INTERVAL_MS);
    for (size_t i = 0; i < count; i++) {
        take(subjects[i]);
        double *figures = subjects[i]->figures;
        figures[CPU_US] /= figures[VALUES];
        figures[CALLS] /= figures[VALUES];
    }
    for (size_t i = 0; i < count; i++)
        subjects[i]->figures[PSS_KB] = pss_kb(subjects[i]->collectd) + pss_kb(subjects[i]->probe);
    for (size_t i = 0; i < count; i++)
        assert_int_equal(stop(subjects[i]->collectd, SIGTERM), 0);
}

static int ascending(const void *a, const void *b) {
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static size_t record_names(struct subject *it, const char *pattern) {
    launch(it, format("BENCH_RECORD=%s", scratch("all")));
    stop(it->collectd, SIGTERM);
    return occurrences(
        run("sort -u %s | tee %s | grep '%s'", scratch("all"), scratch("names"), pattern), "\n");
}

static const char *verdict(double figure, double target) {
    if (isnan(target))
        return "";
    return format("  target %g: %s", target, figure > target ? "MISSED" : "met");
}

static bool show_demand(const char *what, double figure, double limit) {
    printf("%-48s %5.1f%s\n", what, figure, verdict(figure, limit));
    return figure <= limit;
}

static void the_driver_is_asked_no_more_than_its_targets(void **state) {
    (void)state;
    struct nvidia_demand demand = nvidia_next_minute(true), limit = nvidia_demand_limit;
    probe_close();
    puts("8 H100s with a process each, every 10 s; mean over a minute");
    bool met = show_demand("Vendor calls a read", demand.calls, limit.calls);
    met &= show_demand("Field entries a read", demand.field_entries, limit.field_entries);
    met &= show_demand("Process lists a read", demand.process_lists, limit.process_lists);
    assert_true(met);
}

static void the_cost_is_within_its_targets(void **state) {
    (void)state;

    for (unsigned user = 0; user < USERS; user++)
        fake_user(1000 + user, format("user%u", user));
    for (unsigned pid = 1; pid <= large.processes; pid++)
        fake_process(pid, 1000 + pid % USERS, format("worker%u", pid), NULL);
    assert_int_equal(record_names(&large, " count worker"), 1000); /* MaxNames is full */
    size_t per_device = record_names(&usual, "^accel nvidia0 ");
    assert_true(per_device >= 40);

    struct {
        const char *what;
        double target, runs[RUNS];
    } rows[] = {{"CPU per value, against dispatching constants", 1.6, {0}},
                {"Vendor calls per value", 0.45, {0}},
                {"Memory over that baseline, MB", 2, {0}},
                {"CPU per value at ten times the size", 1.2, {0}},
                {"  baseline, us of CPU per value", NAN, {0}},
                {"  accel, us of CPU per value", NAN, {0}}};
    for (size_t i = 0; i < RUNS; i++) {
        const double *base = baseline.figures, *ours = usual.figures, *big = large.figures;
        measure((struct subject *[]){&baseline, &usual}, 2, READS);
        measure((struct subject *[]){&large}, 1, READS / 3);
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
               runs[RUNS - 1], verdict(runs[RUNS / 2], target));
        met &= !(runs[RUNS / 2] > target);
    }
    assert_true(met);
}

/* All that this collectd spends counts against the absent backends, its own wakeups included. */
static pid_t launch_absent(void) {
    const char *base = scratch("absent");
    run("mkdir -p %s/{class,module,bus/{pci,platform}/drivers}", scratch("root/sys"));
    write_file(format("%s/conf", base),
               "Hostname bench\nFQDNLookup false\nInterval %g\nBaseDir \"%s\"\nPluginDir \"%s\"\n"
               "LoadPlugin accel\n<Plugin accel>\nBackends jetson drm tenstorrent neuron gaudi\n"
               "SysRoot \"%s\"\nPauseFile pause\n</Plugin>\n",
               INTERVAL_MS / 1e3, base, absolute("build"), scratch("root"));
    pid_t collectd = start("exec /usr/sbin/collectd -f -C %s/conf >%s/log 2>&1", base, base);
    WAIT_UNTIL(strstr(read_file(format("%s/log", base)), "gaudi"));
    return collectd;
}

static void absent_backends_cost_under_a_tenth_of_a_present_one(void **state) {
    (void)state;
    double ratios[RUNS], read_us[RUNS];
    for (unsigned pid = 1; pid <= usual.processes; pid++)
        fake_process(pid, 1000, format("worker%u", pid), NULL);
    pid_t absent = launch_absent();
    launch(&usual, "");
    for (size_t i = 0; i < RUNS; i++) {
        double absent_us = cpu_us(absent), usual_us = cpu_us(usual.collectd) + cpu_us(usual.probe);
        poll(NULL, 0, READS / 3 * INTERVAL_MS);
        absent_us = cpu_us(absent) - absent_us;
        ratios[i] = absent_us / (cpu_us(usual.collectd) + cpu_us(usual.probe) - usual_us);
        read_us[i] = 3 * absent_us / READS;
    }
    assert_string_equal(try_run("pgrep -P %d", absent), "");
    qsort(ratios, RUNS, sizeof *ratios, ascending);
    qsort(read_us, RUNS, sizeof *read_us, ascending);
    printf("%-48s %5.3f (%.3f to %.3f)%s\n", "CPU of five absent backends, against one present",
           ratios[RUNS / 2], ratios[0], ratios[RUNS - 1], verdict(ratios[RUNS / 2], 0.1));
    printf("%-48s %5.0f\n", "  us of CPU a read, for all five", read_us[RUNS / 2]);
    assert_true(ratios[RUNS / 2] <= 0.1);
}

/* An argument picks the tests whose names match it as a pattern. */
int main(int argc, char **argv) {
    if (argc > 1)
        cmocka_set_test_filter(argv[1]);
    const struct CMUnitTest tests[] = {TEST(the_cost_is_within_its_targets),
                                       TEST(absent_backends_cost_under_a_tenth_of_a_present_one),
                                       TEST(the_driver_is_asked_no_more_than_its_targets)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
