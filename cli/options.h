/* The command line of accel-top. */
#pragma once

#include "cli/data/selection.h"
#include "cli/draw/grid.h"

enum output { OUTPUT_TEXT, OUTPUT_JSON, OUTPUT_CSV };

/* The options that not every view takes. */
enum { GIVEN_DEVICE = 1, GIVEN_SERIES = 2, GIVEN_BY = 4, GIVEN_EXPECT = 8 };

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
    char title[64];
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
