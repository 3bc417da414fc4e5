/* What accel-top is asked for, by its command line and its configuration file. */
#pragma once

#include "cli/config.h"
#include "cli/draw/grid.h"
#include "cli/price.h"
#include "cli/rrd/selection.h"
#include "plugin/schema/event.h"

enum output { OUTPUT_TEXT, OUTPUT_JSON, OUTPUT_CSV };

/* Owners come first, and from BY_HOST on, places and times. */
enum grouping {
    BY_USER,
    BY_JOB,
    BY_ACCOUNT,
    BY_PARTITION,
    BY_CLUSTER,
    BY_HOST,
    BY_DEVICE,
    BY_MODEL,
    BY_DAY,
    GROUPING_COUNT
};

#define GROUPING_NAMES \
    { "user", "job", "account", "partition", "cluster", "host", "device", "model", "day" }

/* The keys of --by, each at most once. */
struct groupings {
    enum grouping keys[GROUPING_COUNT];
    size_t count;
};

static inline bool groups_by(const struct groupings *by, enum grouping key) {
    for (size_t i = 0; i < by->count; i++)
        if (by->keys[i] == key)
            return true;
    return false;
}

struct view {
    const char *name, *help;
    bool all_hosts, shows_absent;
};

struct arguments {
    size_t view; /* a row of the views; the first is the one that has no name to type */
    enum output output;
    const char *dir, *journal, *user, *job, *flush, *title; /* NULL unless given */
    struct names hosts;                                     /* the terms of --host */
    const char *account;
    struct prices prices;
    const char *since_text, *until_text;
    bool checks; /* `check` or its --expect was typed, however wrongly */
    struct patterns devices, series;
    int64_t now;
    int64_t since, until;     /* 0 unless given; `until` is also 0 for now or later */
    int64_t from, to;         /* the window of a chart or of usage */
    int64_t month, month_end; /* 0 unless given; they also set `since` and `until` */
    struct groupings by;
    int expect;             /* 0 unless given */
    enum severity severity; /* the least that is shown */
    bool brief;
    bool perfdata, once, live;
    struct look look;
    int width, height;         /* as given, or the terminal's, or 0 */
    struct config_file config; /* which texts here may point into */
};
