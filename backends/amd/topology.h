/* Which card each of KFD's gpu_ids stands for. A partitioned card has several. */
#pragma once

#include "backends/amd/card.h"

/* Reads the nodes afresh. Gives the reason for any gpu_id that is still unknown after it. */
enum status topology_read(int kfd);

/* False for an unknown gpu_id. *card is NULL for a GPU that is not among `cards`. */
bool topology_find(const struct amd_cards *cards, uint32_t gpu_id, const struct amd_card **card);
