/* A stand-in for libhsa-runtime64. Like the real one, it looks for the profiler among the global
 * symbols, and runs without it if it is not there. */
#include "tests/sim/script.h"

#include <dlfcn.h>
#include <stdint.h>
#include <string.h>

uint32_t hsa_init(void);

uint32_t hsa_init(void) {
    script_load();
    uint32_t status = (uint32_t)script_enter(NO_DEVICE, __func__);
    void *address = dlsym(RTLD_DEFAULT, "rocprofiler_set_api_table");
    void (*attach)(void);
    memcpy(&attach, &address, sizeof attach);
    if (attach && !status)
        attach();
    return status;
}
