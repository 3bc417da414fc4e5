/* Finds incidents in series. Rows blend neighbouring samples and old rows are long, so each rule
 * names a device only where no mixture of healthy samples could give the same rows. */
#pragma once

#include "cli/data/incidents.h"
#include "cli/data/track.h"

/* A fault that comes back within this time is the same episode. */
#define SAME_EPISODE_S 300

/* The states from warning to lost, of a device or a backend. */
void episodes_of_state(struct incidents *all, struct device_tracks *device);
/* Xids, uncorrected ECC errors, resets, links that are down, and throttling. */
void episodes_of_faults(struct incidents *all, struct device_tracks *device);

/* These two are in slowdowns.c. */
void episodes_of_pcie_width(struct incidents *all, struct device_tracks *device);
void episodes_of_stragglers(struct incidents *all, struct device_tracks *devices, size_t count);

/* Lengthens the last incident if it is of this device and type and ended at most `gap_s` before.
 * Otherwise it adds one. */
struct incident *episode_extend(struct incidents *all, const char *device, const char *type,
                                struct stretch when, int64_t gap_s);
