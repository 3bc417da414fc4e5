/* Preloaded into accel-top: while the file that FROZEN_CLOCK names exists, the time is that of its
 * last change. So data stays fresh however slowly a test runs. */
#include "plugin/schema/base.h"

#include <stdlib.h>
#include <sys/stat.h>

__attribute__((visibility("default"))) time_t time(time_t *timer) {
    const char *path = getenv("FROZEN_CLOCK");
    struct stat status;
    time_t now = (time_t)(clock_ns(CLOCK_REALTIME) / SECOND_NS);
    if (path && stat(path, &status) == 0)
        now = status.st_mtime;
    if (timer)
        *timer = now;
    return now;
}
