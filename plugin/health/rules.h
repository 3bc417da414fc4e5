/* What one reading says of each condition. The rules know nothing of how long it has lasted. */
#pragma once

#include "plugin/devices/registry.h"
#include "plugin/schema/condition.h"

enum holding {
    HOLDS_UNKNOWN,
    HOLDS_NO,        /* its time starts again */
    HOLDS_SUSPENDED, /* it does not hold now, but keeps the time that it has lasted */
    HOLDS_NEARLY,    /* it does not hold now, but its time runs on */
    HOLDS_YES
};

struct observation {
    enum holding holding;
    /* What follows is for an episode, which is described by its gravest observation. */
    double gravity;
    uint32_t code; /* 0 for none */
    char text[64];
};

/* The widest that a PCIe link has been of late. It is kept in the state file, across boots. */
struct widest_link {
    uint32_t lanes;
    uint64_t seen_s; /* Unix time */
};

/* A device that has answered, or one of its parts. */
struct subject {
    const struct backend_read *backend;
    const struct device_read *read;
    int32_t part;           /* an index into the sample's parts, or NO_PART */
    struct history *values; /* of the device or the part */
    struct widest_link *widest;
};

typedef struct observation condition_rule(const struct subject *subject);
#define AS_RULE_DECLARATION(name, ...) condition_rule judge_##name;
CONDITIONS(AS_RULE_DECLARATION)
