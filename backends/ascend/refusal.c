#include "backends/ascend/refusal.h"

#include "backends/ascend/results.h"

#define LONGEST_WAIT 60 /* about an hour */

int refusal_note(struct refusal *refusal, unsigned slow_reads, int result) {
    enum status status = dcmi_status(result);
    refusal->result = result;
    refusal->has_answered |= status == STATUS_VALUE;
    if (status >= STATUS_FAILED)
        return result;
    /* What has worked before is likely to come back, as when a split chip is made whole again. */
    if (refusal->has_answered || !refusal->wait)
        refusal->wait = 1;
    else
        refusal->wait = (unsigned)min_u64(2 * (uint64_t)refusal->wait, LONGEST_WAIT);
    refusal->until = slow_reads + refusal->wait;
    return result;
}
