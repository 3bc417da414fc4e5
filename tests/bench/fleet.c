/* fleet HOSTS DURATION SPREAD: each host is a collectd with the plugin and 8 stand-in devices, at
 * the default interval. They start over SPREAD seconds, and send for DURATION seconds through the
 * files in conf/ to a central collectd and to InfluxDB. It fails if a value is lost. */
#include "tests/support/fake_proc.h"
#include "tests/support/receivers.h"
#include "tests/support/stand_in.h"

#include <poll.h>
#include <signal.h>
#include <sys/statvfs.h>
#include <time.h>

#define MAX_HOSTS 200
#define DEVICES 8
#define DEVICE_W 400
#define DISK_PER_HOST 40e6

static unsigned hosts, duration_s, spread_s;

static double number(const char *text) {
    return strtod(text, NULL);
}

static void sleep_until(uint64_t time_ns) {
    while (now_ns() < time_ns)
        poll(NULL, 0, (int)((time_ns - now_ns()) / 1000000) + 1);
}

/* A process on each device; four users, each with a job on two devices of every host. */
static void set_up_devices(void) {
    const char *processes = "";
    stand_ins_attach();
    unsetenv("SIM_CALLS");
    for (unsigned i = 0; i < DEVICES; i++) {
        if (i % 2 == 0)
            fake_user(2000 + i / 2, format("user%u", i / 2));
        fake_process(9000 + i, 2000 + i / 2, "python3",
                     format("/system.slice/slurmstepd.scope/job_%u/step_0", 100 + i / 2));
        processes = format("%s %u.compute=%u:40000:50", processes, i, 9000 + i);
    }
    script("nvidia=%d watts=%d sampled=%d %s", DEVICES, DEVICE_W, DEVICE_W, processes);
}

/* write_log keeps the record of what it sends. */
static pid_t start_host(unsigned index, const char *senders) {
    return collectd_start(
        format("node%03u", index),
        format("LoadPlugin write_log\n%sPluginDir \"%s\"\nLoadPlugin accel\n<Plugin accel>\n"
               "Backends nvidia\nReportJobs true\nSysRoot \"%s\"\nPauseFile \"%s\"\n"
               "<Backend nvidia>\nLibrary \"%s\"\nCudaLibrary \"%s\"\n</Backend>\n</Plugin>\n",
               senders, absolute("build"), scratch("root"), scratch("pause"),
               absolute("build/sim/libnvidia-ml.so.1"), absolute("build/sim/libcuda.so.1")));
}

static void report_cost(const char *name, pid_t pid, double seconds) {
    printf("%s: %.1f %% of a core, %.0f MB at its peak\n", name,
           number(run("awk '{print $14 + $15}' /proc/%d/stat", pid)) /
               (double)sysconf(_SC_CLK_TCK) / seconds * 100,
           number(run("awk '/^VmHWM/ {print $2}' /proc/%d/status", pid)) * 1024 / 1e6);
}

/* Shows the top of its output. NULL if it had not ended after half a minute. */
static char *top(const char *arguments) {
    uint64_t begun_ns = now_ns();
    char *output = try_run("timeout 30 build/accel-top %s --dir %s", arguments, scratch("rrd"));
    bool ended = run_status != 124;
    printf("\n$ accel-top %s   # %s%.2f s\n", arguments, ended ? "" : "stopped after ",
           to_seconds(now_ns() - begun_ns));
    REQUIRE(!ended || run_status == 0);
    write_file(scratch("top"), "%s", output);
    printf("%s", run("head -n 7 %s", scratch("top")));
    return ended ? output : NULL;
}

static void view_the_fleet(time_t until) {
    const char *view = top(format("fleet --until %ld", until));
    REQUIRE(view);
    assert_int_equal(occurrences(view, format(" %d/%d ", DEVICES, DEVICES)), hosts);
}

/* Over a window in which every host was running. */
static void view_the_usage(time_t since, time_t until) {
    const char *usage = format("usage --by user --since %ld --until %ld", since, until);
    double true_kwh = (double)(until - since) * hosts * DEVICES * DEVICE_W / 3.6e6;
    top(usage);
    double kwh = number(run("build/accel-top %s --json --dir %s | jq '[.usage[].kwh] | add'", usage,
                            scratch("rrd")));
    printf("%.3f kWh in all; the devices used %.3f\n", kwh, true_kwh);
    /* A read at the window's edge may be booked an interval later. */
    assert_near(kwh, true_kwh, true_kwh * 10 / (double)(until - since));
}

