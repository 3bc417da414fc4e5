/* A host's processes as its RRD files have them. */
#pragma once

#include "cli/model/snapshot/snapshot.h"

/* `entries` are the folder's names after "accel". The devices must have been read. */
void snapshot_read_processes(struct snapshot *host, const struct folder *folder,
                             const struct names *entries);
/* Whether a job's series with this prefix and text is above 0, and keeps up with the device. */
bool job_series_is_current(const struct snapshot *host, const struct folder *job,
                           const char *prefix, const char *text, const struct accelerator *device);
