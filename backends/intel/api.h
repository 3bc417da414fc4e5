/* The part of Level Zero's binary interface that we use. `make test-abi` holds it against
 * zes_api.h. */
#pragma once

#include <stdint.h>

/* Our name, its value, and the header's name. */
// clang-format off
#define L0_CONSTANTS(X) \
    X(L0_SUCCESS,             0,          ZE_RESULT_SUCCESS) \
    X(L0_DEVICE_LOST,         0x70000001, ZE_RESULT_ERROR_DEVICE_LOST) \
    X(L0_REQUIRES_RESET,      0x70000006, ZE_RESULT_ERROR_DEVICE_REQUIRES_RESET) \
    X(L0_LOW_POWER,           0x70000007, ZE_RESULT_ERROR_DEVICE_IN_LOW_POWER_STATE) \
    X(L0_NO_PERMISSION,       0x70010000, ZE_RESULT_ERROR_INSUFFICIENT_PERMISSIONS) \
    X(L0_NOT_AVAILABLE,       0x70010001, ZE_RESULT_ERROR_NOT_AVAILABLE) \
    X(L0_NO_DEPENDENCY,       0x70020000, ZE_RESULT_ERROR_DEPENDENCY_UNAVAILABLE) \
    X(L0_UNINITIALIZED,       0x78000001, ZE_RESULT_ERROR_UNINITIALIZED) \
    X(L0_UNSUPPORTED,         0x78000003, ZE_RESULT_ERROR_UNSUPPORTED_FEATURE) \
    X(L0_INVALID_ARGUMENT,    0x78000004, ZE_RESULT_ERROR_INVALID_ARGUMENT) \
    X(L0_INVALID_SIZE,        0x78000008, ZE_RESULT_ERROR_INVALID_SIZE) \
    X(L0_UNKNOWN,             0x7ffffffe, ZE_RESULT_ERROR_UNKNOWN) \
    X(L0_INIT_GPU_ONLY,       1,    ZE_INIT_FLAG_GPU_ONLY) \
    X(L0_TYPE_GPU,            1,    ZE_DEVICE_TYPE_GPU) \
    X(L0_INTEGRATED,          1,    ZE_DEVICE_PROPERTY_FLAG_INTEGRATED) \
    X(L0_RESET_WEDGED,        1,    ZES_RESET_REASON_FLAG_WEDGED) \
    X(L0_RESET_REPAIR,        2,    ZES_RESET_REASON_FLAG_REPAIR) \
    X(L0_ENGINE_COMPUTE,      4,    ZES_ENGINE_GROUP_COMPUTE_SINGLE) \
    X(L0_ENGINE_RENDER,       5,    ZES_ENGINE_GROUP_RENDER_SINGLE) \
    X(L0_ENGINE_DECODE,       6,    ZES_ENGINE_GROUP_MEDIA_DECODE_SINGLE) \
    X(L0_ENGINE_ENCODE,       7,    ZES_ENGINE_GROUP_MEDIA_ENCODE_SINGLE) \
    X(L0_ENGINE_COPY,         8,    ZES_ENGINE_GROUP_COPY_SINGLE) \
    X(L0_ENGINE_ENHANCE,      9,    ZES_ENGINE_GROUP_MEDIA_ENHANCEMENT_SINGLE) \
    X(L0_POWER_UNKNOWN,       0,    ZES_POWER_DOMAIN_UNKNOWN) \
    X(L0_POWER_CARD,          1,    ZES_POWER_DOMAIN_CARD) \
    X(L0_POWER_PACKAGE,       2,    ZES_POWER_DOMAIN_PACKAGE) \
    X(L0_POWER_STACK,         3,    ZES_POWER_DOMAIN_STACK) \
    X(L0_MEMORY_ON_DEVICE,    1,    ZES_MEM_LOC_DEVICE) \
    X(L0_MEMORY_DEGRADED,     2,    ZES_MEM_HEALTH_DEGRADED) \
    X(L0_MEMORY_CRITICAL,     3,    ZES_MEM_HEALTH_CRITICAL) \
    X(L0_MEMORY_REPLACE,      4,    ZES_MEM_HEALTH_REPLACE) \
    X(L0_SENSOR_GPU,          1,    ZES_TEMP_SENSORS_GPU) \
    X(L0_SENSOR_MEMORY,       2,    ZES_TEMP_SENSORS_MEMORY) \
    X(L0_CLOCK_GPU,           0,    ZES_FREQ_DOMAIN_GPU) \
    X(L0_CLOCK_MEMORY,        1,    ZES_FREQ_DOMAIN_MEMORY) \
    X(L0_SLOWED_BY_SUSTAINED, 0x1,  ZES_FREQ_THROTTLE_REASON_FLAG_AVE_PWR_CAP) \
    X(L0_SLOWED_BY_BURST,     0x2,  ZES_FREQ_THROTTLE_REASON_FLAG_BURST_PWR_CAP) \
    X(L0_SLOWED_BY_CURRENT,   0x4,  ZES_FREQ_THROTTLE_REASON_FLAG_CURRENT_LIMIT) \
    X(L0_SLOWED_BY_HEAT,      0x8,  ZES_FREQ_THROTTLE_REASON_FLAG_THERMAL_LIMIT) \
    X(L0_SLOWED_BY_SUPPLY,    0x10, ZES_FREQ_THROTTLE_REASON_FLAG_PSU_ALERT) \
    X(L0_RAS_CORRECTABLE,     0,    ZES_RAS_ERROR_TYPE_CORRECTABLE) \
    X(L0_RAS_UNCORRECTABLE,   1,    ZES_RAS_ERROR_TYPE_UNCORRECTABLE) \
    X(L0_RAS_COMPUTE,         3,    ZES_RAS_ERROR_CAT_COMPUTE_ERRORS) \
    X(L0_RAS_NON_COMPUTE,     4,    ZES_RAS_ERROR_CAT_NON_COMPUTE_ERRORS) \
    X(L0_RAS_CACHE,           5,    ZES_RAS_ERROR_CAT_CACHE_ERRORS) \
    X(L0_PORT_HEALTHY,        1,    ZES_FABRIC_PORT_STATUS_HEALTHY) \
    X(L0_PORT_DEGRADED,       2,    ZES_FABRIC_PORT_STATUS_DEGRADED) \
    X(L0_PORT_FAILED,         3,    ZES_FABRIC_PORT_STATUS_FAILED) \
    X(L0_PORT_DISABLED,       4,    ZES_FABRIC_PORT_STATUS_DISABLED) \
    X(L0_CORE_PROPERTIES,     0x3,  ZE_STRUCTURE_TYPE_DEVICE_PROPERTIES) \
    X(L0_DEVICE_PROPERTIES,   0x1,  ZES_STRUCTURE_TYPE_DEVICE_PROPERTIES) \
    X(L0_PCI_PROPERTIES,      0x2,  ZES_STRUCTURE_TYPE_PCI_PROPERTIES) \
    X(L0_ENGINE_PROPERTIES,   0x5,  ZES_STRUCTURE_TYPE_ENGINE_PROPERTIES) \
    X(L0_PORT_PROPERTIES,     0x6,  ZES_STRUCTURE_TYPE_FABRIC_PORT_PROPERTIES) \
    X(L0_FIRMWARE_PROPERTIES, 0x8,  ZES_STRUCTURE_TYPE_FIRMWARE_PROPERTIES) \
    X(L0_CLOCK_PROPERTIES,    0x9,  ZES_STRUCTURE_TYPE_FREQ_PROPERTIES) \
    X(L0_MEMORY_PROPERTIES,   0xb,  ZES_STRUCTURE_TYPE_MEM_PROPERTIES) \
    X(L0_POWER_PROPERTIES,    0xd,  ZES_STRUCTURE_TYPE_POWER_PROPERTIES) \
    X(L0_RAS_PROPERTIES,      0xf,  ZES_STRUCTURE_TYPE_RAS_PROPERTIES) \
    X(L0_SENSOR_PROPERTIES,   0x14, ZES_STRUCTURE_TYPE_TEMP_PROPERTIES) \
    X(L0_DEVICE_STATE,        0x15, ZES_STRUCTURE_TYPE_DEVICE_STATE) \
    X(L0_PROCESS_STATE,       0x16, ZES_STRUCTURE_TYPE_PROCESS_STATE) \
    X(L0_PCI_STATE,           0x17, ZES_STRUCTURE_TYPE_PCI_STATE) \
    X(L0_PORT_STATE,          0x19, ZES_STRUCTURE_TYPE_FABRIC_PORT_STATE) \
    X(L0_CLOCK_STATE,         0x1b, ZES_STRUCTURE_TYPE_FREQ_STATE) \
    X(L0_MEMORY_STATE,        0x1e, ZES_STRUCTURE_TYPE_MEM_STATE) \
    X(L0_RAS_STATE,           0x22, ZES_STRUCTURE_TYPE_RAS_STATE) \
    X(L0_POWER_EXTENSION,     0x28, ZES_STRUCTURE_TYPE_POWER_EXT_PROPERTIES)

