/* A host's incidents as its series show them. Rows blend neighbouring samples and old rows are
 * long, so a device is named only where no mixture of healthy samples could give the same rows. */
#pragma once

#include "cli/model/incidents/incident.h"
#include "cli/rrd/series.h"

/* Adds those of the rows in the window that end before the journal starts. Gives the newest of
 * those rows that has a state, or one that is all 0. */
struct stretch incidents_read_rrd(struct incidents *all, const struct folder *host,
                                  struct period window, int64_t journal_start);
