#include "tests/support/top_tree.h"

#include <utime.h>

#define STEP_S 10
#define GIB 1073741824.0

void top_set_clock(int64_t time) {
    char *path = scratch("clock");
    write_file(path, "%s", "");
    REQUIRE(utime(path, &(struct utimbuf){time, time}) == 0);
    setenv("FROZEN_CLOCK", path, 1);
}

int64_t fresh_end(void) {
    static int64_t end;
    if (access(scratch("clock"), F_OK) != 0) {
        end = time(NULL) / STEP_S * STEP_S;
        top_set_clock(end);
    }
    return end;
}

void tree_series(const char *series, struct samples samples) {
    char *path = scratch("rrd/%s.rrd", series);
    const char *name = strrchr(series, '/') + 1;
    bool is_total =
        text_starts(name, "derive-") || text_starts(name, "total_") || text_starts(name, "errors-");
    int count = samples.count ? samples.count : 60;
    write_file(path, "%s", "");
    unlink(path);
    FILE *commands = fopen(scratch("rrdtool-commands"), "ae");
    REQUIRE(commands);
    int64_t start = samples.end - (int64_t)count * STEP_S;
    fprintf(commands, "create %s -b %lld -s %d DS:value:%s:%d:U:U", path, (long long)start - 1,
            STEP_S, is_total ? "DERIVE" : "GAUGE", 2 * STEP_S);
    static const char *const functions[] = {"AVERAGE", "MIN", "MAX"};
    static const char *const shapes[] = {"1:1200", "7:1235", "50:1210", "223:1202", "2635:1201"};
    for (size_t i = 0; i < COUNT_OF(shapes) * COUNT_OF(functions); i++)
        fprintf(commands, " RRA:%s:0.1:%s", functions[i % 3], shapes[i / 3]);
    fprintf(commands, "\nupdate %s %lld:%s", path, (long long)start, is_total ? "0" : "U");
    double total = 0;
    for (int back = count - 1; back >= 0; back--) {
        double value = samples.at ? samples.at(back) : samples.value;
        fprintf(commands, " %lld:", (long long)samples.end - (long long)back * STEP_S);
        if (isnan(value))
            fputs("U", commands);
        else
            fprintf(commands, "%.15g", is_total ? total += value * STEP_S : value);
    }
    fputs("\n", commands);
    fclose(commands);
}

struct constant {
    const char *name;
    double value;
};

static void add_constants(const char *folder, const char *suffix, const struct constant *it,
                          int64_t end) {
    for (; it->name; it++)
        tree_series(format("%s/%s%s", folder, it->name, suffix),
                    (struct samples){.end = end, .value = it->value});
}

void tree_device(const char *host, const char *device, int state, int64_t end) {
    const struct constant series[] = {{"gauge-state", state},
                                      {"gauge-info-model-Model_X1", 1},
                                      {"percent-utilization", 87},
                                      {"percent-memory_used", 25},
                                      {"memory-used", 20 * GIB},
                                      {"bytes-memory_total", 80 * GIB},
                                      {"power-draw", 412.5},
                                      {"power-limit", 700},
                                      {"temperature-core", 56},
                                      {"frequency-core", 1.98e9},
                                      {0}};
    add_constants(format("%s/accel-%s", host, device), "", series, end);
}

void tree_process(const char *host, const char *owner, const char *command, int pid, double gib,
                  int64_t end) {
    const struct constant series[] = {{"count-", 1},    {"gauge-pid-", pid}, {"memory-", gib * GIB},
                                      {"percent-", 40}, {"power-", 200},     {0}};
    add_constants(format("%s/accel_proc-%s", host, owner), command, series, end);
}

void tree_write(void) {
    char *commands = scratch("rrdtool-commands");
    if (access(commands, F_OK) == 0)
        assert_lacks(run("rrdtool - <%s", commands), "ERROR");
    unlink(commands);
}

char *top(const char *arguments) {
    tree_write();
    char *output = try_run("LC_ALL=C.UTF-8 " TOP " --dir %s %s 2>%s", scratch("rrd"), arguments,
                           scratch("errors"));
    if (run_status > 3)
        fail_msg("accel-top %s ended with %d:\n%s", arguments, run_status, top_errors());
    return output;
}

char *top_errors(void) {
    return read_file(scratch("errors"));
}

char *top_query(const char *arguments, const char *filter) {
    write_file(scratch("json"), "%s", top(format("%s --json", arguments)));
    char *answer = run("jq -c '%s' %s", filter, scratch("json"));
    return text_cut(&answer, '\n');
}
