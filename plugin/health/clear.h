/* An operator's word that a fault has been dealt with. */
#pragma once

#include "plugin/health/health.h"

/* `name` is that of a device or a backend, or a PCI address. Says what it did, in a line or two.
 * False if there is nothing of that name. */
bool health_clear(struct health *health, struct registry registries[VENDOR_COUNT], const char *name,
                  uint64_t now, uint64_t unix_ns, struct buffer *out);
