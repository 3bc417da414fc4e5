/* The jobs and pods that have just ended: those whose file an epilogue moved to the folder .ended
 * in AllocationDir, and those that stood at the last read and no longer do. */
#pragma once

#include "backends/allocation/sources.h"

/* Call it once at the start of each read, with its Unix time. */
void ended_next_read(uint64_t now_ms);
/* Reads what is new in .ended. Call it after listing AllocationDir, so that a file which is moved
 * meanwhile is not missed in both. */
void ended_read_records(void);
/* Whether an epilogue has recorded the end of this run. */
bool ended_is_recorded(const struct grant *grant);
/* Notes that the grant stands, so that its end will be noticed. */
void ended_watch(const struct grant *grant);
/* Says that a grant which stood at the last read has ended, at this Unix time or before. */
void ended_by(const struct grant *grant, uint64_t time_ms);
/* Call it once all that stand have been noted. Each grant has its `until_ms`, and is given in
 * ENDED_READS reads. */
void ended_each(grant_visit *visit);
