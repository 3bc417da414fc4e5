/* NVML as loaded: its functions, any of which may be missing, and what its results mean. */
#pragma once

#include "backends/backend.h"
#include "backends/nvidia/api.h"
#include "backends/shared/timing.h"

// NOLINTNEXTLINE(bugprone-macro-parentheses): a declarator
#define AS_NV_POINTER(name, parameters) nv_result(*name) parameters;
struct nvml {
    NVML_FUNCTIONS(AS_NV_POINTER)
    NVML_NEWER_FUNCTIONS(AS_NV_POINTER)
};

extern struct nvml nvml;

/* An open NVML blocks the reset. */
#define RESET_STEPS \
    "End its jobs, and run nvidia-smi --gpu-reset between accel-probe pause and resume"

#define NV_TRY(function, ...) \
    ((function) ? TIMED(nv_result, function, __VA_ARGS__) : NV_FUNCTION_NOT_FOUND)
#define NVML(name, ...) NV_TRY(nvml.name, __VA_ARGS__)

void nvml_open(struct fault *fault);
void nvml_close(void);
/* Empty while NVML will not say. */
const char *nvml_driver_version(void);
/* The same as a number that sorts: 580082 for 580.82.07, and 0 while NVML will not say. */
unsigned long nvml_driver_number(void);

enum status nvml_status(nv_result result);
/* What went wrong and what to do, with the code. Valid until the next call. */
const char *nvml_explain(nv_result result);

/* Whether an older form of the call may do better. */
static inline bool nvml_unsupported(nv_result result) {
    return nvml_status(result) == STATUS_UNSUPPORTED;
}
