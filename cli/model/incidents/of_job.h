/* The incidents that a job caused or met. */
#pragma once

#include "cli/model/incidents/find.h"
#include "cli/model/use/jobs.h"

/* Those that name the job, or befell a device while the job had it, oldest first. The caller frees
 * `items`. */
struct incidents job_incidents(const struct tree *tree, struct hosts hosts,
                               const struct whole_job *job);
