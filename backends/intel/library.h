/* Level Zero as loaded: its functions, any of which may be missing, and what its results mean. */
#pragma once

#include "backends/backend.h"
#include "backends/intel/api.h"
#include "backends/shared/timing.h"

// NOLINTNEXTLINE(bugprone-macro-parentheses): a declarator
#define AS_L0_POINTER(name, parameters) l0_result(*name) parameters;
struct level_zero {
    L0_FUNCTIONS(AS_L0_POINTER)
    L0_NEWER_FUNCTIONS(AS_L0_POINTER)
};

extern struct level_zero level_zero;

#define L0(name, ...) \
    (level_zero.name ? TIMED(l0_result, level_zero.name, __VA_ARGS__) : L0_UNSUPPORTED)

/* The most handles of one kind that we take from a driver. */
#define MAX_HANDLES 256

struct handles {
    uint32_t count;
    l0_handle at[MAX_HANDLES];
};

typedef l0_result l0_lister L0_LISTS;

/* Loads and starts the library, unless that is done. False, with the fault set, if it cannot. */
bool l0_start(struct fault *fault);
/* Whether the loader was there to be started. */
bool l0_attempted(void);
/* The devices of all drivers. On failure it still holds those of the drivers that answered. */
l0_result l0_devices(struct handles *devices);
/* Adds what `lister`, which may be NULL, has for `parent`: all of it or nothing. */
l0_result l0_list(l0_lister *lister, l0_handle parent, struct handles *handles);

enum status l0_status(l0_result result);
/* What went wrong and what to do, with the code. Valid until the next call. */
const char *l0_explain(l0_result result);
