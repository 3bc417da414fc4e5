/* What the reads and the events of a device enter in the journal. */
#pragma once

#include "plugin/usage/tenants.h"

/* Call it once the tenants have been charged. */
void entries_of_read(struct journal *journal, struct ledger *ledger, struct tenancy *tenancy,
                     const struct device_read *read);
void entries_of_event(struct journal *journal, struct ledger *ledger, struct tenancy *tenancy,
                      const char *device, const struct event *event, uint64_t time_s);
/* Whose process the event names, by the device's last list, with only the names that may show. */
struct event_owner entries_owner(const struct ledger *ledger, const struct tenancy *tenancy,
                                 const struct event *event);
