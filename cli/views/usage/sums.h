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

/* By job, the rows are too many to keep, and each is made when it is needed. */
struct job_row {
    double energy_mj;
    size_t piece;
};

struct usage_rows {
    struct usage_row *items;
    struct job_row *job_rows;
    size_t count;
    struct rrd_doubts doubts;
    struct key_index names;
    struct whole_jobs jobs;
    struct whole_job job; /* that of the last row */
    char title[SHOWN_NAME_SIZE];
};

/* By day they are in order of time, and otherwise the most energy comes first. */
struct usage_rows usage_sum(const struct tree *tree, const struct arguments *arguments,
                            struct hosts hosts);
/* It lasts until the next call. */
struct usage_row usage_row_at(struct usage_rows *rows, size_t number);
void usage_rows_free(struct usage_rows *rows);
