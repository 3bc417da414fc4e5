/* Compiles only if backends/nvidia/cuda_api.h agrees with cuda.h. */
#include <cuda.h>

#include "backends/nvidia/cuda_api.h"

#define SAME_VALUE(ours, value, theirs) _Static_assert((long)ours == (long)theirs, #ours);
CUDA_CONSTANTS(SAME_VALUE)
_Static_assert(CUDA_SUCCESS == 0, "success");
_Static_assert(sizeof(cu_uuid) == sizeof(CUuuid) && _Alignof(cu_uuid) == _Alignof(CUuuid), "uuid");

/* cuda.h turns a name that has a newer form into that form, which dlsym does not. Only
 * cuDeviceGetUuid is looked up in its old form on purpose; its parameters are the same. */
#define TEXT(name) #name
#define EXPANDED(name) TEXT(name)
#define CURRENT(name, parameters)                                    \
    _Static_assert(sizeof EXPANDED(cu##name) == sizeof "cu" #name || \
                       !__builtin_strcmp(#name, "DeviceGetUuid"),    \
                   "cu" #name " has a newer form");
CUDA_FUNCTIONS(CURRENT)

#define cu_uuid CUuuid
#define SAME_PROTOTYPE(name, parameters) \
    _Static_assert(__builtin_types_compatible_p(__typeof__(cu##name), cu_result parameters), #name);
CUDA_FUNCTIONS(SAME_PROTOTYPE)
