/* Probes that have been asked to stop, until they are gone. Nothing here waits for one. */
#pragma once

#include "plugin/probes/child.h"

#define MAX_LEAVING 32

struct leaving {
    size_t count;
    struct child at[MAX_LEAVING];
};

/* Moves the child here, if it runs. The caller must have kept room for it. */
void leaving_add(struct leaving *leaving, struct child *child);
/* Kills the overdue and drops those that are gone. Returns when to call again. */
uint64_t leaving_check(struct leaving *leaving);
/* Whether it has outlived SIGKILL, as a process does that is stuck in the kernel. */
bool leaving_is_stuck(const struct child *child);
/* Whether one of them is still inside a call about the device at this position. */
bool leaving_holds(const struct leaving *leaving, int32_t position);
void leaving_free(struct leaving *leaving);