/* Those that Debian 12's header, of specification 1.4, does not have. */
#define L0_NEWER_CONSTANTS(X) \
    X(L0_SURVIVAL_MODE,       0x78000020, ZE_RESULT_ERROR_SURVIVABILITY_MODE_DETECTED) \
    X(L0_STATE_EXTENSION,     0x20018, ZES_STRUCTURE_TYPE_DEVICE_EXT_STATE) \
    X(L0_IS_WEDGED,           2,     ZES_DEVICE_STATE_EXT_FLAG_WEDGED) \
    X(L0_IS_SURVIVING,        4,     ZES_DEVICE_STATE_EXT_FLAG_SURVIVABILITY) \
    X(L0_ENGINE_CODEC,        14,    ZES_ENGINE_GROUP_MEDIA_CODEC_SINGLE) \
    X(L0_SLOWED_BY_ANY_HEAT,  0x100, ZES_FREQ_THROTTLE_REASON_FLAG_THERMAL) \
    X(L0_SLOWED_BY_ANY_POWER, 0x200, ZES_FREQ_THROTTLE_REASON_FLAG_POWER)
// clang-format on

#define AS_L0_CONSTANT(name, value, theirs) name = (value),
enum { L0_CONSTANTS(AS_L0_CONSTANT) L0_NEWER_CONSTANTS(AS_L0_CONSTANT) };

