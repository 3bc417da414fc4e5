#include "tests/support/top_night.h"

#define SAMPLES (4 * 8640)

static int64_t last_after_night;

static bool during(int back, int64_t from, int64_t seconds) {
    int64_t time = last_after_night - INT64_C(10) * back;
    return time > from && time - from <= seconds;
}

static bool is_hot(int back) {
    return during(back, HOT_AT, 1200);
}

static double heat(int back) {
    return is_hot(back) ? 99 : 56;
}

static double heat_throttle(int back) {
    return is_hot(back);
}

static double xids(int back) {
    return during(back, FIRST_XID_AT, 10) || during(back, SECOND_XID_AT, 10) ? 0.1 : 0;
}

static double last_xid(int back) {
    if (during(back, SECOND_XID_AT, INT32_MAX))
        return 31;
    return during(back, FIRST_XID_AT, INT32_MAX) ? 13 : (double)NAN;
}

static double narrowed(int back) {
    return during(back, NARROW_AT, INT32_MAX) ? 4 : 16;
}

/* The plugin raises a condition's series once that has lasted its time. */
static double judged_narrow(int back) {
    return during(back, NARROW_AT + 60, INT32_MAX);
}

static double judged_straggler(int back) {
    return during(back, STRAGGLER_AT + 300, 1500);
}

static double ecc_burst(int back) {
    return during(back, ECC_AT, 120) ? 0.1 : 0;
}

static double ecc_since_load(int back) {
    return during(back, ECC_AT, INT32_MAX) ? 12 : 0;
}

static double jittering_clock(int back) {
    return 1.98e9 - back % 7 * 15e6;
}

static double straggling_clock(int back) {
    return during(back, STRAGGLER_AT, 1800) ? 1.2e9 : jittering_clock(back);
}

static double lost_state(int back) {
    return during(back, LOST_AT, 600) ? 6 : 0;
}

static double links_to_the_lost(int back) {
    return during(back, LOST_AT, 600) ? 2 : 0;
}

static double load_until_lost(int back) {
    return during(back, LOST_AT, 600) ? (double)NAN : 87;
}

static double paused_state(int back) {
    return during(back, HOT_AT, 3000) ? 2 : 0;
}

struct planted {
    const char *series;
    double value;
    double (*at)(int back);
};

static void plant(const struct planted *it, size_t count, int64_t end) {
    for (; count--; it++)
        tree_series(it->series, (struct samples){end, SAMPLES, it->value, it->at});
    tree_write();
}

void tree_night(int64_t night, int64_t end) {
    static const struct planted healthy[] = {
        {"gpu/gauge-state", 0, NULL},          {"gpu/bool-straggler", 0, NULL},
        {"gpu/percent-utilization", 87, NULL}, {"gpu/frequency-core", 0, jittering_clock},
        {"gpu/temperature-core", 56, NULL},    {"gpu/bool-throttle_thermal", 0, NULL},
        {"gpu/bool-throttle_power", 1, NULL},  {"gpu/gauge-pcie_width", 16, NULL},
        {"gpu/errors-xid", 0, NULL},           {"gpu/errors-ecc_uncorrected", 0, NULL}};
    static const struct planted others[] = {
        {"n1/accel-nvidia1/temperature-core", 0, heat},
        {"n1/accel-nvidia1/bool-throttle_thermal", 0, heat_throttle},
        {"n2/accel-nvidia0/errors-xid", 0, xids},
        {"n2/accel-nvidia0/gauge-xid_last", 0, last_xid},
        {"n3/accel-nvidia3/gauge-pcie_width", 0, narrowed},
        {"n3/accel-nvidia3/bool-pcie_narrow", 0, judged_narrow},
        {"n4/accel-nvidia2/errors-ecc_uncorrected", 0, ecc_burst},
        {"n4/accel-nvidia2/count-ecc_uncorrected", 0, ecc_since_load},
        {"n5/accel-nvidia1/frequency-core", 0, straggling_clock},
        {"n5/accel-nvidia1/bool-straggler", 0, judged_straggler},
        {"n6/accel-nvidia2/gauge-state", 0, lost_state},
        {"n6/accel-nvidia2/percent-utilization", 0, load_until_lost},
        /* The rest are healthy. */
        {"n6/accel-nvidia3/count-links_down", 0, links_to_the_lost},
        {"n7/accel-nvidia2/gauge-state", 0, paused_state}};
    last_after_night = end + 3 - night;
    plant(healthy, COUNT_OF(healthy), end + 3);
    run("cd %s && for host in 1 2 3 4 5 6 7; do mkdir n$host && for gpu in 0 1 2 3; do "
        "cp -rl gpu n$host/accel-nvidia$gpu; done; done && rm -r gpu",
        scratch("rrd"));
    plant(others, COUNT_OF(others), end + 3);
}
