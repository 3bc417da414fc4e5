/* The rows of `usage`. */
#pragma once

#include "cli/arguments.h"
#include "cli/model/use/jobs.h"

#define ROW_NAMES_SIZE (GROUPING_COUNT * SHOWN_NAME_SIZE)

struct usage_row {
    const char *names;          /* a text for each key, one after the other */
    struct use_amounts amounts; /* in the window, but a job's are the whole job's */
    struct use_amounts devices; /* where there are shares: each moment of a device once */
    double cost;                /* in the window; NaN if any of it has no price */
    double coverage;            /* the mean over `hosts` */
    size_t hosts;
    const struct whole_job *job; /* by job alone */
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

bool is_by_whole_jobs(const struct arguments *arguments);
/* Whether no key names an owner, so that a row has devices' time to itself. */
bool has_shares(const struct arguments *arguments);
/* The row's name for the key at that place of --by. */
const char *usage_row_name(const struct usage_row *row, size_t place);

/* By day or by several keys they are in the order of their names, and otherwise the most energy
 * comes first. */
struct usage_rows usage_sum(const struct tree *tree, const struct arguments *arguments,
                            struct hosts hosts);
/* It lasts until the next call. */
struct usage_row usage_row_at(struct usage_rows *rows, size_t number);
void usage_rows_free(struct usage_rows *rows);