typedef uint32_t l0_result;
typedef struct l0_object *l0_handle;

/* Most structures begin with `stype`, which names them, and `next`, which chains extensions. The
 * caller sets both. */
typedef struct {
    uint32_t stype;
    void *next;
    uint32_t type, vendor_id, device_id, flags, tile, clock_mhz;
    uint64_t max_allocation;
    uint32_t topology[7];
    uint64_t timer_resolution;
    uint32_t timestamp_bits[2];
    uint8_t uuid[16];
    char name[256];
} l0_core_properties;

typedef struct {
    uint32_t stype;
    void *next;
    l0_core_properties core;
    uint32_t tiles;
    char serial[64], board[64], brand[64], model[64], vendor[64], driver[64];
} l0_device_properties;

typedef struct {
    uint32_t stype;
    void *next;
    uint8_t on_tile;
    uint32_t tile;
    uint8_t can_flash;
    char name[64], version[64];
} l0_firmware_properties;

typedef struct {
    uint32_t stype;
    const void *next;
    uint32_t reset, repaired;
} l0_device_state;

typedef struct {
    uint32_t stype;
    const void *next;
    uint32_t flags;
} l0_state_extension;

typedef struct {
    int32_t generation, width;
    int64_t bytes_per_s;
} l0_pci_speed;

typedef struct {
    uint32_t stype;
    void *next;
    uint32_t domain, bus, device, function;
    l0_pci_speed max_speed;
    uint8_t counts_bytes, counts_packets, counts_replays;
} l0_pci_properties;

typedef struct {
    uint32_t stype;
    const void *next;
    uint32_t status, quality, stability;
    l0_pci_speed speed;
} l0_pci_state;

typedef struct {
    uint64_t time_us, replays, packets, rx_bytes, tx_bytes;
    l0_pci_speed speed;
} l0_pci_stats;

/* How the properties of engines, memory, sensors, clocks and error sets all begin. */
#define L0_COMPONENT \
    uint32_t stype;  \
    void *next;      \
    uint32_t type;   \
    uint8_t on_tile; \
    uint32_t tile

typedef struct {
    L0_COMPONENT;
} l0_engine_properties;

/* In one unit, which the driver chooses. */
typedef struct {
    uint64_t active, elapsed;
} l0_engine_stats;

typedef struct {
    uint32_t stype;
    void *next;
    uint8_t on_tile;
    uint32_t tile;
    uint8_t can_control, has_threshold;
    int32_t default_mw, min_mw, max_mw;
} l0_power_properties;

typedef struct {
    uint32_t stype;
    void *next;
    uint32_t domain;
    void *default_limit;
} l0_power_extension;

typedef struct {
    uint64_t energy_uj, time_us;
} l0_energy;

typedef struct {
    uint8_t enabled;
    int32_t power_mw, interval_ms;
} l0_sustained_limit;
typedef struct l0_burst_limit l0_burst_limit;
typedef struct l0_peak_limit l0_peak_limit;

typedef struct {
    L0_COMPONENT;
    uint32_t location;
    uint64_t physical_bytes;
    int32_t bus_width, channels;
} l0_memory_properties;

typedef struct {
    uint32_t stype;
    const void *next;
    uint32_t health;
    uint64_t free_bytes, size_bytes;
} l0_memory_state;

typedef struct {
    L0_COMPONENT;
    double max_celsius;
    uint8_t thresholds[3];
} l0_sensor_properties;

typedef struct {
    L0_COMPONENT;
    uint8_t can_control, has_event;
    double min_mhz, max_mhz;
} l0_clock_properties;

