#include "tests/support/daemon.h"

#include "tests/support/stand_in.h"

#include <glob.h>
#include <inttypes.h>
#include <signal.h>

#define CLOCK_SERIES "load/load"

static double started_s;

static const char *or_empty(const char *text) {
    return text ? text : "";
}

static char *stand_in_blocks(void) {
    char *blocks = format("%s", "");
    for (enum vendor_id id = 0; id < VENDOR_COUNT; id++)
        for (char *rest = stand_in_options(id); *rest && !vendor_is_add_on(id);) {
            char *value = text_cut(&rest, ' ');
            const char *name = text_cut(&value, '=');
            blocks = format("%s<Backend \"%s\">\n%s \"%s\"\n</Backend>\n", blocks, vendors[id].name,
                            name, value);
        }
    return blocks;
}

void daemon_configure(struct daemon *daemon) {
    if (!(daemon->interval_s > 0))
        daemon->interval_s = 0.5;
    stand_ins_attach();
    write_file(scratch("collectd.conf"),
               "Hostname \"" TEST_HOST "\"\nFQDNLookup false\nInterval %g\nBaseDir \"%s\"\n"
               "LoadPlugin logfile\n<Plugin logfile>\nFile \"%s\"\nLogLevel info\n"
               "PrintSeverity true\n</Plugin>\n"
               "LoadPlugin load\nLoadPlugin csv\n<Plugin csv>\nDataDir \"%s\"\n</Plugin>\n%s\n"
               "PluginDir \"%s\"\nLoadPlugin accel\n<Plugin accel>\nSysRoot \"%s\"\n"
               "Backends %s\nPauseFile \"%s\"\nAllocationDir \"%s\"\n"
               "%s<Backend \"nvidia\">\n%s\n</Backend>\n%s\n</Plugin>\n",
               daemon->interval_s, scratch("."), scratch("log"), scratch("csv"),
               or_empty(daemon->extra),
               daemon->plugin_folder ? daemon->plugin_folder : absolute("build"), scratch("root"),
               daemon->backends ? daemon->backends : "nvidia", scratch("pause"), scratch("jobs"),
               stand_in_blocks(), or_empty(daemon->nvidia), or_empty(daemon->options));
}

void daemon_start(struct daemon *daemon) {
    daemon_configure(daemon);
    started_s = to_seconds(clock_ns(CLOCK_REALTIME));
    daemon->pid = start("exec /usr/sbin/collectd -f -C %s >>%s 2>&1", scratch("collectd.conf"),
                        scratch("stderr"));
    daemon_wait_reads(1);
}

void daemon_stop(struct daemon *daemon) {
    daemon_wait_reads(1);
    uint64_t asked_ns = now_ns();
    assert_int_equal(stop(daemon->pid, SIGTERM), 0);
    assert_near(to_seconds(now_ns() - asked_ns), 0, 2);
    assert_no_gap(daemon, CLOCK_SERIES);
    assert_lacks(daemon_log(), "Value too old");
    assert_lacks(daemon_log(), "Dataset not found");
}

void daemon_run_briefly(struct daemon daemon) {
    run("rm -rf %s", scratch("csv"));
    daemon_start(&daemon);
    WAIT_UNTIL(count_of("accel_backend-nvidia/response_time-read") >= 2);
    daemon_stop(&daemon);
}

char *daemon_log(void) {
    return read_file(scratch("log"));
}

void daemon_wait_reads(size_t reads) {
    wait_for_more(CLOCK_SERIES, reads);
}

char *daemon_check(const char *options) {
    char *line = try_run(
        "mkdir -p %s; build/accel-top check --dir %s --journal %s --host " TEST_HOST " %s 2>&1",
        scratch("no-rrd"), scratch("no-rrd"), scratch("accel-journal"), options);
    return format("%d %s", run_status, line);
}

void daemon_kernel_says(const char *text) {
    const char *log = scratch("root/dev/kmsg");
    run("mkdir -p %s; echo '4,%zu,%" PRIu64 ",-;%s' >>%s", scratch("root/dev"),
        occurrences(read_file(log), "\n"), now_ns() / 1000, text, log);
}

char *daemon_probes(const struct daemon *daemon, const char *backend) {
    return run("pgrep -P %d -f 'accel-probe .* %s$' || [ $? = 1 ]", daemon->pid, backend);
}

static double *room_for(size_t count) {
    return (double *)(void *)format("%*s", (int)((count + 1) * sizeof(double)), "");
}

struct points points_parse(char *text) {
    size_t lines = occurrences(text, "\n");
    struct points points = {0, room_for(lines), room_for(lines)};
    while (lines--) {
        char *line = text_cut(&text, '\n');
        if (text_starts(line, "epoch"))
            continue;
        points.times[points.count] = strtod(text_cut(&line, ','), NULL);
        points.values[points.count++] = strtod(line, NULL);
    }
    return points;
}

struct points points_of(const char *series) {
    char *text = format("%s", "");
    glob_t days;
    if (glob(scratch("csv/" TEST_HOST "/%s-[0-9][0-9][0-9][0-9]-*", series), 0, NULL, &days) == 0) {
        for (size_t i = 0; i < days.gl_pathc; i++)
            text = format("%s%s", text, read_file(days.gl_pathv[i]));
        globfree(&days);
    }
    return points_parse(text);
}

size_t count_of(const char *series) {
    return points_of(series).count;
}

void wait_for_more(const char *series, size_t more) {
    size_t until = count_of(series) + more;
    WAIT_UNTIL(count_of(series) >= until);
}

double last_of(const char *series) {
    struct points points = points_of(series);
    return points.count ? points.values[points.count - 1] : (double)NAN;
}

size_t times_at(const char *series, double value) {
    struct points points = points_of(series);
    size_t count = 0;
    for (size_t i = 0; i < points.count; i++)
        count += points.values[i] == value;
    return count;
}

void assert_never_falls(const char *series) {
    struct points points = points_of(series);
    REQUIRE(points.count > 1);
    for (size_t i = 1; i < points.count; i++)
        if (!(points.values[i] >= points.values[i - 1]))
            fail_msg("%s fell from %f to %f", series, points.values[i - 1], points.values[i]);
}

void assert_within(const char *series, double low, double high) {
    struct points points = points_of(series);
    REQUIRE(points.count > 0);
    for (size_t i = 0; i < points.count; i++)
        if (points.values[i] < low || points.values[i] > high)
            fail_msg("%s was %f at read %zu, not %f to %f", series, points.values[i], i, low, high);
}

void assert_no_gap(const struct daemon *daemon, const char *series) {
    struct points points = points_of(series);
    REQUIRE(points.count > 1);
    for (size_t i = 1; i < points.count; i++)
        if (points.times[i - 1] > started_s &&
            points.times[i] - points.times[i - 1] > 1.9 * daemon->interval_s)
            fail_msg("%s has a gap of %.2f s at read %zu", series,
                     points.times[i] - points.times[i - 1], i);
}
