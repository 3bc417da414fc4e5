/* Loading rocprofiler-sdk and the HSA runtime under it. */
#pragma once

#include "backends/amd_counters/api.h"
#include "backends/backend.h"

#define AS_SDK_MEMBER(name, ...) sdk_status (*name)(__VA_ARGS__);

/* After sdk_load has succeeded, none is NULL. */
extern struct sdk {
    SDK_FUNCTIONS(AS_SDK_MEMBER)
    const char *(*get_status_string)(sdk_status status);
    uint32_t (*hsa_init)(void);
    /* Before 1.0 a change of pass frees the packet that the GPU may still be running. */
    bool one_pass_only;
} sdk;

bool sdk_load(struct fault *fault);
/* Valid until the next call. */
const char *sdk_explain(sdk_status status);
