/* The chips as npu-smi shows them: its table, then for each card the details that are wanted. */
#pragma once

#include "backends/ascend/figure.h"
#include "backends/backend.h"

/* False if there is no such command. */
bool smi_find(void);
uint32_t smi_list(struct fault *fault);
void smi_identify(struct sample *sample);
void smi_read(struct sample *sample);
/* Only the table of an A3 has it. */
struct figure smi_physical_id(uint32_t position);
