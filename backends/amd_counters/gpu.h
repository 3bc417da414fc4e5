/* One GPU, as the files of this backend share it. */
#pragma once

#include "backends/amd_counters/formula.h"
#include "backends/amd_counters/library.h"
#include "backends/amd_counters/plan/pmc.h"
#include "backends/shared/pci.h"

struct scheduled {
    const char *name; /* the SDK's own copy */
    int time_power;
    enum merge merge;
    /* Of the sample being read. */
    size_t records;
    double value;
};

struct scheduled_pass {
    struct sdk_id config;
    size_t count;
    struct scheduled *counters;
};

struct schedule {
    size_t pass_count;
    struct scheduled_pass *passes;
    struct scheduled *counters; /* pass by pass */
};

struct counted_gpu {
    char bus[BUS_SIZE], arch[24];
    uint32_t domain, location, gfx_version;
    unsigned partitions;
    struct sdk_id agent, context;
    struct schedule schedule;

    size_t current_pass;
    uint64_t starting_ns, started_ns;
    bool pass_was_due; /* that pass was due since the last read, whether or not it started */
    bool running;      /* the context has to be stopped */
    bool counting;     /* and it runs that pass */

    bool attached, planned, has_worked;
    unsigned failed_reads; /* in a row */
    char failure[REASON_SIZE];
};

/* True for success. Else keeps the failure and has it logged. */
bool gpu_check(struct counted_gpu *gpu, const char *call, sdk_status status);

/* Makes gpu->schedule, with a notice for each counter that is left out. False after a failure that
 * may pass. */
bool gpu_plan(struct counted_gpu *gpu, const struct pmc *wanted);

/* Reports the pass that ran since the last read, and starts the next. False if a call failed. */
bool gpu_rotate(struct counted_gpu *gpu, struct sample *sample);
bool gpu_stop(struct counted_gpu *gpu);
sdk_on_start gpu_on_start;

/* Notices about what would degrade every count without any call failing. */
void hazards_of_host(void);
/* The same for a GPU. True if its counts would be false. */
bool hazards_of_gpu(const struct counted_gpu *gpu);
