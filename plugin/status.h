/* What the probes have shown of a backend. They set it, and health judges by it. */
#pragma once

#include "plugin/schema/sample.h"

enum trouble {
    TROUBLE_NONE,
    TROUBLE_ABSENT,       /* no library, or no device */
    TROUBLE_BROKEN,       /* the library will not start */
    TROUBLE_CRASHED_ONCE, /* outside any one device */
    TROUBLE_CRASHED,      /* again, after its start */
    TROUBLE_HUNG,         /* outside any one device */
    TROUBLE_NO_PROBE,     /* accel-probe itself is missing, or of another version */
    TROUBLE_PAUSED,
    TROUBLE_COUNT
};

/* A healthy driver can block for minutes, so a hang alone is no reason for a reset. */
#define MAY_BE_BUSY \
    "It may only be busy, as while a job pins much memory. If this lasts, look in the kernel log"

/* Why a device is not read at all for the time being. */
enum exclusion { NOT_EXCLUDED, EXCLUDED_HUNG, EXCLUDED_CRASHED };

struct backend_status {
    enum trouble trouble;
    char why[WHY_SIZE];
    bool lists_none; /* with TROUBLE_ABSENT: the driver works, but has no device */
    uint32_t positions;
    uint8_t excluded[MAX_DEVICES]; /* an enum exclusion for each position */
    uint64_t restarts;             /* since collectd started; recycles included */
    uint64_t recycles, pauses;
    uint64_t device_crashes; /* those for which no device was set aside */
    unsigned unkillable;
};
