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
};

/* Notifications wait here until no lock is held. */
struct alerts {
    uint64_t now_ns;
    size_t count;
    struct alert {
        int level;
        const char *plugin;
        char instance[NAME_SIZE];
        char message[256];
    } * at;
};

/* Tells of a state that differs from the one last told. What the rate limit holds back is told by
 * a later call, if it still holds then. */
void alert_of_state(struct alerts *alerts, struct alert_state *alerts_sent, const char *plugin,
                    const char *name, enum state state, const char *reason);
/* Tells of the device's uncorrected errors and Xids that have not been told yet. */
void alert_errors(struct alerts *alerts, struct alert_state *alerts_sent, const char *name);

void alerts_deliver(struct alerts *alerts);
