/* What a host's RRD files have for the time before its journal. */
#pragma once

#include "cli/model/use/use.h"

/* Adds the time before `until` to what has been read for the time from then on. */
void use_read_rrd(struct host_use *use, const struct folder *host, int64_t until,
                  const struct use_request *request, struct rrd_doubts *doubts);
