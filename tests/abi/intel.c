/* Compiles only if backends/intel/api.h agrees with zes_api.h. */
#include <level_zero/zes_api.h>

#include "backends/intel/api.h"

#include <stddef.h>

#define SAME_VALUE(ours, value, theirs) _Static_assert((long)ours == (long)theirs, #ours);
#define SIZE(ours, theirs) _Static_assert(sizeof(ours) == sizeof(theirs), #ours)
#define OF(type, member) (((type *)0)->member)
#define SPAN(ours, our, theirs, their)                                   \
    _Static_assert(offsetof(ours, our) == offsetof(theirs, their) &&     \
                       sizeof OF(ours, our) == sizeof OF(theirs, their), \
                   #ours "." #our)
#define MEMBER(ours, our, theirs, their)                                                        \
    SPAN(ours, our, theirs, their);                                                             \
    _Static_assert(                                                                             \
        __builtin_types_compatible_p(__typeof__(OF(ours, our)), __typeof__(OF(theirs, their))), \
        #ours "." #our)
#define PLACE(ours, theirs)                     \
    MEMBER(ours, on_tile, theirs, onSubdevice); \
    MEMBER(ours, tile, theirs, subdeviceId)

L0_CONSTANTS(SAME_VALUE)
#if NEWER
L0_NEWER_CONSTANTS(SAME_VALUE)
#endif

SIZE(l0_core_properties, ze_device_properties_t);
MEMBER(l0_core_properties, type, ze_device_properties_t, type);
MEMBER(l0_core_properties, vendor_id, ze_device_properties_t, vendorId);
MEMBER(l0_core_properties, device_id, ze_device_properties_t, deviceId);
MEMBER(l0_core_properties, flags, ze_device_properties_t, flags);
SPAN(l0_core_properties, uuid, ze_device_properties_t, uuid);
MEMBER(l0_core_properties, name, ze_device_properties_t, name);

SIZE(l0_device_properties, zes_device_properties_t);
SPAN(l0_device_properties, core, zes_device_properties_t, core);
MEMBER(l0_device_properties, tiles, zes_device_properties_t, numSubdevices);
MEMBER(l0_device_properties, serial, zes_device_properties_t, serialNumber);
MEMBER(l0_device_properties, model, zes_device_properties_t, modelName);
MEMBER(l0_device_properties, driver, zes_device_properties_t, driverVersion);

SIZE(l0_firmware_properties, zes_firmware_properties_t);
MEMBER(l0_firmware_properties, name, zes_firmware_properties_t, name);
MEMBER(l0_firmware_properties, version, zes_firmware_properties_t, version);

SIZE(l0_device_state, zes_device_state_t);
MEMBER(l0_device_state, next, zes_device_state_t, pNext);
MEMBER(l0_device_state, reset, zes_device_state_t, reset);

#if NEWER
SIZE(l0_state_extension, zes_device_ext_state_t);
MEMBER(l0_state_extension, flags, zes_device_ext_state_t, flags);
#endif

SIZE(l0_pci_speed, zes_pci_speed_t);
MEMBER(l0_pci_speed, generation, zes_pci_speed_t, gen);
MEMBER(l0_pci_speed, width, zes_pci_speed_t, width);

SIZE(l0_pci_properties, zes_pci_properties_t);
MEMBER(l0_pci_properties, domain, zes_pci_properties_t, address.domain);
MEMBER(l0_pci_properties, bus, zes_pci_properties_t, address.bus);
MEMBER(l0_pci_properties, device, zes_pci_properties_t, address.device);
MEMBER(l0_pci_properties, function, zes_pci_properties_t, address.function);
SPAN(l0_pci_properties, max_speed, zes_pci_properties_t, maxSpeed);
MEMBER(l0_pci_properties, counts_bytes, zes_pci_properties_t, haveBandwidthCounters);
MEMBER(l0_pci_properties, counts_replays, zes_pci_properties_t, haveReplayCounters);

SIZE(l0_pci_state, zes_pci_state_t);
SPAN(l0_pci_state, speed, zes_pci_state_t, speed);

SIZE(l0_pci_stats, zes_pci_stats_t);
MEMBER(l0_pci_stats, replays, zes_pci_stats_t, replayCounter);
MEMBER(l0_pci_stats, rx_bytes, zes_pci_stats_t, rxCounter);
MEMBER(l0_pci_stats, tx_bytes, zes_pci_stats_t, txCounter);

SIZE(l0_engine_properties, zes_engine_properties_t);
MEMBER(l0_engine_properties, type, zes_engine_properties_t, type);
PLACE(l0_engine_properties, zes_engine_properties_t);

SIZE(l0_engine_stats, zes_engine_stats_t);
MEMBER(l0_engine_stats, active, zes_engine_stats_t, activeTime);
MEMBER(l0_engine_stats, elapsed, zes_engine_stats_t, timestamp);

SIZE(l0_power_properties, zes_power_properties_t);
MEMBER(l0_power_properties, next, zes_power_properties_t, pNext);
PLACE(l0_power_properties, zes_power_properties_t);

SIZE(l0_power_extension, zes_power_ext_properties_t);
MEMBER(l0_power_extension, domain, zes_power_ext_properties_t, domain);
SPAN(l0_power_extension, default_limit, zes_power_ext_properties_t, defaultLimit);

SIZE(l0_energy, zes_power_energy_counter_t);
MEMBER(l0_energy, energy_uj, zes_power_energy_counter_t, energy);

SIZE(l0_sustained_limit, zes_power_sustained_limit_t);
MEMBER(l0_sustained_limit, enabled, zes_power_sustained_limit_t, enabled);
MEMBER(l0_sustained_limit, power_mw, zes_power_sustained_limit_t, power);

SIZE(l0_memory_properties, zes_mem_properties_t);
PLACE(l0_memory_properties, zes_mem_properties_t);
MEMBER(l0_memory_properties, location, zes_mem_properties_t, location);

SIZE(l0_memory_state, zes_mem_state_t);
MEMBER(l0_memory_state, health, zes_mem_state_t, health);
MEMBER(l0_memory_state, free_bytes, zes_mem_state_t, free);
MEMBER(l0_memory_state, size_bytes, zes_mem_state_t, size);

SIZE(l0_sensor_properties, zes_temp_properties_t);
MEMBER(l0_sensor_properties, type, zes_temp_properties_t, type);
PLACE(l0_sensor_properties, zes_temp_properties_t);

SIZE(l0_clock_properties, zes_freq_properties_t);
MEMBER(l0_clock_properties, type, zes_freq_properties_t, type);
PLACE(l0_clock_properties, zes_freq_properties_t);
MEMBER(l0_clock_properties, max_mhz, zes_freq_properties_t, max);

SIZE(l0_clock_state, zes_freq_state_t);
MEMBER(l0_clock_state, volts, zes_freq_state_t, currentVoltage);
MEMBER(l0_clock_state, actual_mhz, zes_freq_state_t, actual);
MEMBER(l0_clock_state, slowed_by, zes_freq_state_t, throttleReasons);

SIZE(l0_ras_properties, zes_ras_properties_t);
MEMBER(l0_ras_properties, type, zes_ras_properties_t, type);
PLACE(l0_ras_properties, zes_ras_properties_t);

SIZE(l0_ras_state, zes_ras_state_t);
MEMBER(l0_ras_state, errors, zes_ras_state_t, category);

SIZE(l0_port_properties, zes_fabric_port_properties_t);
PLACE(l0_port_properties, zes_fabric_port_properties_t);

SIZE(l0_port_state, zes_fabric_port_state_t);
MEMBER(l0_port_state, status, zes_fabric_port_state_t, status);

SIZE(l0_port_traffic, zes_fabric_port_throughput_t);
MEMBER(l0_port_traffic, rx_bytes, zes_fabric_port_throughput_t, rxCounter);
MEMBER(l0_port_traffic, tx_bytes, zes_fabric_port_throughput_t, txCounter);

SIZE(l0_process, zes_process_state_t);
MEMBER(l0_process, pid, zes_process_state_t, processId);
MEMBER(l0_process, memory_bytes, zes_process_state_t, memSize);

/* Each function is called with arguments of our parameters' types, once our structures go by
 * Intel's names. Intel has a type for each kind of handle, so ours stands as a pointer to void. */
#define l0_device_properties zes_device_properties_t
#define l0_firmware_properties zes_firmware_properties_t
#define l0_device_state zes_device_state_t
#define l0_pci_properties zes_pci_properties_t
#define l0_pci_state zes_pci_state_t
#define l0_pci_stats zes_pci_stats_t
#define l0_engine_properties zes_engine_properties_t
#define l0_engine_stats zes_engine_stats_t
#define l0_power_properties zes_power_properties_t
#define l0_energy zes_power_energy_counter_t
#define l0_sustained_limit zes_power_sustained_limit_t
#define l0_memory_properties zes_mem_properties_t
#define l0_memory_state zes_mem_state_t
#define l0_sensor_properties zes_temp_properties_t
#define l0_clock_properties zes_freq_properties_t
#define l0_clock_state zes_freq_state_t
#define l0_ras_properties zes_ras_properties_t
#define l0_ras_state zes_ras_state_t
#define l0_port_properties zes_fabric_port_properties_t
#define l0_port_state zes_fabric_port_state_t
#define l0_port_traffic zes_fabric_port_throughput_t
#define l0_process zes_process_state_t
#define l0_burst_limit zes_power_burst_limit_t
#define l0_peak_limit zes_power_peak_limit_t
#define l0_handle any_handle
typedef void *any_handle;

#define ARGUMENT(type) _Generic((type)0, any_handle * : (void *)0, default : (type)0)
#define ARGUMENTS_1(a) ARGUMENT(a)
#define ARGUMENTS_2(a, b) ARGUMENT(a), ARGUMENT(b)
#define ARGUMENTS_3(a, b, c) ARGUMENT(a), ARGUMENTS_2(b, c)
#define ARGUMENTS_4(a, b, c, d) ARGUMENT(a), ARGUMENTS_3(b, c, d)
#define FIFTH(a, b, c, d, e, ...) e
#define ARGUMENTS(...) \
    FIFTH(__VA_ARGS__, ARGUMENTS_4, ARGUMENTS_3, ARGUMENTS_2, ARGUMENTS_1, )(__VA_ARGS__)
#define CALLABLE(name, parameters) \
    _Static_assert(sizeof name(ARGUMENTS parameters) == sizeof(l0_result), #name);

L0_FUNCTIONS(CALLABLE)
#if NEWER
L0_NEWER_FUNCTIONS(CALLABLE)
#endif
