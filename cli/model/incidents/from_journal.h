/* A host's incidents as its journal has them. */
#pragma once

#include "cli/journal/sources.h"
#include "cli/model/cards/stays.h"
#include "cli/model/incidents/incident.h"

/* Adds those that touch the window and are at least that grave. `stays`, unless NULL, gets those of
 * the host's cards. False if the journal has no record of that time. */
bool incidents_read_journal(struct incidents *all, struct stays *stays, struct journals *journal,
                            const struct host *host, struct period window, enum severity least);
