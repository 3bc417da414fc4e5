/* collectd's headers, for the few files that may see them. */
#pragma once

#include <collectd/core/daemon/collectd.h>
#include <collectd/core/daemon/plugin.h>
