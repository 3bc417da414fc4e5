/* A stand-in for amdgpu's sysfs: MI300X-like cards, with partition nodes, RAS and gpu_metrics 1.7.
 */
#pragma once

#include <stdbool.h>

struct sim_card {
    unsigned index; /* the node is card(8 * index + 1), on bus 0x80 + index; gpu_id 1000 + index */
    double load;    /* 0 to 1 */
    double watts, joules;
    unsigned ticks, power_ticks;
    unsigned uncorrected;
    const char *kfd; /* PIDs of ROCm processes, with commas between; they share the used memory */
};

/* Makes or updates the card under `root`, each file in one step. */
bool sim_card_write(const char *root, const struct sim_card *card);
