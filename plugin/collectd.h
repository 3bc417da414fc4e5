/* collectd's headers, for the few files that may see them. */
#pragma once

#include <daemon/collectd.h>
#include <daemon/plugin.h>
