/* The rows of `usage`. */
#pragma once

#include "cli/arguments.h"
#include "cli/model/use/jobs.h"

struct usage_row {
    const char *name;
    struct use_amounts amounts; /* in the window, but a job's are the whole job's */
    struct use_amounts devices; /* of a host or a day: each moment of a device once */
    double coverage;            /* the mean over `hosts` */
    size_t hosts;
    const struct whole_job *job; /* by job */
};

struct usage_rows {
    struct usage_row *items;
    size_t count;
    struct rrd_doubts doubts;
    struct key_index names;
    struct whole_jobs jobs;
};

/* By day they are in order of time, and otherwise the most energy comes first. */
struct usage_rows usage_sum(const struct tree *tree, const struct arguments *arguments,
                            struct hosts hosts);
void usage_rows_free(struct usage_rows *rows);
