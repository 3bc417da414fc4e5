/* A host's devices, parts and backends as its RRD files have them. */
#pragma once

#include "cli/model/snapshot/snapshot.h"

/* An extended glob for the FOLDER/SERIES that a summary reads. */
#define SUMMARY_FILES                                                                             \
    "@(" PLUGIN_DEVICE "|" PLUGIN_BACKEND ")-*/@(gauge-@(state|xid_last|pcie_width)|"             \
    "percent-utilization|memory-used|bytes-memory_total|power-draw|temperature-@(core|hotspot)|"  \
    "bool-@(throttle_thermal|throttle_hardware|idle|pcie_narrow|straggler)|errors-@(xid|resets)|" \
    "count-@(ecc_uncorrected|links_down|processes|allocations))"

void snapshot_read_rrd(struct snapshot *host, const struct folder *folder,
                       enum snapshot_depth depth);
