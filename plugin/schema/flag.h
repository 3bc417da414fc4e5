/* What a device's state does not say. Each flag repeats a series, for a reader of now.log. */
#pragma once

#include "plugin/schema/series.h"

/* A total raises its flag for this long after it has risen. */
#define FLAGGED_FOR_S 3600

/* Gravest first. */
enum flag {
    FLAG_ECC,
    FLAG_XID,
    FLAG_RESET,
    FLAG_LINK,
    FLAG_PCIE,
    FLAG_BRAKED,
    FLAG_HOT,
    FLAG_STRAGGLER,
    FLAG_POWER_CAP, /* this and what follows are no faults */
    FLAG_IDLE,
    FLAG_COUNT
};

struct flag_source {
    const char *name;      /* in the journal */
    const char *words;     /* for people */
    enum series_id series; /* the flag is up while this is above 0 */
};

extern const struct flag_source flag_sources[FLAG_COUNT];
