/* Journals and long RRD files for the tests of usage, job and idle. */
#pragma once

#include "tests/support/top_tree.h"

#define HOUR INT64_C(3600)
#define DAY INT64_C(86400)
/* 2023-11-01 00:00:00 UTC. */
#define NOVEMBER INT64_C(1698796800)
/* For jq: rounds every number to a thousandth. */
#define ROUNDED " | walk(if type == \"number\" then (. * 1000 | round) / 1000 else . end)"

/* Appends a line to one of a host's files under scratch("accel-journal"). */
void books_line(const char *host, const char *stem, const char *line);
/* "2023-11-01" */
char *books_day(int64_t time);

struct books_use {
    const char *host, *device; /* n1 and nvidia0 unless set */
    const char *names;         /* "user=ann job=slurm_1 run=1698796800" */
    int64_t from, to;
    double watts, allocated, held, busy; /* the last three are shares of the time */
    bool open;                           /* its last record goes to now.log */
};

/* `use` records, cut at each hour. */
void books_use(struct books_use use);
/* The same with `device` records of the same times. */
void books_use_alone(struct books_use use);

/* A total as collectd would keep it at Interval 10. It is written unless a stretch says `silent`.
 */
struct books_stretch {
    int64_t until;
    double per_s;
    bool silent;
};

/* `stretches` ends with a zeroed one. `template` is a file whose archives to use, or NULL for those
 * that collectd makes by default. */
void books_total(const char *series, const char *template, int64_t start, double first_value,
                 const struct books_stretch *stretches);

/* The options for this window. */
char *books_window(int64_t from, int64_t to);
