/* Drives the backend that `settings` names, saying in `progress` where it is. */
#pragma once

#include "backends/backend.h"
#include "plugin/schema/record.h"

extern const struct backend *const backends[VENDOR_COUNT];

/* Opens the backend if need be, and asks it for its devices. Resets the answer. */
void collect_list(struct progress *progress, struct answer *answer);
/* Adds the device at `position` to the answer, with its processes identified, and returns it; NULL
 * without memory. */
const struct sample *collect_device(struct progress *progress, const struct request *request,
                                    uint32_t position, struct answer *answer);
/* Adds the notices to the answer and writes it, without the process lists that would not fit. */
void collect_encode(struct answer *answer, struct buffer *records);
void collect_close(void);
