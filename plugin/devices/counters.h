/* Hardware counters, which one backend reads for the devices of another. */
#pragma once

#include "plugin/devices/registry.h"

/* Sends the sample's counters under the name that `owners` has for its key. Returns how many were
 * impossible. */
uint64_t counters_send(const struct registry *owners, const struct sample *sample,
                       struct source source);
