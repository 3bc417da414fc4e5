/* A real collectd in the scratch folder, with the plugin as built. Values are read back from its
 * csv plugin. A series is named as in "accel-nvidia0/power-draw". */
#pragma once

#include "tests/support/test.h"

#define TEST_HOST "testhost"

struct daemon {
    double interval_s;         /* 0.5 unless set */
    const char *backends;      /* as after Backends */
    const char *options;       /* inside <Plugin accel> */
    const char *nvidia;        /* inside <Backend "nvidia">, after the stand-in's Library */
    const char *extra;         /* other plugins */
    const char *plugin_folder; /* build/ unless set */
    pid_t pid;
};

/* SysRoot is scratch("root"), PauseFile scratch("pause"), the log scratch("log"). Every backend
 * is pointed at its stand-in, and only nvidia is on unless `backends` says otherwise. */
void daemon_configure(struct daemon *daemon);
void daemon_start(struct daemon *daemon);
/* Fails unless it exits cleanly and in time, and the load plugin, which ran beside ours, has no
 * gap. */
void daemon_stop(struct daemon *daemon);
char *daemon_log(void);
/* Runs it until the nvidia backend has answered twice, with nothing left of an earlier run's
 * values. */
void daemon_run_briefly(struct daemon daemon);
/* Lets that many reads go by. */
void daemon_wait_reads(size_t reads);
/* The exit status and the line of accel-top check, from its journal: "0 ACCEL OK: ...". */
char *daemon_check(const char *options);
/* Adds a record of this moment to its kernel log. */
void daemon_kernel_says(const char *text);
/* The PIDs of a backend's probes, a line each. */
char *daemon_probes(const struct daemon *daemon, const char *backend);

struct points {
    size_t count;
    double *times, *values;
};

/* From lines of "time,value". */
struct points points_parse(char *text);
struct points points_of(const char *series);
size_t count_of(const char *series);
void wait_for_more(const char *series, size_t more);
/* NaN for a series without values. */
double last_of(const char *series);
/* How many of its values are exactly this. */
size_t times_at(const char *series, double value);
void assert_never_falls(const char *series);
/* Every value that is a number lies in this range. */
void assert_within(const char *series, double low, double high);
/* No two values are further apart than a late read explains. */
void assert_no_gap(const struct daemon *daemon, const char *series);
