/* How much each user or device has added to the journal today, so that none can flood it. */
#pragma once

#include "plugin/schema/sample.h"

#define WHO_SIZE (TRUE_NAME_SIZE + 16)

struct allowances {
    void *by_name; /* a tree, for tsearch */
    uint64_t day;
};

/* Adds to what `who` has used today, and gives the sum. */
uint64_t allowances_spend(struct allowances *all, const char *who, uint64_t amount, uint64_t now_s);
void allowances_free(struct allowances *all);
