/* Divides the energy and the load of one backend's devices among their users and jobs. */
#pragma once

#include "plugin/usage/uses.h"

/* One read of one backend. `devices` has an entry for each device's read. */
struct billing {
    struct ledger *ledger;
    size_t count;
    const struct device_read *reads;
    struct device_usage *devices;
    /* The processes among which something is being divided. There is room for all. */
    struct listed_process **sharers;
    size_t sharer_count;
};

/* What the meter of the device at this place has gained. */
void apportion_energy(struct billing *billing, size_t at);
/* Sets each process's `busy`. */
void apportion_load(struct billing *billing, size_t at);
