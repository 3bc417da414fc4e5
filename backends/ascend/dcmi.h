/* The chips as libdcmi gives them. */
#pragma once

#include "backends/ascend/library.h"

uint32_t dcmi_list(struct fault *fault);
void dcmi_identify(struct sample *sample);
void dcmi_read(struct sample *sample);
struct figure dcmi_physical_id(uint32_t position);
