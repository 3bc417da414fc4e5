/* Charges the time for which a device was allocated, held and busy. */
#pragma once

#include "plugin/usage/uses.h"

/* The load of a part or of the device, in percent of the whole device. NaN if it is unknown. */
double times_load(const struct sample *device, int32_t part);
/* Charges the times, once each process has its `busy`, and sets the read's `figures`. */
void times_charge(struct device_usage *usage, struct device_read *read, struct ledger *ledger);
