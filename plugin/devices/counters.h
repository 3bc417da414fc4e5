/* Hardware counters, which one backend reads for the devices of another. */
#pragma once

#include "plugin/devices/registry.h"

/* They go out under the names of the owner's devices. */
void counters_send(const struct registry *owners, struct backend_read *backend,
                   const struct device_read *read);
