/* What the operator is told: log lines that come once, and notifications that cannot flood. */
#pragma once

#include "plugin/schema/name.h"
#include "plugin/schema/sample.h"

/* A cause that is logged when it appears or changes, and once more when it clears. */
struct complaint {
    uint32_t said; /* a hash of the text; 0 while all is well */
};

/* An empty `problem` clears the complaint, with `relief`. Both follow "WHO: ". */
void complain(struct complaint *complaint, int level, const char *who, const char *problem,
              const char *relief);

/* Texts that have been logged, so that a probe's successors do not repeat them. */
struct notices {
    size_t count;
    uint32_t said[1024];
};

/* Logs each line that is new, destroying `lines`. */
void notices_log(struct notices *notices, const char *who, char *lines);

/* What has been told of one device or backend. */
struct alert_state {
    enum state state;
    uint64_t untold_errors, untold_xids;
    uint16_t xids[RECENT_XIDS];                              /* as in a sample */
    uint64_t state_spent_ns, errors_spent_ns, xids_spent_ns; /* for the rate limit */
    struct complaint counters;
};

/* Tells of a state that differs from the one last told. What the rate limit holds back is told by
 * a later call, if it still holds then. */
void alert_of_state(struct alert_state *told, const char *plugin, const char *name,
                    enum state state, const char *reason, uint64_t now);
/* Tells of a device's new uncorrected errors and Xids, and of those that were held back. */
void alert_of_errors(struct alert_state *told, const char *name, uint64_t uncorrected,
                     uint64_t xids, const struct sample *sample, uint64_t now);
