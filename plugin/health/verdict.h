/* The states of a backend and its devices. Each step can only make a device's state worse. */
#pragma once

#include "plugin/health/history.h"

/* Gives each device its state, and takes the pending events to their devices. */
void verdict_of_devices(struct judgement *judgement);
/* What the checked values of the device at this place show: new ECC errors, or a reset. */
void verdict_of_values(struct judgement *judgement, size_t at);
/* Once in each read. The state is STATE_UNKNOWN until it has answered, or said why not. */
struct diagnosis verdict_of_backend(struct judgement *judgement);
