/* How a meter's energy is divided among processes. Pure. */
#pragma once

#include "plugin/schema/base.h"

struct claim {
    double utilization; /* percent of the whole device; NaN if unknown */
    double memory;      /* bytes; NaN if unknown */
    double share;       /* set by share_out, from 0 to 1 */
};

/* By utilization if every claim has a figure and their sum is positive, else by memory on the same
 * terms, else equally. */
void share_out(struct claim *const *claims, size_t count);

/* Hands out a whole number in shares, so that the pieces add up to it exactly. */
struct dealer {
    uint64_t amount, dealt;
    double shares_dealt;
};

uint64_t share_deal(struct dealer *dealer, double share, bool last);
