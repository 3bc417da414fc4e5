#include "tests/support/top_books.h"

#define STEP_S 10

void books_line(const char *host, const char *stem, const char *line) {
    char *path = scratch("accel-journal/%s/%s.log", host, stem);
    if (access(path, F_OK) != 0)
        write_file(path, "%s", "");
    FILE *file = fopen(path, "ae");
    REQUIRE(file);
    fprintf(file, "%s\n", line);
    fclose(file);
}

char *books_day(int64_t time) {
    char day[32];
    struct tm date;
    strftime(day, sizeof day, "%Y-%m-%d", gmtime_r(&(time_t){time}, &date));
    return format("%s", day);
}

static void write_records(struct books_use use, bool with_device) {
    const char *host = use.host ? use.host : "n1", *device = use.device ? use.device : "nvidia0";
    for (int64_t from = use.from, to; from < use.to; from = to) {
        to = (int64_t)min_u64(use.to, (from / HOUR + 1) * HOUR);
        double ms = 1000 * (double)(to - from);
        const char *stem = use.open && to == use.to ? "now" : books_day(from);
        char *place = format("host=%s from=%lld to=%lld device=%s", host, (long long)from,
                             (long long)to, device);
        char *times = format("allocated_ms=%.0f held_ms=%.0f busy_ms=%.0f", use.allocated * ms,
                             use.held * ms, use.busy * ms);
        books_line(host, stem,
                   format("kind=use %s %s energy_mj=%.0f %s end=1", place, use.names,
                          use.watts * ms, times));
        if (with_device)
            books_line(host, stem,
                       format("kind=device %s seen_ms=%.0f %s end=1", place, ms, times));
    }
}

void books_use(struct books_use use) {
    write_records(use, false);
}

void books_use_alone(struct books_use use) {
    write_records(use, true);
}

void books_total(const char *series, const char *template, int64_t start, double first_value,
                 const struct books_stretch *stretches) {
    char *path = scratch("rrd/%s.rrd", series);
    write_file(path, "%s", "");
    unlink(path);
    FILE *commands = fopen(scratch("rrdtool-commands"), "ae");
    REQUIRE(commands);
    fprintf(commands, "create %s -b %lld -s %d ", path, (long long)start - 1, STEP_S);
    if (template)
        fprintf(commands, "--template %s", template);
    else
        fputs("DS:value:DERIVE:20:0:U RRA:AVERAGE:0.1:1:1200 RRA:AVERAGE:0.1:7:1235 "
              "RRA:AVERAGE:0.1:50:1210 RRA:AVERAGE:0.1:223:1202 RRA:AVERAGE:0.1:2635:1201",
              commands);
    fprintf(commands, "\nupdate %s %lld:%.0f", path, (long long)start, first_value);
    double total = first_value;
    int64_t time = start, written = 0;
    for (const struct books_stretch *it = stretches; it->until; it++)
        while (time < it->until) {
            time += STEP_S;
            total += it->per_s * STEP_S;
            if (!it->silent && ++written % 5000 == 0)
                fprintf(commands, "\nupdate %s", path);
            if (!it->silent)
                fprintf(commands, " %lld:%.0f", (long long)time, total);
        }
    fputs("\n", commands);
    fclose(commands);
}

char *books_window(int64_t from, int64_t to) {
    return format("--since %lld --until %lld", (long long)from, (long long)to);
}
