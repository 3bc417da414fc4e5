/* Whether an MI300 is split, and into what. A compute partition is a part. */
#include "backends/amd/card.h"

#include <ctype.h>
#include <string.h>

#define DEPENDENT_GROUPS (GROUP_BIT(GROUP_UTILIZATION) | GROUP_BIT(GROUP_PROCESSES))

/* While the file fails, the mode last known stands. */
static void read_mode(struct partitioning *known, int device) {
    char mode[sizeof known->mode], memory[16];
    if (sysfs_text(device, "current_compute_partition", mode, sizeof mode) ||
        strcmp(mode, known->mode) == 0)
        return;
    text_copy(known->mode, sizeof known->mode, mode);
    sysfs_text(device, "current_memory_partition", memory, sizeof memory);
    text_format(known->profile, INFO_SIZE, "%s%s%s", mode, *memory ? "_" : "", memory);
    for (char *at = known->profile; *at; at++)
        *at = (char)tolower((unsigned char)*at);
}

static unsigned count_partitions(const struct partitioning *known) {
    const struct {
        const char *mode;
        unsigned count;
    } modes[] = {{"DPX", 2}, {"TPX", 3}, {"QPX", 4}, {"CPX", known->dies}};
    for (size_t i = 0; i < COUNT_OF(modes); i++)
        if (strcmp(known->mode, modes[i].mode) == 0)
            return modes[i].count;
    return 1;
}

void card_read_partitions(struct amd_card *card, int device, struct sample *sample) {
    struct partitioning *known = &card->partitioning;
    if (!(settings.groups & DEPENDENT_GROUPS))
        return;
    read_mode(known, device);
    if (card->table_status == STATUS_VALUE) /* it has a clock for each die */
        known->dies = card->table.metrics[METRIC_GFX_CLOCK].count;
    unsigned count = count_partitions(known);
    for (unsigned number = 0; count > 1 && number < count; number++) {
        struct sample *part = report_part(sample, "xcp", number, 1.0 / count);
        if (part)
            text_copy(part->info[INFO_PROFILE], INFO_SIZE, known->profile);
    }
}
