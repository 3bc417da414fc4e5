/* Asking the kernel about processes by their numbers, which costs a fraction of what /proc does. */
#pragma once

#include "plugin/schema/base.h"

bool is_procfs(int proc);
/* Whether this /proc is that of our own PID namespace. The rest needs that. */
bool pids_are_ours(int proc);

/* Visits the processes that have started since the call before, and perhaps some older ones. False,
 * with none visited, if that is not known or would take more than `most` tries. */
bool pids_each_new(int proc, uint64_t most, void (*visit)(uint32_t pid));
