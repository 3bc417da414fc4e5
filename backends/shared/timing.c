#include "backends/shared/timing.h"

#include "plugin/schema/text.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

#define MAX_TIMINGS 1024

static struct timing timings[MAX_TIMINGS];
static size_t count;
static bool enabled;
static uint64_t start_ns;

void timing_enable(void) {
    enabled = true;
}

void timing_start(void) {
    if (enabled)
        start_ns = now_ns();
}

/* A function is known by its address, and a file by its name. */
static void note(any_function *function, const char *name) {
    uint64_t took_ns = now_ns() - start_ns;
    struct timing *timing = timings;
    while (timing < timings + count &&
           (timing->function != function || (!function && strcmp(timing->name, name) != 0)))
        timing++;
    if (timing == timings + MAX_TIMINGS)
        return;
    if (timing == timings + count) {
        timing->function = function;
        text_copy(timing->name, sizeof timing->name, name);
        count++;
    }
    timing->calls++;
    timing->total_ns += took_ns;
    timing->longest_ns = max_u64(timing->longest_ns, took_ns);
}

int64_t timing_end_call(any_function *function, int64_t result) {
    if (enabled)
        note(function, "a function with no name");
    return result;
}

/* "4242/fdinfo/3" counts as "fdinfo". */
void timing_end_file(const char *path) {
    if (!enabled)
        return;
    char copy[256], name[sizeof timings->name] = "a file";
    text_copy(copy, sizeof copy, path);
    for (char *rest = copy; *rest;) {
        const char *piece = text_cut(&rest, '/');
        if (!text_made_of(piece, DIGITS))
            text_copy(name, sizeof name, piece);
    }
    note(NULL, name);
}

bool timing_saw_library(void) {
    for (size_t i = 0; i < count; i++)
        if (timings[i].function)
            return true;
    return false;
}

static int longest_first(const void *left, const void *right) {
    const struct timing *a = left, *b = right;
    return (a->longest_ns < b->longest_ns) - (a->longest_ns > b->longest_ns);
}

size_t timing_list(const struct timing **list) {
    for (struct timing *timing = timings; timing < timings + count; timing++) {
        Dl_info symbol;
        void *address;
        memcpy(&address, &timing->function, sizeof address);
        if (address && dladdr(address, &symbol) && symbol.dli_sname)
            text_copy(timing->name, sizeof timing->name, symbol.dli_sname);
    }
    qsort(timings, count, sizeof *timings, longest_first);
    *list = timings;
    return count;
}
