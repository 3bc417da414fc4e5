/* Noticing that a GPU is being unbound from the kernel driver, which then waits without end for
 * every program that has it open. */
#pragma once

#include "plugin/schema/base.h"

/* Once NVML has started, and before it attaches a GPU. Drivers before 575 post no event. */
void unbind_listen(void);
/* Once in each read, with the number of GPUs that sysfs shows the driver to have. */
bool unbind_has_begun(uint32_t bound);
void unbind_stop_listening(void);
