/* Which card each of KFD's gpu_ids stands for. A partitioned card has several. */
#pragma once

#include "backends/amd/card.h"

#define KFD_FOLDER "sys/class/kfd/kfd"

/* Reads the nodes afresh. Gives the reason for any gpu_id that is still unknown after it. */
enum status topology_read(int kfd);

struct placement {
    const struct amd_card *card; /* NULL for a GPU that is not among the cards */
    unsigned partition;
};

/* False for an unknown gpu_id. */
bool topology_find(const struct amd_cards *cards, uint32_t gpu_id, struct placement *place);

/* The memory that KFD lets a card's partitions use, together. It reads the nodes afresh, and gives
 * 0 if one is closed to us. */
double topology_memory(const struct amd_cards *cards, const struct amd_card *card);

/* Gives the render node of each of the sample's parts. */
void topology_name_partitions(const struct amd_cards *cards, const struct sample *sample,
                              name_visit *visit);
