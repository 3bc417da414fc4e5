/* The parts of the jetson backend. */
#pragma once

#include "backends/backend.h"

/* The power of the rail that feeds the GPU, and of the whole module. */
void jetson_read_power(struct sample *sample);
void jetson_read_processes(struct sample *sample);
