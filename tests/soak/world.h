/* The host of the soak test: stand-ins for every backend, processes that come and go, and faults.
 */
#pragma once

#include "plugin/schema/base.h"

enum weather {
    CALM,
    ROUGH, /* calls fail, lie and dawdle, and files are damaged, but every probe lives */
    STORM, /* also crashes, hangs, leaks and lost devices */
};

struct world {
    uint64_t seed;
    uint64_t processes, faults; /* so far */
};

void world_begin(struct world *world);
/* Replaces a process, moves the counters on, and now and then changes the fault. */
void world_step(struct world *world, enum weather weather);
