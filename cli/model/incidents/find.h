/* What went wrong on a host: from its journal, and for the time before that from its RRD files. */
#pragma once

#include "cli/model/incidents/incident.h"
#include "cli/model/tree.h"

struct incident_scope {
    int64_t from, to;
    const char *user, *job; /* NULL for all */
    enum severity least;
};

/* What there was to look at in the window. */
struct incident_sources {
    bool journal;
    int64_t series_until; /* the end of the newest known state before the journal; 0 without any */
    int64_t step_s;       /* of that row */
};

struct incident_sources incidents_find(struct incidents *all, const struct tree *tree,
                                       const struct host *host, struct incident_scope scope);
