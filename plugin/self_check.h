/* What the plugin tells accel-probe doctor: what its log has complained of, and still would. */
#pragma once

#include "plugin/read_cycle.h"
#include "plugin/schema/control.h"

/* Under the plugin's lock. `part` is a CHECK_ name, and CONTROL_REFUSED means that it is wrong. */
enum control_result self_check(const struct config *config,
                               const struct reader readers[VENDOR_COUNT], const char *part,
                               struct buffer *text);
