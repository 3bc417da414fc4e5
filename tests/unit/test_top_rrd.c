/* The RRD reader against rrdtool itself. */
#include "cli/rrd/file.h"
#include "tests/support/top_tree.h"

#include <fcntl.h>

#define FILES 40

static const char *const functions[] = {"AVERAGE", "MIN", "MAX"};

static int pick(uint64_t *seed, int low, int high) {
    return low + (int)random_below(seed, high - low + 1);
}

/* Short rings that wrap, uneven times, silences past the heartbeat, and unknown values. */
static char *random_file(uint64_t seed) {
    static const char *const types[] = {"GAUGE", "DERIVE", "COUNTER", "ABSOLUTE"};
    char *path = scratch("random.rrd");
    int step_s = pick(&seed, 1, 60), type = pick(&seed, 0, 3), steps = 1;
    bool two_sources = pick(&seed, 0, 3) == 0;
    long long time = LONG_AGO + pick(&seed, 0, 9999), total = 0;
    char *commands = format("create %s -b %lld -s %d DS:value:%s:%d:U:U%s", path, time, step_s,
                            types[type], 2 * step_s, two_sources ? " DS:other:GAUGE:99:U:U" : "");
    for (int sizes = pick(&seed, 1, 4); sizes--; steps *= pick(&seed, 2, 5))
        for (int f = 0, rows = pick(&seed, 3, 80); f < 3; f++)
            commands = format("%s RRA:%s:0.%d:%d:%d", commands, functions[f], pick(&seed, 1, 9),
                              steps, rows);
    commands = format("%s\nupdate %s", commands, path);
    for (int updates = pick(&seed, 1, 400); updates--;) {
        time += pick(&seed, 0, 30) ? pick(&seed, 1, step_s * 3 / 2) : pick(&seed, 3, 40) * step_s;
        total += pick(&seed, 0, 1000000);
        const char *value = !pick(&seed, 0, 25) ? "U"
                            : type              ? format("%lld", total)
                                                : format("%.3f", pick(&seed, -9000, 99000) / 7.0);
        commands = format("%s %lld:%s%s", commands, time, value, two_sources ? ":5" : "");
    }
    write_file(scratch("rrdtool-commands"), "%s\n", commands);
    tree_write();
    return path;
}

static double number_in(const char *text) {
    char *end;
    double value = strtod(text, &end);
    return end == text ? UNKNOWN : value;
}

/* Gives how many rows were known. */
static size_t compare_archive(const char *path, struct rrd rrd, struct rrd_archive archive) {
    struct window window = {rrd.updated - rrd.updated % archive.step_s, archive.step_s,
                            archive.rows};
    struct bucket buckets[80];
    rrd.archives[0] = archive;
    rrd.archive_count = 1;
    rrd_read(&rrd, archive.function, window, buckets);
    char *rows =
        run("rrdtool fetch %s %s -r %lld -s %lld -e %lld", path, functions[archive.function],
            (long long)archive.step_s, (long long)window_start(window), (long long)window.end - 1);
    text_cut(&rows, '\n');
    text_cut(&rows, '\n');
    size_t known = 0;
    for (size_t i = 0; i < window.count; i++) {
        char *row = text_cut(&rows, '\n');
        assert_int_equal(number_in(text_cut(&row, ':')),
                         window_start(window) + (int64_t)(i + 1) * window.step_s);
        assert_near(buckets[i].value, number_in(row), fabs(number_in(row)) * 1e-9);
        known += !isnan(buckets[i].value);
    }
    return known;
}

static void reader_agrees_with_fetch_and_lastupdate(void **state) {
    (void)state;
    size_t known = 0;
    for (uint64_t seed = 1; seed <= FILES; seed++) {
        char *path = random_file(seed);
        struct rrd rrd;
        assert_null(rrd_open_at(&rrd, AT_FDCWD, path));
        char *last = run("rrdtool lastupdate %s | tail -n 1", path);
        assert_int_equal(rrd.updated, number_in(text_cut(&last, ':')));
        assert_near(rrd.last, number_in(last), 0);
        /* Each size once, with the functions in turn. */
        for (size_t i = seed % 3; i < rrd.archive_count; i += 3)
            known += compare_archive(path, rrd, rrd.archives[i]);
        rrd_release(&rrd);
    }
    assert_true(known > 1000);
}

