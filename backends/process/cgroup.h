/* Which batch job, pod or container a process belongs to, and who could have chosen that name. */
#pragma once

#include "plugin/schema/name.h"

struct cgroup {
    /* "slurm_123", "pod_UID" and so on, or "" for none. An array job counts as one job. */
    char job[NAME_SIZE];
    /* Who could name the job's folder freely: a uid, or a job around it. Empty if only the system
     * could. `fallback` is what to call the job if its name is another's. */
    char claimant[NAME_SIZE], fallback[NAME_SIZE];
    char pod[NAME_SIZE]; /* "pod_UID" if the system put it in a pod, whatever its job */
    /* The job is true only of a process that is not `user`'s own, since only a job manager can
     * start another's process in its subtree. */
    bool only_for_guests;
    bool has_user; /* the process is below user@UID.service */
    uint32_t user;
};

/* From the text of /proc/PID/cgroup, which it destroys. */
void cgroup_parse(char *text, struct cgroup *cgroup);
