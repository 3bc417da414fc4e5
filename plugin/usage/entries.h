/* The journal's `use` and `process` records. */
#pragma once

#include "plugin/usage/uses.h"

/* Call it once the uses have been charged. */
void entries_of_read(struct journal *journal, struct ledger *ledger, struct device_usage *usage,
                     const struct device_read *read);
