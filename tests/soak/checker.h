/* What checker.so has seen inside collectd. It lives in the file "checker" in BaseDir, which the
 * soak test maps too. */
#pragma once

#include "plugin/schema/vendor.h"

#include <stdatomic.h>

enum payer { PAYER_DEVICES, PAYER_USERS, PAYER_JOBS, PAYER_COUNT };

struct checker {
    _Atomic uint64_t values, series;
    _Atomic uint64_t reads[VENDOR_COUNT]; /* answers of a probe that were dispatched */
    _Atomic uint64_t restarts, paused;    /* of the backends: the sum, and how many are */
    _Atomic uint64_t energy_mj[PAYER_COUNT];
    _Atomic uint64_t wrong;      /* values; each is logged */
    _Atomic uint64_t heap_bytes; /* in use in collectd */
};
