/* The command line of accel-top. */
#pragma once

#include "cli/draw/grid.h"

#define MAX_PATTERNS 64

enum view { VIEW_DASHBOARD, VIEW_CHART, VIEW_USAGE, VIEW_FLEET };
enum output { OUTPUT_TEXT, OUTPUT_JSON, OUTPUT_CSV };

struct patterns {
    const char *items[MAX_PATTERNS];
    size_t count;
};

struct arguments {
    enum view view;
    enum output output;
    const char *dir, *host, *user, *flush; /* NULL unless given */
    char title[64];
    struct patterns devices, series;
    int64_t since, until; /* 0 unless given; `until` is also 0 for now or later */
    int64_t from, to;     /* the window of a chart or of usage */
    bool by_job, live;
    struct look look;
    int width, height; /* as given, or the terminal's, or 0 */
};

/* Gives an exit status, or -1 to go on. */
int arguments_parse(struct arguments *it, int argc, char **argv);
