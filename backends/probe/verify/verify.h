/* accel-probe verify: our readings beside those of the vendor's own tool. What it prints holds no
 * path and no text of a driver's but the model and the version, so that it can be published. */
#pragma once

#include "backends/probe/isolate.h"
#include "backends/probe/verify/tools.h"

struct verify_options {
    const char *tool; /* a path, NO_TOOL, or NULL to look for one */
    double seconds;   /* for which the energy counter is watched; 0 for the default */
};

const struct task *verify_begin(const struct verify_options *given);
