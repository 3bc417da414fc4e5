/* RRD trees as collectd would leave them, made by the real rrdtool, and accel-top run on them. */
#pragma once

#include "tests/support/test.h"

#define TOP                                                                                   \
    "env ASAN_OPTIONS=exitcode=99:verify_asan_link_order=0 UBSAN_OPTIONS=exitcode=99 TZ=UTC " \
    "LD_PRELOAD=build/sim/libfrozen_clock.so build/asan/accel-top"
/* 2023-11-14 22:00:00 UTC. */
#define LONG_AGO INT64_C(1699999200)

/* Samples ten seconds apart, the last at `end`. */
struct samples {
    int64_t end;
    int count;    /* 60 unless set */
    double value; /* a total's rate */
    /* Instead of `value`, for the sample that many steps before the last. NaN is unknown. */
    double (*at)(int back);
};

/* An end that stays fresh however slowly the test runs, since this stops the clock of TOP there. */
int64_t fresh_end(void);
void top_set_clock(int64_t time);

/* `series` is as in "n1/accel-nvidia0/power-draw", under scratch("rrd"). */
void tree_series(const char *series, struct samples samples);
/* At 87 %, 20 of 80 GiB, 412.5 of 700 W, 56 °C and 1980 MHz. */
void tree_device(const char *host, const char *device, int state, int64_t end);
/* `owner` is as in "nvidia0-alice". */
void tree_process(const char *host, const char *owner, const char *command, int pid, double gib,
                  int64_t end);

/* Makes the files asked for so far; a later series replaces an earlier one. */
void tree_write(void);
/* Writes the tree, and gives what accel-top prints for it in a UTF-8 locale. */
char *top(const char *arguments);
char *top_errors(void);
/* jq's compact answer for accel-top's JSON, without the newline. */
char *top_query(const char *arguments, const char *filter);
