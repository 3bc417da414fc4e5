/* Log lines that come once. */
#pragma once

#include "plugin/schema/sample.h"

/* A cause that is logged when it appears or changes, and once more when it clears. */
struct complaint {
    uint32_t said; /* a hash of the text; 0 while all is well */
    int level;
    char problem[WHY_SIZE]; /* for accel-probe doctor */
};

/* An empty `problem` clears the complaint, with `relief`. Both follow "WHO: ". */
void complain(struct complaint *complaint, int level, const char *who, const char *problem,
              const char *relief);

/* Texts that have been logged, so that a probe's successors do not repeat them. */
struct notices {
    size_t count;
    uint32_t said[1024];
};

/* Logs each line that is new, destroying `lines`. */
void notices_log(struct notices *notices, const char *who, char *lines);
