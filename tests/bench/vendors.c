/* What vendors other than NVIDIA cost under a real collectd: AMD's search for processes on a
 * crowded host, and the probes of vendors that are absent. */
#include "tests/bench/tally.h"
#include "tests/support/amd_tree.h"

#include <poll.h>
#include <signal.h>

#define DEVICES 8
#define INTERVAL_MS 200
#define READS 20 /* in a run */
#define RUNS 5
#define MOST_TIMES_NVIDIA 4

struct subject {
    pid_t collectd, probe;
    struct tally *tally;
};

static struct subject launch(const char *name, const char *plugin, const char *options) {
    const char *base = scratch("%s", name);
    run("rm -rf %s", base);
    write_file(
        format("%s/conf", base),
        "Hostname bench\nFQDNLookup false\nInterval %g\nBaseDir \"%s\"\nPluginDir \"%s\"\n"
        "LoadPlugin bench\nPluginDir \"%s\"\nLoadPlugin accel\n<Plugin accel>\nSysRoot \"%s\"\n"
        "PauseFile pause\n%s\n<Backend nvidia>\nLibrary \"%s\"\n</Backend>\n</Plugin>\n",
        INTERVAL_MS / 1e3, base, absolute("build/bench"), plugin, scratch("root"), options,
        absolute("build/bench/libnvidia-ml.so.1"));
    setenv("BENCH_TALLY", format("%s/tally", base), 1);
    struct subject it = {.tally = tally_map()};
    it.collectd = start(
        "BENCH_DEVICES=%d BENCH_PROCESSES=%d exec /usr/sbin/collectd -f -C %s/conf >%s/log 2>&1",
        DEVICES, DEVICES, base, base);
    WAIT_UNTIL(it.tally->values > 3000);
    it.probe = (pid_t)strtol(run("pgrep -P %d", it.collectd), NULL, 10);
    return it;
}

static double cpu_ms(pid_t pid) {
    clockid_t clock;
    REQUIRE(clock_getcpuclockid(pid, &clock) == 0);
    return (double)clock_ns(clock) / 1e6;
}

static double total_ms(const struct subject *it) {
    return cpu_ms(it->collectd) + cpu_ms(it->probe);
}

static int ascending(const void *a, const void *b) {
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

/* Gives each card one of its processes. */
static pid_t start_crowd(const char *manner) {
    unlink(scratch("pids"));
    pid_t crowd = start("exec build/bench/crowd %s >%s", manner, scratch("pids"));
    WAIT_UNTIL(strchr(read_file(scratch("pids")), '\n'));
    char *pids = read_file(scratch("pids"));
    for (unsigned index = 0; index < DEVICES; index++)
        REQUIRE(sim_card_write(scratch("root"),
                               &(struct sim_card){index, 0.5, 400, .kfd = text_cut(&pids, ' ')}));
    return crowd;
}

/* Side by side, so that a change in the machine's speed meets both alike. */
static double compare_among(const char *manner) {
    double ratios[RUNS], read_ms[RUNS];
    pid_t crowd = start_crowd(manner);
    struct subject amd = launch("amd", absolute("build"), "Backends amd");
    struct subject nvidia = launch("nvidia", absolute("build"), "Backends nvidia");
    for (size_t i = 0; i < RUNS; i++) {
        double amd_ms = total_ms(&amd), nvidia_ms = total_ms(&nvidia);
        uint64_t values = amd.tally->values;
        poll(NULL, 0, READS * INTERVAL_MS);
        read_ms[i] = (total_ms(&amd) - amd_ms) / READS;
        ratios[i] = read_ms[i] * READS / (total_ms(&nvidia) - nvidia_ms);
        assert_true(amd.tally->values - values > (uint64_t)READS * DEVICES * 20); /* it kept up */
    }
    stop(amd.collectd, SIGTERM);
    stop(nvidia.collectd, SIGTERM);
    stop(crowd, SIGTERM);
    qsort(ratios, RUNS, sizeof *ratios, ascending);
    qsort(read_ms, RUNS, sizeof *read_ms, ascending);
    printf("8 AMD cards against 8 NVIDIA, among 2,000 %-9s %5.2f  (%.2f to %.2f; %.1f ms a read)  "
           "target %d\n",
           manner, ratios[RUNS / 2], ratios[0], ratios[RUNS - 1], read_ms[RUNS / 2],
           MOST_TIMES_NVIDIA);
    return ratios[RUNS / 2];
}

static void amd_among_a_crowd_costs_at_most_four_times_nvidia(void **state) {
    (void)state;
    run("mkdir -p %s && ln -s /proc %s", scratch("root"), scratch("root/proc"));
    double asleep = compare_among("asleep");
    double awake = compare_among("awake");
    assert_true(asleep <= MOST_TIMES_NVIDIA && awake <= MOST_TIMES_NVIDIA);
}

static size_t starts(void) {
    return occurrences(read_file(scratch("starts")), "\n");
}

/* The plugin's folder has a probe that notes its starts. An absent backend is tried again within a
 * minute or not at all, so one minute shows the hour. */
static void no_probe_starts_for_absent_vendors_after_the_first_minute(void **state) {
    (void)state;
    write_file(scratch("plugin/accel-probe"), "#!/bin/sh\necho \"$*\" >>%s\nexec %s \"$@\"\n",
               scratch("starts"), absolute("build/accel-probe"));
    run("cp build/accel.so %s && chmod +x %s && mkdir -p %s", scratch("plugin"),
        scratch("plugin/accel-probe"), scratch("root/proc"));
    write_file(scratch("root/sys/class/drm/card0/device/uevent"), "DRIVER=nvidia\n");
    struct subject host = launch("host", scratch("plugin"), "");
    poll(NULL, 0, 60 * 1000);
    size_t first = starts();
    poll(NULL, 0, 61 * 1000);
    size_t later = starts() - first;
    printf("Probes started on an NVIDIA host, second minute against first  %zu / %zu  target 0\n",
           later, first);
    assert_int_equal(later, 0);

    amd_sim_card(0);
    WAIT_UNTIL(*try_run("pgrep -P %d -f 'accel-probe .* amd$'", host.collectd));
}

/* An argument picks the tests whose names match it as a pattern. */
int main(int argc, char **argv) {
    setlinebuf(stdout);
    if (argc > 1)
        cmocka_set_test_filter(argv[1]);
    const struct CMUnitTest tests[] = {
        TEST(amd_among_a_crowd_costs_at_most_four_times_nvidia),
        TEST(no_probe_starts_for_absent_vendors_after_the_first_minute)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
