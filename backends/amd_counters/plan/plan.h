/* From the counters that were asked for to a rocprof input file. */
#pragma once

#include "backends/amd_counters/plan/arch.h"
#include "backends/amd_counters/plan/pmc.h"

/* The bit after the last block stands for the derived counters. */
#define ALL_BLOCKS ((2U << BLOCK_COUNT) - 1)

struct plan {
    struct buffer text;
    struct buffer notes;       /* a line for each counter that has a pass of its own */
    size_t counters, left_out; /* distinct names in the plan, and those of unwanted blocks */
    size_t passes, bound;
    size_t lines, whole_lines; /* distinct lines asked for, and those that are in one pass */
};

/* `wanted` has a bit for each enum block. False if `pmc` has errors, which this may add to. */
bool plan_make(struct plan *plan, struct pmc *pmc, const struct arch *arch, unsigned wanted);
void plan_free(struct plan *plan);

/* accel-probe plan; argv[0] is "plan". Gives the exit status. */
int plan_command(int argc, char **argv);
