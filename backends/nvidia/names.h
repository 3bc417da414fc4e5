/* What schedulers call a GPU and its MIG instances. */
#pragma once

#include "backends/nvidia/gpu.h"

/* Its device node, and its UUID, which NVML cannot tell while the GPU sleeps. */
void names_from_proc(const struct sample *sample, name_visit *visit);
/* After a read that found MIG instances. */
void names_of_instances(const struct nvidia_gpu *gpu, const struct sample *sample,
                        name_visit *visit);