/* Its own count, which it takes once an interval. */
static double accepted_by_central(void) {
    const char *file = scratch("rrd/central/network/total_values-dispatch-accepted.rrd");
    return number(run("rrdtool lastupdate %s | sed -n 's/.*: //p'", file));
}

static void the_fleet_loses_no_value(void **state) {
    (void)state;
    struct statvfs disk;
    REQUIRE(statvfs(scratch("."), &disk) == 0);
    if ((double)disk.f_bavail * (double)disk.f_frsize < 2 * hosts * DISK_PER_HOST)
        fail_msg("TMPDIR needs %.1f GB free", 2 * hosts * DISK_PER_HOST / 1e9);
    printf("%u hosts of %d devices for %u s, started over %u s, on %ld cores\nload before: %s",
           hosts, DEVICES, duration_s, spread_s, sysconf(_SC_NPROCESSORS_ONLN),
           read_file("/proc/loadavg"));
    set_up_devices();
    struct receiver central = receiver_central(), influxdb = receiver_influxdb();
    const char *senders = format("%s%s", central.sender, influxdb.sender);

    pid_t pids[MAX_HOSTS] = {0};
    uint64_t begun_ns = now_ns();
    for (unsigned i = 0; i < hosts; i++) {
        sleep_until(begun_ns + i * SECOND_NS * spread_s / hosts);
        pids[i] = start_host(i, senders);
    }
    time_t since = time(NULL) / 10 * 10 + 30;
    sleep_until(now_ns() + 20 * SECOND_NS);
    assert_contains(read_file(scratch("node000.log")), "accel_job-slurm_100");
    sleep_until(begun_ns + duration_s * SECOND_NS);
    time_t until = time(NULL) / 10 * 10 - 20;
    printf("load after: %s", read_file("/proc/loadavg"));
    report_cost("central collectd", central.pid, duration_s);
    report_cost("influxd", influxdb.pid, duration_s);
    top(format("fleet --flush %s", scratch("central.sock")));
    for (unsigned i = 0; i < hosts; i++)
        kill(pids[i], SIGTERM);
    for (unsigned i = 0; i < hosts; i++)
        assert_int_equal(stop(pids[i], 0), 0);

    sleep_until(now_ns() + 15 * SECOND_NS); /* for the central's next count of what it accepted */
    size_t central_drops = udp_queue(central.port).dropped_packets;
    assert_int_equal(stop(central.pid, SIGTERM), 0);
    char *counts = run("tests/bench/fleet-count %s", scratch("."));
    printf("\n%s", strchr(counts, '\n') + 1);
    double sent = strtod(counts, &counts), numbers = strtod(counts, &counts);
    double unsound_files = number(counts), accepted = accepted_by_central();
    double stored = (double)influx_count();
    printf("central collectd: %.0f values sent, %.0f accepted, %zu packets dropped\n%s", sent,
           accepted, central_drops, central_complaints());
    printf("InfluxDB: %.0f numbers sent, %.0f stored, %zu packets dropped\n", numbers, stored,
           udp_queue(influxdb.port).dropped_packets);
    view_the_usage(since, until);
    view_the_fleet(until);
    run("rm -rf %s", scratch("rrd")); /* it can take longer than the teardown waits */
    REQUIRE(sent > 0 && accepted == sent && unsound_files == 0 && !*central_complaints());
    REQUIRE(stored == numbers);
}

int main(int argc, char **argv) {
    if (argc == 4) {
        hosts = (unsigned)strtoul(argv[1], NULL, 10);
        duration_s = (unsigned)strtoul(argv[2], NULL, 10);
        spread_s = (unsigned)strtoul(argv[3], NULL, 10);
    }
    if (!hosts || hosts > MAX_HOSTS || duration_s < 90 || duration_s > 1800 || spread_s > 10) {
        fprintf(stderr, "HOSTS must be 1 to %d, DURATION 90 to 1800, and SPREAD 0 to 10\n",
                MAX_HOSTS);
        return 2;
    }
    setvbuf(stdout, NULL, _IOLBF, 0);
    const struct CMUnitTest tests[] = {TEST(the_fleet_loses_no_value)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
