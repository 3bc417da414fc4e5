/* Which jobs were given a device, whether or not they use it. */
#pragma once

#include "backends/backend.h"

/* Call it once at the start of each read that has devices. */
void allocation_next_read(void);
/* Adds the device's allocations, standing and ended, after its read. This may call the backend's
 * `other_names`. */
void allocation_attach(struct sample *device, const struct backend *backend);
/* Settles the jobs and pods of the device's processes, once those are identified. */
void allocation_claim(struct sample *device);
