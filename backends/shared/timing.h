/* How long each call into a driver takes. Nothing is measured until timing_enable. */
#pragma once

#include "plugin/schema/base.h"

typedef void any_function(void);

struct timing {
    any_function *function; /* NULL for a file */
    char name[64];
    uint64_t calls, total_ns, longest_ns;
};

/* Calls a library's function, whose result has this type. */
#define TIMED(type, function, ...) \
    (timing_start(), (type)timing_end_call((any_function *)(function), (function)(__VA_ARGS__)))

void timing_enable(void);
void timing_start(void);
/* Gives `result` back. */
int64_t timing_end_call(any_function *function, int64_t result);
void timing_end_file(const char *path);

/* Whether any library's function has been timed. */
bool timing_saw_library(void);
/* Sorts what was measured, the longest call first, and gives the number of entries. */
size_t timing_list(const struct timing **list);
