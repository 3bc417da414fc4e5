/* What a counter's name says about the hardware it needs. */
#pragma once

#include "backends/amd_counters/plan/arch.h"
#include "backends/amd_counters/plan/pmc.h"

/* Its prefix; BLOCK_COUNT if that is no block. */
enum block name_block(const char *name);
/* Whether it belongs to no block, like FETCH_SIZE, so that the events it needs are unknown. */
bool name_is_derived(const char *name);
/* The event behind it: the name without _sum, _avr, _min or _max. */
void name_event(const char *name, char event[PMC_NAME_SIZE]);
/* Whether it adds up the level counter before it. */
bool name_is_accumulator(const char *name);

/* Adds an error for each counter that this architecture cannot count as written. */
void names_check(struct pmc *pmc, const struct arch *arch);
