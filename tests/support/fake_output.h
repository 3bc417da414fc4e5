/* Stands in for collectd in unit tests. It fails the test if a name is unsafe, a value is infinite,
 * a total falls, or a series gets two values for one time. Series are named as in daemon.h. */
#pragma once

#include "tests/support/test.h"

struct sent {
    char name[200];
    double first, last;
    size_t count;
    uint64_t time_ns, interval_ns; /* of the last */
    bool total;
};

/* If set, it is shown each value as it is sent. */
extern void (*fake_output_tap)(const struct sent *series);

void fake_output_reset(void);
/* For when the clock is set. */
void fake_output_forget_times(void);

/* A count of 0 and NaNs for a series that was never sent. */
struct sent sent(const char *series, ...) PRINTF_LIKE(1);
/* Over the series that match a shell pattern. */
size_t sent_series(const char *pattern);
double sent_sum(const char *pattern);

/* Everything so far, a line each; a notification's starts with its syslog level. */
const char *fake_log(void);
const char *fake_notifications(void);
