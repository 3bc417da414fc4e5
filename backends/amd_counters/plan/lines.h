/* The lines of pmc files as groups for the packer, in an order that the files' order cannot change.
 */
#pragma once

#include "backends/amd_counters/plan/pack.h"
#include "backends/amd_counters/plan/pmc.h"

#define NO_ITEM UINT16_MAX

struct lines {
    size_t count;
    struct pack_group *groups; /* each line once, short ones first */
    uint16_t *members;
};

/* `item_of` has an item, or NO_ITEM, for each of the pmc's counters. False without memory. */
bool lines_gather(struct lines *lines, const struct pmc *pmc, const uint16_t *item_of);
void lines_free(struct lines *lines);