/* A negative figure is unknown. */
typedef struct {
    uint32_t stype;
    const void *next;
    double volts, request_mhz, tdp_mhz, efficient_mhz, actual_mhz;
    uint32_t slowed_by;
} l0_clock_state;

typedef struct {
    L0_COMPONENT;
} l0_ras_properties;

typedef struct {
    uint32_t stype;
    const void *next;
    uint64_t errors[7];
} l0_ras_state;

typedef struct {
    uint32_t stype;
    void *next;
    char model[256];
    uint8_t on_tile;
    uint32_t tile, id[3];
    int64_t max_speeds[4];
} l0_port_properties;

typedef struct {
    uint32_t stype;
    const void *next;
    uint32_t status, quality, failure, remote_id[3];
    int64_t speeds[4];
} l0_port_state;

typedef struct {
    uint64_t time_us, rx_bytes, tx_bytes;
} l0_port_traffic;

// NOLINTNEXTLINE(clang-analyzer-optin.performance.Padding): Intel's layout
typedef struct {
    uint32_t stype;
    const void *next;
    uint32_t pid;
    uint64_t memory_bytes, shared_bytes;
    uint32_t engines;
} l0_process;

/* Called with a count of 0 these give the count; then they fill in that many handles. */
#define L0_LISTS (l0_handle, uint32_t *, l0_handle *)

#define L0_FUNCTIONS(X)                                                                        \
    X(zeInit, (uint32_t))                                                                      \
    X(zeDriverGet, (uint32_t *, l0_handle *))                                                  \
    X(zeDeviceGet, L0_LISTS)                                                                   \
    X(zesDeviceGetProperties, (l0_handle, l0_device_properties *))                             \
    X(zesDeviceGetState, (l0_handle, l0_device_state *))                                       \
    X(zesDevicePciGetProperties, (l0_handle, l0_pci_properties *))                             \
    X(zesDevicePciGetState, (l0_handle, l0_pci_state *))                                       \
    X(zesDevicePciGetStats, (l0_handle, l0_pci_stats *))                                       \
    X(zesDeviceProcessesGetState, (l0_handle, uint32_t *, l0_process *))                       \
    X(zesDeviceEnumFirmwares, L0_LISTS)                                                        \
    X(zesFirmwareGetProperties, (l0_handle, l0_firmware_properties *))                         \
    X(zesDeviceEnumEngineGroups, L0_LISTS)                                                     \
    X(zesEngineGetProperties, (l0_handle, l0_engine_properties *))                             \
    X(zesEngineGetActivity, (l0_handle, l0_engine_stats *))                                    \
    X(zesDeviceEnumPowerDomains, L0_LISTS)                                                     \
    X(zesPowerGetProperties, (l0_handle, l0_power_properties *))                               \
    X(zesPowerGetEnergyCounter, (l0_handle, l0_energy *))                                      \
    X(zesPowerGetLimits, (l0_handle, l0_sustained_limit *, l0_burst_limit *, l0_peak_limit *)) \
    X(zesDeviceEnumMemoryModules, L0_LISTS)                                                    \
    X(zesMemoryGetProperties, (l0_handle, l0_memory_properties *))                             \
    X(zesMemoryGetState, (l0_handle, l0_memory_state *))                                       \
    X(zesDeviceEnumTemperatureSensors, L0_LISTS)                                               \
    X(zesTemperatureGetProperties, (l0_handle, l0_sensor_properties *))                        \
    X(zesTemperatureGetState, (l0_handle, double *))                                           \
    X(zesDeviceEnumFrequencyDomains, L0_LISTS)                                                 \
    X(zesFrequencyGetProperties, (l0_handle, l0_clock_properties *))                           \
    X(zesFrequencyGetState, (l0_handle, l0_clock_state *))                                     \
    X(zesDeviceEnumRasErrorSets, L0_LISTS)                                                     \
    X(zesRasGetProperties, (l0_handle, l0_ras_properties *))                                   \
    X(zesRasGetState, (l0_handle, uint8_t, l0_ras_state *))                                    \
    X(zesDeviceEnumFabricPorts, L0_LISTS)                                                      \
    X(zesFabricPortGetProperties, (l0_handle, l0_port_properties *))                           \
    X(zesFabricPortGetState, (l0_handle, l0_port_state *))                                     \
    X(zesFabricPortGetThroughput, (l0_handle, l0_port_traffic *))

/* Since specification 1.5. */
#define L0_NEWER_FUNCTIONS(X)                  \
    X(zesInit, (uint32_t))                     \
    X(zesDriverGet, (uint32_t *, l0_handle *)) \
    X(zesDeviceGet, L0_LISTS)
