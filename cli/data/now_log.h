/* Adds what the journal's now.log knows to a snapshot of the present. No write cache delays that
 * file, and MaxNames hides nothing in it. */
#pragma once

#include "cli/data/snapshot.h"

/* States with their reasons; and if `processes`, those in place of the ones from RRD files. */
void now_log_add(struct snapshot *host, const struct tree *tree, bool processes);
