/* accel-probe record: copies the files that the backends open through shared/sysfs.h, as a tree for
 * --sysroot. */
#pragma once

#include "backends/probe/isolate.h"

/* NULL, after saying why, unless the folder is new or empty. */
const struct task *record_begin(const char *folder);
