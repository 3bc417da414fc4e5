/* Reading the amd_counters backend through tests/support/probe.h. Expected values follow from the
 * rates in tests/sim/rocprofiler_metrics.h. */
#pragma once

#include "tests/support/probe.h"

/* What has come back since counters_open. */
extern struct counters_seen {
    const char *notices;
    const struct answer *answer; /* the last */
} counters_seen;

/* Opens the backend on a CounterFile of one line. */
void counters_open(const char *names);
/* The same for any options. */
void counters_open_with(const char *options);
/* One read, a short interval after the last. */
const struct answer *counters_read(void);
/* In the last read; NULL if it was not in that pass. */
const struct counter *counters_find(size_t gpu, const char *name);
/* Reads until the counter has a number. */
struct counter counters_await(size_t gpu, const char *name);

/* The backend promises a rate's time to within 5 %. */
#define assert_rate(gpu, name, expected) \
    assert_near(counters_await(gpu, name).value, expected, 0.051 * (expected))
#define assert_ratio(gpu, name, expected) \
    assert_near(counters_await(gpu, name).value, expected, 1e-6)

#define SQ_WAVES_RATE (4 * 1000 * 48.0)
#define TCC_HIT_RATE (30 * 1000 * 192.0)
#define TA_RATE(event) ((event)*1000 * 24.0)
/* Five events of a block that has two slots. */
#define THREE_PASSES                                                          \
    "TA_TA_BUSY TA_FLAT_WAVEFRONTS TA_BUFFER_WAVEFRONTS TA_TOTAL_WAVEFRONTS " \
    "TA_FLAT_READ_WAVEFRONTS"
