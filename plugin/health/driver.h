/* The states that the probes' answers give, and what their silence means. */
#pragma once

#include "plugin/health/history.h"

/* The state that the driver gave each device, or the reason why it gave none. */
void driver_judge_devices(struct judgement *judgement);
/* After that. The state is STATE_UNKNOWN until the backend has answered, or said why not. */
struct diagnosis driver_judge_backend(const struct judgement *judgement);
