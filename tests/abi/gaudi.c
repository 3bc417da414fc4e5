/* Our libhlml declarations beside Intel's. */
#include "backends/gaudi/api.h"

#include <hlml.h>
#include <stddef.h>

#define SAME(ours, theirs) _Static_assert((long)(ours) == (long)(theirs), #ours)
SAME(HL_SUCCESS, HLML_SUCCESS);
SAME(HL_NOT_SUPPORTED, HLML_ERROR_NOT_SUPPORTED);
SAME(HL_ALREADY_INITIALIZED, HLML_ERROR_ALREADY_INITIALIZED);
SAME(HL_TIMEOUT, HLML_ERROR_TIMEOUT);
SAME(HL_LOST, HLML_ERROR_AIP_IS_LOST);
SAME(HL_CLOCK_SOC, HLML_CLOCK_SOC);
SAME(HL_TEMPERATURE_ON_CHIP, HLML_TEMPERATURE_ON_AIP);
SAME(HL_ECC_UNCORRECTED, HLML_MEMORY_ERROR_TYPE_UNCORRECTED);
SAME(HL_ECC_VOLATILE, HLML_VOLATILE_ECC);
SAME(HL_THROTTLE_POWER, HLML_CLOCKS_THROTTLE_REASON_POWER);
SAME(HL_THROTTLE_THERMAL, HLML_CLOCKS_THROTTLE_REASON_THERMAL);
SAME(offsetof(hl_utilization, percent), offsetof(hlml_utilization_t, aip));
SAME(offsetof(hl_memory, total), offsetof(hlml_memory_t, total));
SAME(offsetof(hl_memory, used), offsetof(hlml_memory_t, used));
SAME(sizeof(hl_utilization) >= sizeof(hlml_utilization_t), 1);
SAME(sizeof(hl_memory) >= sizeof(hlml_memory_t), 1);

/* With the structs known to agree, each function can be declared a second time. */
#define hl_utilization hlml_utilization_t
#define hl_memory hlml_memory_t
#define AS_PROTOTYPE(name, ...) hl_result hlml_##name(__VA_ARGS__);
#define AS_EXISTENCE(name, ...) _Static_assert(sizeof &hlml_##name, #name);
HLML_FUNCTIONS(AS_EXISTENCE)
HLML_FUNCTIONS(AS_PROTOTYPE)
