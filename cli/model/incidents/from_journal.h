/* A host's incidents as its journal has them. */
#pragma once

#include "cli/model/incidents/incident.h"

/* Adds those that touch the window. False if the journal has no record of that time. */
bool incidents_read_journal(struct incidents *all, const struct folder *journal, const char *host,
                            struct period window);
