/* Who has a right to a job's name, where a user could have copied it from another's cgroup. */
#pragma once

#include "backends/process/cgroup.h"

/* Notes that a process is in this cgroup at read number `read`, and says whether it may go by the
 * cgroup's job. The system's claim always stands. Another stands unless the system makes the same
 * one, or another claimant made it no later. Once a claim has fallen it stays so. */
bool claim_stands(int proc, const struct cgroup *cgroup, uint64_t read);
