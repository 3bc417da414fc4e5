/* Running totals that never fall, made from counters that reset, wrap, dip and freeze. Pure. */
#pragma once

#include "plugin/schema/sample.h"

#define DIP_READINGS 5

/* A reading of the counter, and what the total stood at then. */
struct mark {
    uint64_t time_ns; /* 0 for no mark */
    uint64_t raw, sum;
};

struct total {
    uint64_t sum;
    double fraction; /* of a unit, left over from integrating */
    uint32_t basis;
    struct mark last;
    /* The last reading before the counter jumped, kept a while in case it comes back from a dip. */
    struct mark before;
    unsigned before_left;
    uint64_t fell_after_ns; /* if it fell at the last reading, the time of the one before; else 0 */
    uint64_t restarted_ns;  /* when the counter last started again from 0 */
};

enum counter_step {
    STEP_FIRST,  /* nothing to compare with */
    STEP_STEADY, /* it went on from where it was */
    STEP_FELL,   /* reset, wrapped, or the start of a dip */
    STEP_LEAPT,  /* it gained more than is possible */
    STEP_BEHIND, /* it gained less than was integrated meanwhile */
};

/* Adds what the counter really gained. `max_rate` is in its units a second. */
enum counter_step total_count(struct total *total, const struct reading *counter, uint64_t time_ns,
                              double max_rate);
/* Adds rate times duration. A counter that returns later adds only what this fell short of. */
void total_integrate(struct total *total, double rate, uint64_t duration_ns);

struct energy_input {
    const struct reading *counter; /* microjoules; NULL without one */
    double sampled_w;              /* NaN without a valid sample */
    double max_w;
    uint64_t time_ns;
    uint64_t previous_ns; /* of the device's previous sample; 0 after a gap */
};

struct energy_result {
    double watts; /* NaN if unknown */
    bool total_known, estimated, rejected;
};

/* Advances a total of microjoules from the counter where it is usable, else from the sample. */
struct energy_result total_energy(struct total *total, const struct energy_input *input);
