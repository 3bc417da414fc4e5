/* Fills a snapshot. The present comes from now.log, and from RRD files only for a host without one,
 * or where every series is wanted. */
#pragma once

#include "cli/model/snapshot/snapshot.h"

struct snapshot_scope {
    int64_t until;          /* 0 for now */
    const char *user, *job; /* whose processes; NULL for all */
    enum snapshot_depth depth;
};

void snapshot_load(struct snapshot *host, const struct tree *tree, const struct host *of,
                   struct snapshot_scope scope);
