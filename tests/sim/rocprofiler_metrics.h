/* The counters of the stand-in rocprofiler-sdk, and their values.
 *
 * On GPU g, instance i of a basic counter counts EVENT * 1000 * (g + 1) * (1 + i % 2) a second; an
 * accumulated level gives 100 times that. GRBM has 8 instances, SQ 32, TCC 128 (or `channels` in
 * the script) and the other blocks 16. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#define MAX_METRICS 1024
#define MAX_INSTANCES 8192

struct metric {
    const char *name, *block, *expression;
    double event;
};

extern struct metric metrics[MAX_METRICS];
extern size_t metric_count;

/* The rows for `arch` of a table of arch, name, block, event and expression; NULL for our own. */
void metrics_load(const char *path, const char *arch);

struct values {
    size_t count;
    double at[MAX_INSTANCES];
};

/* A bit for each way in which a basic counter is used. */
enum { USED_PLAIN = 1, USED_LOW_RES = 2, USED_HIGH_RES = 4 };

/* Also adds to `used`, which has an entry for each metric. Valid until the next call. */
const struct values *metric_evaluate(size_t metric, int gpu, double seconds, unsigned char *used);
