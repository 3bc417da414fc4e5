/* What a host's journal adds to a snapshot. */
#pragma once

#include "cli/model/snapshot/snapshot.h"

/* The states of now.log with their reasons, and the levels and flags of devices that have no RRD
 * files. If `processes`, those take the place of the ones from RRD files. No write cache delays
 * now.log, and MaxNames hides nothing in it. */
void snapshot_read_now(struct snapshot *host, const struct tree *tree, bool processes);
/* The states and the faults of a past moment. The journal has no levels for it. */
void snapshot_read_past(struct snapshot *host, const struct tree *tree);