static double one_spike(int back) {
    return back == 2000 ? 1100 : 100;
}

static void window_across_archives_counts_each_second_once(void **state) {
    (void)state;
    struct rrd rrd;
    tree_series("h/p/power-draw",
                (struct samples){.end = LONG_AGO, .count = 3000, .at = one_spike});
    tree_write();
    assert_null(rrd_open_at(&rrd, AT_FDCWD, scratch("rrd/h/p/power-draw.rrd")));
    struct bucket mean = rrd_span(&rrd, RRD_AVERAGE, LONG_AGO - 25000, LONG_AGO + 500);
    assert_near(mean.known_s, 25000, 0);
    assert_near(mean.value, 100.4, 1e-9);
    assert_near(rrd_span(&rrd, RRD_MAX, LONG_AGO - 25000, LONG_AGO).value, 1100, 0);
    assert_int_equal(rrd_step_at(&rrd, LONG_AGO - 100), 10);
    assert_int_equal(rrd_step_at(&rrd, LONG_AGO - 25000), 70);
    rrd_release(&rrd);
}

static void damaged_headers_are_refused_or_read_within_bounds(void **state) {
    (void)state;
    static char whole[148648], damaged[sizeof whole];
    tree_series("h/p/power-draw", (struct samples){.end = LONG_AGO, .value = 1});
    tree_write();
    int fd = open(scratch("rrd/h/p/power-draw.rrd"), O_RDWR | O_CLOEXEC);
    assert_int_equal(read(fd, whole, sizeof whole), sizeof whole);
    size_t refused = 0, trials = 3000;
    for (uint64_t seed = 1; trials--;) {
        struct rrd rrd;
        struct bucket buckets[50];
        memcpy(damaged, whole, 4096);
        for (int i = 0; i < 4; i++)
            damaged[random_below(&seed, 3496)] = (char)random_below(&seed, 256);
        assert_int_equal(pwrite(fd, damaged, 4096, 0), 4096);
        if (rrd_open_at(&rrd, AT_FDCWD, scratch("rrd/h/p/power-draw.rrd"))) {
            refused++;
            continue;
        }
        rrd_read(&rrd, RRD_MAX, (struct window){LONG_AGO, 1000, 50}, buckets);
        for (size_t i = 0; i < COUNT_OF(buckets); i++)
            assert_true(buckets[i].known_s <= 1000);
        rrd_release(&rrd);
    }
    close(fd);
    assert_in_range(refused, 100, 2900);
}

static void rows_too_large_to_be_summed_are_unknown(void **state) {
    (void)state;
    struct rrd rrd;
    const char *path = scratch("huge.rrd");
    run("rrdtool create %s -b 1799999999 -s 1 DS:value:GAUGE:2:U:U RRA:AVERAGE:0.1:1:9 && rrdtool "
        "update %s 1800000000:5 1800000001:-1.7e308 1800000002:1.7e308",
        path, path);
    assert_null(rrd_open_at(&rrd, AT_FDCWD, path));
    struct bucket bucket = rrd_span(&rrd, RRD_AVERAGE, 1799999999, 1800000002);
    rrd_release(&rrd);
    assert_near(bucket.value, 5, 0);
    assert_near(bucket.known_s, 1, 0);
    assert_near(rrd.last, NAN, 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {TEST(reader_agrees_with_fetch_and_lastupdate),
                                       TEST(window_across_archives_counts_each_second_once),
                                       TEST(damaged_headers_are_refused_or_read_within_bounds),
                                       TEST(rows_too_large_to_be_summed_are_unknown)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
