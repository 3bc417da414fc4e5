/* Making one reading of a part, and one of the device, out of those of their components. */
#pragma once

#include "backends/backend.h"

#define MAX_TILES 8

/* `tile` is an index into the device's parts, or NO_PART. The value counts only with STATUS_VALUE.
 */
void tally_value(int tile, enum series_id id, enum status status, double value);
void tally_count(int tile, enum series_id id, enum status status, uint64_t count);
/* Reports the tallies, and empties them. */
void tally_report(struct sample *device);
