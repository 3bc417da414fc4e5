/* The CUDA driver API: the inventory where NVML is missing, and the memory figures it lacks. */
#pragma once

#include "backends/backend.h"

/* Sets the environment that CUDA will read. Call it before any library has started a thread. */
void cuda_prepare(void);

/* In place of NVML. `fault` says why that is absent: it is cleared on success, and replaced if CUDA
 * is there but broken. */
bool cuda_open(struct fault *fault);
uint32_t cuda_list(struct fault *fault);
void cuda_identify(struct sample *sample);
void cuda_read(struct sample *sample);

/* For a GPU that NVML has identified. Starts CUDA if need be. */
void cuda_add_memory(struct sample *sample);

void cuda_close(void);
