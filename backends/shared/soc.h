/* What the kernel's own frameworks say of a device inside a system on a chip. Nothing here wakes
 * it. */
#pragma once

#include "backends/backend.h"

/* The clock and its cap, from the device's devfreq folder. */
void soc_read_clocks(int device, struct sample *sample);
/* The hottest of the thermal zones whose type starts so, in either case. */
void soc_read_temperature(const char *zone_prefix, struct sample *sample);
/* The first string of a property of the device tree; empty if there is none. */
void soc_property(int folder, const char *name, char text[INFO_SIZE]);
