/* Whose a process is. Only stat, status, cgroup and uid_map are read: cmdline and environ can
 * block, and hold secrets. */
#pragma once

#include "plugin/schema/sample.h"

/* Call it once at the start of each read. */
void identity_next_read(void);

/* Identifies those of the device's processes that can be. An exec shows at once; a new uid or
 * cgroup within three reads. Probes leave the list: a library that holds the device open makes
 * them its clients, and an idle device would never look idle. */
void identity_fill(struct sample *device);
