/* What went wrong on a host: the journal's events, and the episodes that its series show. */
#pragma once

#include "cli/data/tree.h"
#include "plugin/schema/event.h"

#define TYPE_THROTTLE "throttle"
#define TYPE_PCIE_WIDTH "pcie_width"
#define TYPE_STRAGGLER "straggler"

/* Its texts are printable. A number that is not known is NaN. */
struct incident {
    char host[FILE_NAME_SIZE], device[NAME_SIZE + 8], type[16];
    int64_t from, to;
    int64_t step_s; /* of the coarsest row that it was seen in; 0 from the journal */
    enum severity severity;
    double code, count, pid;
    char job[NAME_SIZE], user[NAME_SIZE], text[200];
};

struct incidents {
    struct incident *items;
    size_t count;
};

struct incident_scope {
    int64_t from, to;
    const char *user, *job; /* NULL for all */
};

/* What there was to look at in the window. */
struct incident_sources {
    bool journal;
    int64_t series_until; /* the end of the newest known state; 0 without any */
    int64_t step_s;       /* of that row */
};

struct incident_sources incidents_find(struct incidents *all, const struct tree *tree,
                                       const char *host, struct incident_scope scope);

/* Adds a warning that has no code, count, process or text yet. */
struct incident *incident_add(struct incidents *all, const char *device, const char *type,
                              struct stretch when);
