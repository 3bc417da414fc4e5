/* What we use of libhlml. tests/abi/gaudi.c checks it against hlml.h. */
#pragma once

#include <stdint.h>

typedef unsigned hl_result;
typedef void *hl_device;

enum {
    HL_SUCCESS = 0,
    HL_NOT_SUPPORTED = 3,
    HL_ALREADY_INITIALIZED = 5,
    HL_TIMEOUT = 10,
    HL_LOST = 15,
};

enum { HL_CLOCK_SOC = 0, HL_TEMPERATURE_ON_CHIP = 0, HL_ECC_UNCORRECTED = 1, HL_ECC_VOLATILE = 0 };
enum { HL_THROTTLE_POWER = 1, HL_THROTTLE_THERMAL = 2 };

/* Later releases have made structs longer, so both have room to spare. */
typedef struct {
    unsigned percent, spare[15];
} hl_utilization;

typedef struct {
    unsigned long long free, total, used, spare[13];
} hl_memory;

/* Each name follows "hlml_". */
// clang-format off
#define HLML_FUNCTIONS(X) \
    X(init, void) \
    X(shutdown, void) \
    X(device_get_handle_by_pci_bus_id, const char *, hl_device *) \
    X(device_get_name, hl_device, char *, unsigned) \
    X(device_get_uuid, hl_device, char *, unsigned) \
    X(device_get_serial, hl_device, char *, unsigned) \
    X(device_get_utilization_rates, hl_device, hl_utilization *) \
    X(device_get_memory_info, hl_device, hl_memory *) \
    X(device_get_temperature, hl_device, unsigned, unsigned *) \
    X(device_get_clock_info, hl_device, unsigned, unsigned *) \
    X(device_get_max_clock_info, hl_device, unsigned, unsigned *) \
    X(device_get_power_usage, hl_device, unsigned *) \
    X(device_get_pcie_replay_counter, hl_device, unsigned *) \
    X(device_get_total_energy_consumption, hl_device, unsigned long long *) \
    X(device_get_current_clocks_throttle_reasons, hl_device, unsigned long long *) \
    X(device_get_total_ecc_errors, hl_device, unsigned, unsigned, unsigned long long *)
// clang-format on
