/* Keeps a probe from harming its host, whatever the vendor's library does. */
#pragma once

#include "backends/backend.h"
#include "plugin/schema/record.h"

/* A crash is noted in `progress` and leaves no core file. */
void guard_crashes(struct progress *progress);

/* After SIGTERM, or once the other end of `socket` has closed, probe_stopping is true and the
 * process has GRACE_NS to live. Call guard_crashes first. */
bool guard_lifetime(int socket);

/* Whether memory or descriptors have grown too far since the first call. */
bool guard_bloated(void);
