/* Which batch job, pod or container a process belongs to. */
#pragma once

#include <stddef.h>

/* From the text of /proc/PID/cgroup, which it destroys: "slurm_123", "pbs_123", "lsf_123",
 * "pod_UID", "container_" and 12 hex digits, or "" for none. An array job counts as one job. */
void cgroup_job(char *text, char *job, size_t size);
