/* A host's `use` and `device` records, each counted once, and the times that they cover. */
#pragma once

#include "cli/model/use/use.h"

/* `use` starts zeroed. */
void use_read_journal(struct host_use *use, const struct tree *tree, const struct host *host,
                      const struct use_request *request);
