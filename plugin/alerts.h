/* What the operator is told: log lines that come once, and notifications that cannot flood. */
#pragma once

#include "plugin/schema/name.h"
#include "plugin/schema/series.h"

/* A cause that is logged when it appears or changes, and once more when it clears. */
struct complaint {
    uint32_t said; /* a hash of the text; 0 while all is well */
};

/* An empty `problem` clears the complaint, with `relief`. Both follow "WHO: ". */
void complain(struct complaint *complaint, int level, const char *who, const char *problem,
              const char *relief);

/* What has been told of one device or backend. */
struct announcer {
    enum state state;
    uint64_t untold_errors;
    uint64_t state_spent_ns, errors_spent_ns; /* for the rate limit */
};

/* Notifications wait here until no lock is held. */
struct alerts {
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
void alert_state(struct alerts *alerts, struct announcer *announcer, const char *plugin,
                 const char *name, enum state state, const char *reason);
/* Tells of the device's uncorrected errors that have not been told yet. */
void alert_errors(struct alerts *alerts, struct announcer *announcer, const char *name);

void alerts_deliver(struct alerts *alerts);
