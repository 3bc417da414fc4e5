/* Reads what was used on many hosts. */
#pragma once

#include "cli/model/use/use.h"

/* The histories are those of the devices, and of the owners that the request names. `host` is a
 * number among the hosts. */
typedef void use_visitor(const struct host_use *use, size_t host, void *context);

/* Visits each host in turn. */
struct rrd_doubts use_of_hosts(const struct tree *tree, struct hosts hosts,
                               const struct use_request *request, use_visitor *visit,
                               void *context);
