/* The chips as npu-smi shows them: its table, then for each card the details that are wanted. */
#pragma once

#include "backends/backend.h"

/* False if there is no such command. */
bool smi_find(void);
uint32_t smi_list(struct fault *fault);
void smi_identify(struct sample *sample);
void smi_read(struct sample *sample);
