/* Charges what a backend's devices have used to the processes on them. */
#pragma once

#include "plugin/devices/registry.h"

/* After the devices' own values have been sent. Adds to `rejected`. */
void usage_round(struct registry *registry, struct ledger *ledger, uint64_t *rejected);

/* The ledger's own read. */
void usage_send(const struct registry registries[VENDOR_COUNT], struct ledger *ledger,
                uint64_t unix_ns);
