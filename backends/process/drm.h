/* The processes that have a device open, and their memory and engine load from DRM fdinfo. */
#pragma once

#include "backends/backend.h"

/* Looks for new clients, and touches no device. Call it once in each list. */
void drm_refresh(void);

/* Adds the clients of the device at `bus` ("0000:03:00.0", or as in struct handle) as processes,
 * and says how that source went. A process has its resident device memory, and with
 * sample->shares_memory the host's too. It has the load of its busiest class of engines: NaN if the
 * driver times no engines, and at first sight unless the client is known to have been opened since
 * the read before.
 *
 * With `engines`, it also gives the device's utilization and engine series that are still needed.
 * They count as failed in a read that meets a client whose earlier work cannot be dated.
 *
 * This wakes an xe device, so leave it out for one that is asleep. No other device is touched,
 * provided that sys/class/drm has its nodes. */
void drm_report(struct sample *sample, const char *bus, bool engines);

/* Whether a client of the device has ever had its engines timed. */
bool drm_times_engines(const char *bus);

/* Whether, at the device's last report, an engine had ever run work of this process. */
bool drm_has_worked(const char *bus, uint32_t pid);

/* Whether the process has several devices open, and is known to have run no more on this one than a
 * runtime does as it starts. */
bool drm_only_opened(const char *bus, uint32_t pid);
