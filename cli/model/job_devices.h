/* The devices of one job, with what is needed to judge its use of them. */
#pragma once

#include "cli/model/use/jobs.h"

/* A device, with the job's use of its parts; or a part of a device that the job did not have. */
struct job_device {
    const char *host, *device, *part;
    struct job_figures figures;
    double memory_total;   /* NaN if unknown, and for a part */
    double others_busy_ms; /* the work of other jobs on it meanwhile */
};

struct job_devices {
    struct job_device *items; /* by host; the caller frees them */
    size_t count;
};

struct job_devices job_devices_load(const struct tree *tree, struct hosts hosts,
                                    const struct whole_job *job);
