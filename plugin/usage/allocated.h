/* Divides the time since a device's last read among its allocations, so that each moment of the
 * device counts once. */
#pragma once

#include "plugin/devices/device.h"

/* The time that a read charges allocations for. Times are Unix times. */
struct charged_time {
    uint64_t from_ms, to_ms; /* it is never empty */
    uint64_t step_ms;        /* its last part, which is no gap */
    uint64_t span_us;        /* its length by the clock that cannot be set */
    uint64_t ended_after_ms; /* allocations that ended by then have been charged */
};

/* Goes on from where the device's last read stopped. */
struct charged_time allocated_advance(const struct device_read *read);
/* Those that had ended, and then those that stood. NULL after the last. */
const struct allocation *allocated_next(const struct charged_time *time,
                                        const struct sample *sample, size_t *at);
/* When its part of that time begins. */
uint64_t allocated_from_ms(const struct charged_time *time, const struct allocation *allocation);

/* What claims must fit into, in this order. */
enum claim_level { WITHIN_POD, WITHIN_PART, WITHIN_DEVICE, CLAIM_LEVELS };

/* An allocation as it competes with the others. */
struct time_claim {
    struct device_use *use;
    uint64_t from_ms, to_ms;
    bool is_pod; /* it gets only what other jobs leave */
    /* For each level, the claim that stands for all that share the room with this one, and the room
     * that this one stands for. It asks for the room of the first level. */
    struct time_claim *heads[CLAIM_LEVELS];
    double rooms[CLAIM_LEVELS];

    double share, asked_by_jobs, asked_by_pods; /* at the moment that is being divided */
    double allocated_us;
    double step_share; /* its mean share of the device in the last step */
};

/* Sets `allocated_us` and `step_share`. */
void allocated_divide(const struct charged_time *time, struct time_claim *claims, size_t count);
