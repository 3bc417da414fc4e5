/* The processes on a chip, from DCMI. */
#include "backends/ascend/library.h"

#include <math.h>

/* The call takes no length. Drivers stop at 32 or 64 without saying so; those with v2, at 64. */
static bool may_be_cut(int count) {
    return count == 64 || (count == 32 && !dcmi.init_v2);
}

void dcmi_read_processes(struct chip *chip, struct sample *sample) {
    static struct npu_process entries[MAX_PROCESSES];
    if (!group_wanted(GROUP_PROCESSES))
        return;
    int count = 0;
    enum status status = dcmi_result(chip, sample, DCMI_ASK(chip, processes, entries, &count));
    if (status == STATUS_VALUE && (count < 0 || count > MAX_PROCESSES))
        status = STATUS_FAILED;
    if (status != STATUS_VALUE)
        count = 0;
    for (const struct npu_process *entry = entries; entry < entries + count; entry++)
        if (entry->pid > 0)
            report_process(sample, NULL, (uint32_t)entry->pid,
                           entry->bytes == ~0UL ? (double)NAN : (double)entry->bytes, NAN);
        else
            status = STATUS_FAILED;
    chip_end_processes(sample, status, may_be_cut(count) ? (unsigned)count : 0);
}
