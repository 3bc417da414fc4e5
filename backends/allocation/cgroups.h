/* Whether a job still runs, going by the cgroup tree under SysRoot. */
#pragma once

#include <stdbool.h>

enum job_presence {
    JOB_PRESENT,
    JOB_ABSENT,  /* its manager keeps jobs in cgroups here, and this one has none */
    JOB_UNKNOWN, /* it has none, but perhaps no job of its kind ever has */
};

/* Call it once at the start of each read. */
void cgroups_next_read(void);
/* A job that was found costs one call. For another, the tree is searched when its cgroup has gone,
 * once a minute, and once in each read if it is `expected`. */
enum job_presence cgroups_find(const char *job, bool expected);
