/* Divides the energy and the load of one backend's devices among their tenants. */
#pragma once

#include "plugin/usage/tenants.h"

/* One read of one backend. There is a tenancy for each device's read. */
struct billing {
    struct ledger *ledger;
    size_t count;
    const struct device_read *reads;
    struct tenancy *tenancies;
    /* The processes among which something is being divided. There is room for all. */
    struct listed_process **sharers;
    size_t sharer_count;
};

/* What the meter of the device at this place has gained. */
void apportion_energy(struct billing *billing, size_t at);
/* Sets each process's `busy`. */
void apportion_load(struct billing *billing, size_t at);
