/* The part of the CUDA driver API that we use. `make test-abi` holds it against cuda.h. */
#pragma once

#include <stddef.h>

/* Our name, its value, and cuda.h's name. */
#define CUDA_CONSTANTS(X)                                      \
    X(CUDA_IS_STUB, 34, CUDA_ERROR_STUB_LIBRARY)               \
    X(CUDA_NO_DEVICE, 100, CUDA_ERROR_NO_DEVICE)               \
    X(CUDA_NO_SYMBOL, 500, CUDA_ERROR_NOT_FOUND)               \
    X(CUDA_DENIED, 800, CUDA_ERROR_NOT_PERMITTED)              \
    X(CUDA_UNSUPPORTED, 801, CUDA_ERROR_NOT_SUPPORTED)         \
    X(CUDA_MISMATCH, 803, CUDA_ERROR_SYSTEM_DRIVER_MISMATCH)   \
    X(CUDA_INTEGRATED, 18, CU_DEVICE_ATTRIBUTE_INTEGRATED)     \
    X(CUDA_COMPUTE_MODE, 20, CU_DEVICE_ATTRIBUTE_COMPUTE_MODE) \
    X(CUDA_MODE_SHARED, 0, CU_COMPUTEMODE_DEFAULT)

#define AS_CUDA_CONSTANT(name, value, theirs) name = (value),
enum { CUDA_CONSTANTS(AS_CUDA_CONSTANT) };

typedef unsigned cu_result;
typedef int cu_device;
typedef struct CUctx_st *cu_context;

typedef struct {
    char bytes[16];
} cu_uuid;

/* Each returns a cu_result, 0 for success. */
#define CUDA_FUNCTIONS(X)                                \
    X(Init, (unsigned))                                  \
    X(DeviceGetCount, (int *))                           \
    X(DeviceGet, (cu_device *, int))                     \
    X(DeviceGetName, (char *, int, cu_device))           \
    X(DeviceGetPCIBusId, (char *, int, cu_device))       \
    X(DeviceGetUuid_v2, (cu_uuid *, cu_device))          \
    X(DeviceGetUuid, (cu_uuid *, cu_device))             \
    X(DeviceGetAttribute, (int *, unsigned, cu_device))  \
    X(DeviceTotalMem_v2, (size_t *, cu_device))          \
    X(DevicePrimaryCtxRetain, (cu_context *, cu_device)) \
    X(DevicePrimaryCtxRelease_v2, (cu_device))           \
    X(CtxSetCurrent, (cu_context))                       \
    X(MemGetInfo_v2, (size_t *, size_t *))
