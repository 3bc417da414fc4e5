/* Whether a host shows any sign of a vendor's devices, without starting a probe. */
#pragma once

#include "plugin/schema/vendor.h"

/* False only if none of the vendor's `vendor_device_signs` is there. It wakes no device. */
bool signs_of_device(enum vendor_id vendor, const char *sysroot);
