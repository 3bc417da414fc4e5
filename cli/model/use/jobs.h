/* Jobs, put together from their runs on all hosts. */
#pragma once

#include "cli/model/use/use.h"

/* What a job and each of its pieces have. */
struct job_figures {
    struct period time;
    struct use_amounts whole;
    double peak_memory; /* on any one device */
    double cost;        /* of its part in the window */
    bool in_window, from_rrd;
    bool open; /* now.log has it */
};

struct job_owner {
    const char *user, *account, *cluster, *partition;
};

/* One run on one device, or a job's RRD folder on one host. A month has very many, so it is small.
 */
struct job_piece {
    const char *job, *name, *device, *part;
    const struct job_owner *owner;
    uint32_t host;       /* among the hosts that were given */
    uint32_t job_number; /* among the jobs of its name */
    int64_t arrived;     /* on the device; its figures' time begins with its run */
    struct job_figures figures;
    const struct use_amounts *window; /* NULL if all of it is in the window */
};

struct whole_job {
    const char *job, *user, *account, *cluster, *partition, *name;
    const char *title; /* `job`, or a pod's NAMESPACE/NAME; only among `items` */
    struct job_figures figures;
    struct use_amounts window;
    const struct job_piece *pieces; /* by host and device */
    size_t piece_count, host_count;
    double coverage; /* of _idle and the like; NaN for a job */
};

struct whole_jobs {
    struct period window;
    bool per_device;
    struct whole_job *items; /* those that ran in the window */
    size_t count;
    struct job_piece *pieces; /* those of one job are neighbours */
    size_t piece_count;
    struct key_index texts, owners;
    struct arena arena;
    struct rrd_doubts doubts;
    struct period days; /* that the hosts' journals have files for */
};

/* Runs of one name, user and cluster that overlap in time are one job, and so are all of a pod's.
 * Of _idle and the like, which never end, the whole is the part in the window. `user` and `job` are
 * NULL for all. */
struct whole_jobs jobs_load(const struct tree *tree, struct hosts hosts, struct period window,
                            const char *user, const char *job);
/* The same for a window that ends at `until`, and that reaches back until it has the whole job. */
struct whole_jobs jobs_find(const struct tree *tree, struct hosts hosts, int64_t until,
                            const char *user, const char *job);
/* For very many jobs: no `items`, one piece for all the devices of a host, and only pods' names.
 * The request has one period. */
struct whole_jobs jobs_list(const struct tree *tree, struct hosts hosts,
                            struct use_request request);
/* The job whose first piece that is. */
struct whole_job job_at(const struct whole_jobs *jobs, size_t piece);

void jobs_free(struct whole_jobs *jobs);
void job_figures_add(struct job_figures *sum, const struct job_figures *term);
