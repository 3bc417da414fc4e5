/* What the result codes of libdcmi and npu-smi mean. */
#pragma once

#include "plugin/schema/sample.h"

enum status dcmi_status(int result);
/* What went wrong and what to do, with the code. Valid until the next call. */
const char *dcmi_explain(int result);
