/* The files that --device and --series choose. */
#pragma once

#include "cli/rrd/series.h"

#define MAX_PATTERNS 64

struct patterns {
    const char *items[MAX_PATTERNS];
    size_t count;
};

struct chosen_file {
    char folder[2 * FILE_NAME_SIZE + 8], file[FILE_NAME_SIZE];                 /* under the root */
    char host[FILE_NAME_SIZE], device[FILE_NAME_SIZE], series[FILE_NAME_SIZE]; /* printable */
    int64_t step_s; /* of the finest rows that reach back to the window's start */
};

struct selection {
    struct chosen_file *items;
    size_t count;
};

/* Warns of each pattern that matches nothing, and says what there is. */
struct selection select_files(const struct folder *root, struct names hosts,
                              const struct patterns *devices, const struct patterns *series,
                              int64_t from);
bool choice_open(const struct chosen_file *choice, const struct folder *root, struct rrd *rrd);
