/* The command line of accel-top. */
#pragma once

#include "cli/draw/grid.h"
#include "cli/rrd/selection.h"

enum output { OUTPUT_TEXT, OUTPUT_JSON, OUTPUT_CSV };

/* The options that not every view takes. */
enum {
    GIVEN_DEVICE = 1 << 0,
    GIVEN_SERIES = 1 << 1,
    GIVEN_BY = 1 << 2,
    GIVEN_EXPECT = 1 << 3,
    GIVEN_USER = 1 << 4,
    GIVEN_JOB = 1 << 5,
    GIVEN_SINCE = 1 << 6, /* and --month */
    GIVEN_JOURNAL = 1 << 7,
    GIVEN_HEIGHT = 1 << 8,
    GIVEN_TABLE = 1 << 9, /* --json, --csv, --width and --title */
    GIVEN_UNTIL = 1 << 10,
    GIVEN_OWNER_IN_JSON = 1 << 11,
    GIVEN_OWNER = GIVEN_USER | GIVEN_JOB,
    GIVEN_WINDOW = GIVEN_SINCE | GIVEN_UNTIL
};

enum grouping { BY_USER, BY_JOB, BY_ACCOUNT, BY_HOST, BY_DAY, GROUPING_COUNT };

struct view {
    const char *name, *help;
    unsigned takes;
    bool all_hosts;
};

struct arguments {
    size_t view; /* a row of the views; the first is the one that has no name to type */
    enum output output;
    const char *dir, *journal, *host, *user, *job, *flush; /* NULL unless given */
    char title[64], host_list[8192];                       /* `host` points here */
    const char *since_text, *until_text;
    bool given[128]; /* by the option's letter in options.c */
    bool checks;     /* `check` or its --expect was given, however wrongly */
    struct patterns devices, series;
    int64_t since, until;     /* 0 unless given; `until` is also 0 for now or later */
    int64_t from, to;         /* the window of a chart or of usage */
    int64_t month, month_end; /* 0 unless given; they also set `since` and `until` */
    enum grouping by;
    int expect; /* 0 unless given */
    bool live;
    struct look look;
    int width, height; /* as given, or the terminal's, or 0 */
};

/* Gives an exit status, or -1 to go on. */
int arguments_parse(struct arguments *it, const struct view *views, size_t view_count, int argc,
                    char **argv);
