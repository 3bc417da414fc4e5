/* Jobs, put together from their runs on all hosts. */
#pragma once

#include "cli/model/use/use.h"

/* What a job and each of its pieces have. */
struct job_figures {
    struct period time;
    struct use_amounts whole, window;
    double peak_memory; /* on any one device */
    bool in_window, from_rrd;
    bool open; /* now.log has it */
};

/* One run on one device, or a job's RRD folder on one host. */
struct job_piece {
    const char *job, *user, *account, *cluster, *partition, *name, *device, *part;
    size_t host;        /* among the hosts that were given */
    size_t name_number; /* of `job` among the texts */
    size_t job_number;
    int64_t arrived; /* on the device; its figures' time begins with its run */
    struct job_figures figures;
    double coverage; /* the share of the window that its source covers on its host */
};

struct whole_job {
    const char *job, *user, *account, *cluster, *partition, *name;
    const char *title; /* `job`, or a pod's NAMESPACE/NAME */
    struct job_figures figures;
    const struct job_piece *pieces; /* by host and device */
    size_t piece_count, host_count;
    double coverage; /* of _idle and the like; NaN for a job */
};

struct whole_jobs {
    struct period window;
    struct whole_job *items; /* those that ran in the window */
    size_t count;
    struct job_piece *pieces;
    size_t piece_count;
    struct key_index texts;
    struct rrd_doubts doubts;
};

/* Runs of one name, user and cluster that overlap in time are one job, and so are all of a pod's.
 * Of _idle and the like, which never end, the whole is the part in the window. `user` and `job` are
 * NULL for all. */
struct whole_jobs jobs_load(const struct tree *tree, struct hosts hosts, struct period window,
                            const char *user, const char *job);
void jobs_free(struct whole_jobs *jobs);
void job_figures_add(struct job_figures *sum, const struct job_figures *term);
