/* Prints what the backends see as one JSON object, for a program. */
#pragma once

#include "backends/probe/isolate.h"

const struct task *show_json_begin(void);
