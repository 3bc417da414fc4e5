/* Judges a plan from its text alone. It shares no code and no table with the planner. */
#pragma once

#include <stddef.h>

struct verdict {
    char fault[256]; /* empty if the plan is complete, within limits and free of repeats */
    size_t passes;
    size_t bound; /* for the input */
};

struct verdict plan_check(const char *input, const char *plan);
