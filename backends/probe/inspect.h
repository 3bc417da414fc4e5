#pragma once

#include <stdbool.h>

/* Prints what the backend that `settings` names sees now. It runs in a child process, so a device
 * that hangs or crashes is named and the rest still follow. True if any device answered. */
bool inspect(double timeout_s);
