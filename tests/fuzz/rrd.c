/* RRD files, as accel-top reads them. */
#include "cli/rrd/file.h"
#include "tests/fuzz/fuzz.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

/* However a window is divided, its rows cover the same time, and none of it twice. */
static void check_window(struct rrd *rrd, enum rrd_function function, int64_t end, int64_t step_s) {
    struct bucket buckets[7];
    struct window window = {end, step_s, COUNT_OF(buckets)};
    double known_s = 0;
    rrd_read(rrd, function, window, buckets);
    for (const struct bucket *bucket = buckets; bucket < buckets + window.count; bucket++) {
        CHECK(bucket->known_s > 0 ? isfinite(bucket->value) : isnan(bucket->value));
        CHECK(bucket->known_s <= (double)step_s);
        known_s += bucket->known_s;
    }
    CHECK(rrd_span(rrd, function, window_start(window), end).known_s == known_s);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    char path[32];
    int fd = memfd_create("rrd", 0);
    CHECK(fd >= 0 && write(fd, data, size) == (ssize_t)size);
    text_format(path, sizeof path, "/proc/self/fd/%d", fd);
    struct rrd rrd;
    const char *problem = rrd_open_at(&rrd, AT_FDCWD, path);
    close(fd);
    if (problem) {
        CHECK(*problem);
        return 0;
    }
    CHECK(rrd.step_s > 0 && rrd.heartbeat_s >= 0 && rrd.updated >= 0 && !isinf(rrd.last));
    CHECK(rrd_step_at(&rrd, rrd.updated - 100) > 0);
    for (enum rrd_function function = 0; function < RRD_OTHER; function++) {
        check_window(&rrd, function, rrd.updated + 3, rrd.step_s);
        check_window(&rrd, function, rrd.updated - 25, 61);
    }
    check_window(&rrd, RRD_AVERAGE, 1800000000, 365 * INT64_C(86400));
    rrd_release(&rrd);
    return 0;
}
