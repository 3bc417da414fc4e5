/* What a host's RRD files have for the time before its journal. */
#pragma once

#include "cli/model/use/use.h"

/* Adds to what use_read_journal has read of a journal that begins at `journal_start`. */
void use_read_rrd(struct host_use *use, const struct folder *host, int64_t journal_start,
                  const struct use_request *request, struct rrd_doubts *doubts);
