/* Turns one device's sample into checked values, and sends them. */
#pragma once

#include "plugin/host.h"
#include "plugin/registry.h"

struct round {
    uint32_t groups;
    uint64_t longest_step_ns; /* samples further apart than this have a gap between them */
    /* Added to by each device. */
    uint64_t rejected;
    bool denied[SERIES_COUNT];
};

/* Sends `state` and, unless `sample` is NULL, what it holds. A gauge that has stopped gets one NaN,
 * or RRD would fill the hole with its next value and keep showing its last. */
void values_send(struct device *device, enum state state, const struct sample *sample,
                 const struct source *source, struct round *round);
