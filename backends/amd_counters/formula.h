/* What a counter's definition implies: the events it needs, and how its records become one number.
 * The SDK computes the values, but does not say whether one is a count or a ratio. */
#pragma once

#include "backends/amd_counters/api.h"
#include "plugin/schema/base.h"

#define MAX_TERMS 32

/* A basic counter has a block, a derived one an expression, a constant neither. No text is NULL. */
struct catalogue {
    size_t count;
    struct sdk_counter_info *at;
};

const struct sdk_counter_info *catalogue_find(const struct catalogue *catalogue, const char *name,
                                              size_t length);

enum accumulation { NOT_ACCUMULATED, ACCUMULATED_LOW, ACCUMULATED_HIGH };

struct term {
    const struct sdk_counter_info *basic;
    enum accumulation accumulation;
};

enum merge { MERGE_SUM, MERGE_MEAN, MERGE_MAX };

struct formula {
    size_t term_count;
    struct term terms[MAX_TERMS];
    int time_power;   /* 1 if the value grows with the time counted, 0 for a ratio */
    enum merge merge; /* over the instances of a block */
};

/* NULL, or why the counter cannot be sampled. */
const char *formula_read(const struct catalogue *catalogue, const struct sdk_counter_info *counter,
                         struct formula *formula);
