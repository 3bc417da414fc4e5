/* The part of NVML's binary interface that we use. `make test-abi` holds it against nvml.h. */
#pragma once

#include <stdint.h>

/* Our name, its value, and nvml.h's name. */
#define NVML_CONSTANTS(X)                                                           \
    X(NV_SUCCESS, 0, NVML_SUCCESS)                                                  \
    X(NV_UNINITIALIZED, 1, NVML_ERROR_UNINITIALIZED)                                \
    X(NV_INVALID_ARGUMENT, 2, NVML_ERROR_INVALID_ARGUMENT)                          \
    X(NV_NOT_SUPPORTED, 3, NVML_ERROR_NOT_SUPPORTED)                                \
    X(NV_NO_PERMISSION, 4, NVML_ERROR_NO_PERMISSION)                                \
    X(NV_NOT_FOUND, 6, NVML_ERROR_NOT_FOUND)                                        \
    X(NV_INSUFFICIENT_SIZE, 7, NVML_ERROR_INSUFFICIENT_SIZE)                        \
    X(NV_INSUFFICIENT_POWER, 8, NVML_ERROR_INSUFFICIENT_POWER)                      \
    X(NV_DRIVER_NOT_LOADED, 9, NVML_ERROR_DRIVER_NOT_LOADED)                        \
    X(NV_TIMEOUT, 10, NVML_ERROR_TIMEOUT)                                           \
    X(NV_FUNCTION_NOT_FOUND, 13, NVML_ERROR_FUNCTION_NOT_FOUND)                     \
    X(NV_GPU_IS_LOST, 15, NVML_ERROR_GPU_IS_LOST)                                   \
    X(NV_RESET_REQUIRED, 16, NVML_ERROR_RESET_REQUIRED)                             \
    X(NV_OPERATING_SYSTEM, 17, NVML_ERROR_OPERATING_SYSTEM)                         \
    X(NV_LIBRARY_MISMATCH, 18, NVML_ERROR_LIB_RM_VERSION_MISMATCH)                  \
    X(NV_ARGUMENT_VERSION, 25, NVML_ERROR_ARGUMENT_VERSION_MISMATCH)                \
    X(NV_UNKNOWN, 999, NVML_ERROR_UNKNOWN)                                          \
    X(NV_NAME_SIZE, 96, NVML_DEVICE_NAME_V2_BUFFER_SIZE)                            \
    X(NV_UUID_SIZE, 96, NVML_DEVICE_UUID_V2_BUFFER_SIZE)                            \
    X(NV_SERIAL_SIZE, 30, NVML_DEVICE_SERIAL_BUFFER_SIZE)                           \
    X(NV_VBIOS_SIZE, 32, NVML_DEVICE_VBIOS_VERSION_BUFFER_SIZE)                     \
    X(NV_CLOCK_SM, 1, NVML_CLOCK_SM)                                                \
    X(NV_CLOCK_MEMORY, 2, NVML_CLOCK_MEM)                                           \
    X(NV_SENSOR_GPU, 0, NVML_TEMPERATURE_GPU)                                       \
    X(NV_PSTATE_UNKNOWN, 32, NVML_PSTATE_UNKNOWN)                                   \
    X(NV_PCIE_TX, 0, NVML_PCIE_UTIL_TX_BYTES)                                       \
    X(NV_PCIE_RX, 1, NVML_PCIE_UTIL_RX_BYTES)                                       \
    X(NV_ECC_CORRECTED, 0, NVML_MEMORY_ERROR_TYPE_CORRECTED)                        \
    X(NV_ECC_UNCORRECTED, 1, NVML_MEMORY_ERROR_TYPE_UNCORRECTED)                    \
    X(NV_ECC_VOLATILE, 0, NVML_VOLATILE_ECC)                                        \
    X(NV_SLOWED_BY_POWER_CAP, 0x4, nvmlClocksThrottleReasonSwPowerCap)              \
    X(NV_SLOWED_BY_HARDWARE, 0x8, nvmlClocksThrottleReasonHwSlowdown)               \
    X(NV_SLOWED_BY_SW_THERMAL, 0x20, nvmlClocksThrottleReasonSwThermalSlowdown)     \
    X(NV_SLOWED_BY_HW_THERMAL, 0x40, nvmlClocksThrottleReasonHwThermalSlowdown)     \
    X(NV_SLOWED_BY_POWER_BRAKE, 0x80, nvmlClocksThrottleReasonHwPowerBrakeSlowdown) \
    X(NV_MIG_ENABLED, 1, NVML_DEVICE_MIG_ENABLE)                                    \
    X(NV_EVENT_XID, 0x8, nvmlEventTypeXidCriticalError)                             \
    X(NV_SAMPLES_UTILIZATION, 1, NVML_GPU_UTILIZATION_SAMPLES)                      \
    X(NV_REMOTE_SWITCH, 2, NVML_NVLINK_DEVICE_TYPE_SWITCH)                          \
    X(NV_FABRIC_NOT_STARTED, 1, NVML_GPU_FABRIC_STATE_NOT_STARTED)                  \
    X(NV_FABRIC_IN_PROGRESS, 2, NVML_GPU_FABRIC_STATE_IN_PROGRESS)                  \
    X(NV_FABRIC_COMPLETED, 3, NVML_GPU_FABRIC_STATE_COMPLETED)                      \
    X(NV_GPM_SUPPORT_VERSION, 1, NVML_GPM_SUPPORT_VERSION)                          \
    X(NV_GPM_METRICS_VERSION, 1, NVML_GPM_METRICS_GET_VERSION)                      \
    X(NV_GPM_BUSY, 1, NVML_GPM_METRIC_GRAPHICS_UTIL)                                \
    X(NV_GPM_SM, 2, NVML_GPM_METRIC_SM_UTIL)                                        \
    X(NV_GPM_OCCUPANCY, 3, NVML_GPM_METRIC_SM_OCCUPANCY)                            \
    X(NV_GPM_TENSOR, 5, NVML_GPM_METRIC_ANY_TENSOR_UTIL)                            \
    X(NV_GPM_DRAM, 10, NVML_GPM_METRIC_DRAM_BW_UTIL)                                \
    X(NV_GPM_FP64, 11, NVML_GPM_METRIC_FP64_UTIL)                                   \
    X(NV_GPM_FP32, 12, NVML_GPM_METRIC_FP32_UTIL)                                   \
    X(NV_GPM_FP16, 13, NVML_GPM_METRIC_FP16_UTIL)                                   \
    X(NV_GPM_PCIE_TX_MIB, 20, NVML_GPM_METRIC_PCIE_TX_PER_SEC)                      \
    X(NV_GPM_PCIE_RX_MIB, 21, NVML_GPM_METRIC_PCIE_RX_PER_SEC)                      \
    X(NV_TYPE_DOUBLE, 0, NVML_VALUE_TYPE_DOUBLE)                                    \
    X(NV_TYPE_U32, 1, NVML_VALUE_TYPE_UNSIGNED_INT)                                 \
    X(NV_TYPE_ULONG, 2, NVML_VALUE_TYPE_UNSIGNED_LONG)                              \
    X(NV_TYPE_U64, 3, NVML_VALUE_TYPE_UNSIGNED_LONG_LONG)                           \
    X(NV_TYPE_I64, 4, NVML_VALUE_TYPE_SIGNED_LONG_LONG)                             \
    X(NV_FIELD_ECC_CORRECTED, 3, NVML_FI_DEV_ECC_SBE_VOL_TOTAL)                     \
    X(NV_FIELD_ECC_UNCORRECTED, 4, NVML_FI_DEV_ECC_DBE_VOL_TOTAL)                   \
    X(NV_FIELD_RETIRED_SINGLE, 29, NVML_FI_DEV_RETIRED_SBE)                         \
    X(NV_FIELD_RETIRED_DOUBLE, 30, NVML_FI_DEV_RETIRED_DBE)                         \
    X(NV_FIELD_RETIRED_PENDING, 31, NVML_FI_DEV_RETIRED_PENDING)                    \
    X(NV_FIELD_POWER_NS, 74, NVML_FI_DEV_PERF_POLICY_POWER)                         \
    X(NV_FIELD_THERMAL_NS, 75, NVML_FI_DEV_PERF_POLICY_THERMAL)                     \
    X(NV_FIELD_MEMORY_TEMP, 82, NVML_FI_DEV_MEMORY_TEMP)                            \
    X(NV_FIELD_ENERGY, 83, NVML_FI_DEV_TOTAL_ENERGY_CONSUMPTION)                    \
    X(NV_FIELD_LINK_COUNT, 91, NVML_FI_DEV_NVLINK_LINK_COUNT)                       \
    X(NV_FIELD_PCIE_REPLAYS, 94, NVML_FI_DEV_PCIE_REPLAY_COUNTER)                   \
    X(NV_FIELD_LINK_TX_KIB, 138, NVML_FI_DEV_NVLINK_THROUGHPUT_DATA_TX)             \
    X(NV_FIELD_LINK_RX_KIB, 139, NVML_FI_DEV_NVLINK_THROUGHPUT_DATA_RX)             \
    X(NV_FIELD_REMAPPED_CORRECTED, 142, NVML_FI_DEV_REMAPPED_COR)                   \
    X(NV_FIELD_REMAPPED_UNCORRECTED, 143, NVML_FI_DEV_REMAPPED_UNC)                 \
    X(NV_FIELD_REMAPPED_PENDING, 144, NVML_FI_DEV_REMAPPED_PENDING)                 \
    X(NV_FIELD_REMAPPED_FAILURE, 145, NVML_FI_DEV_REMAPPED_FAILURE)                 \
    X(NV_FIELD_LINK_REPLAY, 161, NVML_FI_DEV_NVLINK_ERROR_DL_REPLAY)                \
    X(NV_FIELD_LINK_RECOVERY, 162, NVML_FI_DEV_NVLINK_ERROR_DL_RECOVERY)            \
    X(NV_FIELD_LINK_STATE, 165, NVML_FI_DEV_NVLINK_GET_STATE)                       \
    X(NV_FIELD_LINK_CRC, 163, NVML_FI_DEV_NVLINK_ERROR_DL_CRC)

/* Those that CUDA 12.1's header does not have yet. */
#define NVML_NEWER_CONSTANTS(X)                                                            \
    X(NV_DEPRECATED, 26, NVML_ERROR_DEPRECATED)                                            \
    X(NV_NOT_READY, 27, NVML_ERROR_NOT_READY)                                              \
    X(NV_GPU_NOT_FOUND, 28, NVML_ERROR_GPU_NOT_FOUND)                                      \
    X(NV_TYPE_I32, 5, NVML_VALUE_TYPE_SIGNED_INT)                                          \
    X(NV_TYPE_U16, 6, NVML_VALUE_TYPE_UNSIGNED_SHORT)                                      \
    X(NV_RECOVERY_RESET, 1, NVML_GPU_RECOVERY_ACTION_GPU_RESET)                            \
    X(NV_RECOVERY_REBOOT, 2, NVML_GPU_RECOVERY_ACTION_NODE_REBOOT)                         \
    X(NV_RECOVERY_DRAIN_P2P, 3, NVML_GPU_RECOVERY_ACTION_DRAIN_P2P)                        \
    X(NV_RECOVERY_DRAIN_AND_RESET, 4, NVML_GPU_RECOVERY_ACTION_DRAIN_AND_RESET)            \
    X(NV_EVENT_UNAVAILABLE, 0x4000, nvmlEventTypeGpuUnavailableError)                      \
    X(NV_EVENT_RECOVERY, 0x8000, nvmlEventTypeGpuRecoveryAction)                           \
    X(NV_SYSTEM_EVENT_UNBIND, 1, nvmlSystemEventTypeGpuDriverUnbind)                       \
    X(NV_SCOPE_MODULE, 1, NVML_POWER_SCOPE_MODULE)                                         \
    X(NV_LINK_DOWN, 0, NVML_NVLINK_STATE_INACTIVE)                                         \
    X(NV_LINK_ASLEEP, 2, NVML_NVLINK_STATE_SLEEP)                                          \
    X(NV_FABRIC_DEGRADED_SHIFT, 0, NVML_GPU_FABRIC_HEALTH_MASK_SHIFT_DEGRADED_BW)          \
    X(NV_FABRIC_ROUTE_SHIFT, 4, NVML_GPU_FABRIC_HEALTH_MASK_SHIFT_ROUTE_UNHEALTHY)         \
    X(NV_FABRIC_FLAG_MASK, 3, NVML_GPU_FABRIC_HEALTH_MASK_WIDTH_ROUTE_UNHEALTHY)           \
    X(NV_FABRIC_FLAG_TRUE, 1, NVML_GPU_FABRIC_HEALTH_MASK_ROUTE_UNHEALTHY_TRUE)            \
    X(NV_FABRIC_SETUP_SHIFT, 8, NVML_GPU_FABRIC_HEALTH_MASK_SHIFT_INCORRECT_CONFIGURATION) \
    X(NV_FABRIC_SETUP_MASK, 15, NVML_GPU_FABRIC_HEALTH_MASK_WIDTH_INCORRECT_CONFIGURATION) \
    X(NV_FABRIC_SETUP_RIGHT, 1, NVML_GPU_FABRIC_HEALTH_MASK_INCORRECT_CONFIGURATION_NONE)  \
    X(NV_FIELD_POWER_AVERAGE, 185, NVML_FI_DEV_POWER_AVERAGE)                              \
    X(NV_FIELD_POWER_INSTANT, 186, NVML_FI_DEV_POWER_INSTANT)                              \
    X(NV_FIELD_POWER_LIMIT, 190, NVML_FI_DEV_POWER_CURRENT_LIMIT)                          \
    X(NV_FIELD_LINK5_TX_BYTES, 202, NVML_FI_DEV_NVLINK_COUNT_XMIT_BYTES)                   \
    X(NV_FIELD_LINK5_RX_BYTES, 204, NVML_FI_DEV_NVLINK_COUNT_RCV_BYTES)                    \
    X(NV_FIELD_LINK5_RX_ERRORS, 208, NVML_FI_DEV_NVLINK_COUNT_RCV_ERRORS)                  \
    X(NV_FIELD_LINK5_FAILURES, 214, NVML_FI_DEV_NVLINK_COUNT_LINK_RECOVERY_FAILED_EVENTS)  \
    X(NV_FIELD_LINK5_RECOVERIES, 215, NVML_FI_DEV_NVLINK_COUNT_LINK_RECOVERY_EVENTS)       \
    X(NV_FIELD_SW_THERMAL_NS, 269, NVML_FI_DEV_CLOCKS_EVENT_REASON_SW_THERM_SLOWDOWN)      \
    X(NV_FIELD_HW_THERMAL_NS, 270, NVML_FI_DEV_CLOCKS_EVENT_REASON_HW_THERM_SLOWDOWN)      \
    X(NV_FIELD_BRAKE_NS, 271, NVML_FI_DEV_CLOCKS_EVENT_REASON_HW_POWER_BRAKE_SLOWDOWN)     \
    X(NV_FIELD_RECOVERY_ACTION, 230, NVML_FI_DEV_GET_GPU_RECOVERY_ACTION)

/* Those that had other numbers in drivers from 575 until 580.82, as in CUDA 12.9's header. */
#define NVML_MOVED_CONSTANTS(X)                                                             \
    X(NV_FIELD_EARLY_HW_THERMAL_NS, 252, NVML_FI_DEV_CLOCKS_EVENT_REASON_HW_THERM_SLOWDOWN) \
    X(NV_FIELD_EARLY_BRAKE_NS, 253, NVML_FI_DEV_CLOCKS_EVENT_REASON_HW_POWER_BRAKE_SLOWDOWN)

#define AS_NV_CONSTANT(name, value, theirs) name = (value),
enum { NVML_CONSTANTS(AS_NV_CONSTANT) NVML_NEWER_CONSTANTS(AS_NV_CONSTANT) };
enum { NVML_MOVED_CONSTANTS(AS_NV_CONSTANT) };

/* The first member of a versioned struct. */
#define NV_VERSION(type, version) ((unsigned)sizeof(type) | (unsigned)(version) << 24)

typedef unsigned nv_result;
typedef struct nvmlDevice_st *nv_device;
typedef struct nvmlEventSet_st *nv_event_set;
typedef struct nvmlSystemEventSet_st *nv_system_set;
typedef struct nvmlGpmSample_st *nv_gpm_sample;

typedef struct {
    char legacy_bus_id[16];
    unsigned domain, bus, device, pci_id, subsystem_id;
    char bus_id[32];
} nv_pci;

typedef struct {
    unsigned gpu, memory;
} nv_utilization;

typedef struct {
    unsigned long long total, free, used;
} nv_memory;
typedef nv_memory nv_bar1;

typedef struct {
    unsigned version;
    unsigned long long total, reserved, free, used;
} nv_memory_v2;

typedef struct {
    unsigned version, sensor;
    int temperature;
} nv_temperature;

typedef struct {
    unsigned version, fan, rpm;
} nv_fan_speed;

typedef struct {
    unsigned id, scope;
    long long timestamp_us, latency_us;
    unsigned type;
    nv_result result;
    union {
        double f64;
        unsigned u32;
        int i32;
        unsigned short u16;
        unsigned long long u64;
        long long i64;
    } value;
} nv_field;

typedef struct {
    unsigned long long time_us;
    union {
        unsigned u32;
        unsigned long long u64;
    } value;
} nv_sample;

typedef struct {
    unsigned version;
    int degrees;
} nv_margin;

typedef struct {
    unsigned version;
    unsigned long long counts[11];
    unsigned threshold_exceeded;
} nv_sram_errors;

typedef struct {
    unsigned version, channel_pending, tpc_pending;
} nv_repairs;

/* NVIDIA has published both layouts: DCGM's copy of nvml.h has a version, and CUDA's has none. */
typedef union {
    unsigned flag;
    struct {
        unsigned version, flag;
    } versioned;
} nv_unrepairable;

typedef struct {
    unsigned version;
    unsigned char cluster[16];
    nv_result status;
    unsigned clique;
    unsigned char state;
    unsigned health;
} nv_fabric;

typedef struct {
    unsigned char cluster[16];
    nv_result status;
    unsigned clique;
    unsigned char state;
} nv_fabric_v1;

typedef struct {
    unsigned pid;
    unsigned long long memory;
} nv_process_v1;

typedef struct {
    unsigned pid;
    unsigned long long memory;
    unsigned gpu_instance, compute_instance;
} nv_process;
typedef nv_process nv_process_v3;

typedef struct {
    unsigned pid;
    unsigned long long time_us;
    unsigned sm, memory, encoder, decoder;
} nv_process_load;

typedef struct {
    unsigned multiprocessors, copy_engines, decoders, encoders, jpeg_engines, ofa_engines;
    unsigned slices, compute_slices;
    unsigned long long memory_mib;
} nv_attributes;

typedef struct {
    nv_device device;
    unsigned long long type, data;
    unsigned gpu_instance, compute_instance;
} nv_event;

typedef struct {
    unsigned version;
    nv_system_set set;
} nv_system_create;
typedef nv_system_create nv_system_free;

typedef struct {
    unsigned version;
    unsigned long long types;
    nv_system_set set;
} nv_system_register;

typedef struct {
    unsigned long long type;
    unsigned gpu_id;
} nv_system_event;

typedef struct {
    unsigned version, timeout_ms;
    nv_system_set set;
    nv_system_event *events;
    unsigned room, count;
} nv_system_wait;

typedef struct {
    unsigned version, supported;
} nv_gpm_support;

typedef struct {
    unsigned id;
    nv_result result;
    double value;
    char *short_name, *long_name, *unit;
} nv_gpm_metric;

typedef struct {
    unsigned version, count;
    nv_gpm_sample earlier, later;
    nv_gpm_metric metrics[1024]; /* NVML's array grows from release to release, under one version */
} nv_gpm_query;

/* Each returns an nv_result. */
#define NVML_FUNCTIONS(X)                                                                          \
    X(Init_v2, (void))                                                                             \
    X(Shutdown, (void))                                                                            \
    X(SystemGetDriverVersion, (char *, unsigned))                                                  \
    X(DeviceGetCount_v2, (unsigned *))                                                             \
    X(DeviceGetHandleByIndex_v2, (unsigned, nv_device *))                                          \
    X(DeviceGetPciInfo_v3, (nv_device, nv_pci *))                                                  \
    X(DeviceGetPciInfo_v2, (nv_device, nv_pci *))                                                  \
    X(DeviceGetName, (nv_device, char *, unsigned))                                                \
    X(DeviceGetUUID, (nv_device, char *, unsigned))                                                \
    X(DeviceGetSerial, (nv_device, char *, unsigned))                                              \
    X(DeviceGetVbiosVersion, (nv_device, char *, unsigned))                                        \
    X(DeviceGetNumGpuCores, (nv_device, unsigned *))                                               \
    X(DeviceGetFieldValues, (nv_device, int, nv_field *))                                          \
    X(DeviceGetUtilizationRates, (nv_device, nv_utilization *))                                    \
    X(DeviceGetEncoderUtilization, (nv_device, unsigned *, unsigned *))                            \
    X(DeviceGetDecoderUtilization, (nv_device, unsigned *, unsigned *))                            \
    X(DeviceGetMemoryInfo_v2, (nv_device, nv_memory_v2 *))                                         \
    X(DeviceGetMemoryInfo, (nv_device, nv_memory *))                                               \
    X(DeviceGetBAR1MemoryInfo, (nv_device, nv_bar1 *))                                             \
    X(DeviceGetTotalEnergyConsumption, (nv_device, unsigned long long *))                          \
    X(DeviceGetPowerUsage, (nv_device, unsigned *))                                                \
    X(DeviceGetEnforcedPowerLimit, (nv_device, unsigned *))                                        \
    X(DeviceGetTemperature, (nv_device, unsigned, unsigned *))                                     \
    X(DeviceGetFanSpeed, (nv_device, unsigned *))                                                  \
    X(DeviceGetClockInfo, (nv_device, unsigned, unsigned *))                                       \
    X(DeviceGetMaxClockInfo, (nv_device, unsigned, unsigned *))                                    \
    X(DeviceGetPerformanceState, (nv_device, unsigned *))                                          \
    X(DeviceGetCurrentClocksThrottleReasons, (nv_device, unsigned long long *))                    \
    X(DeviceGetTotalEccErrors, (nv_device, unsigned, unsigned, unsigned long long *))              \
    X(DeviceGetPcieReplayCounter, (nv_device, unsigned *))                                         \
    X(DeviceGetCurrPcieLinkGeneration, (nv_device, unsigned *))                                    \
    X(DeviceGetCurrPcieLinkWidth, (nv_device, unsigned *))                                         \
    X(DeviceGetMaxPcieLinkGeneration, (nv_device, unsigned *))                                     \
    X(DeviceGetMaxPcieLinkWidth, (nv_device, unsigned *))                                          \
    X(DeviceGetNvLinkRemoteDeviceType, (nv_device, unsigned, unsigned *))                          \
    X(DeviceGetGpuFabricInfo, (nv_device, nv_fabric_v1 *))                                         \
    X(DeviceGetSamples,                                                                            \
      (nv_device, unsigned, unsigned long long, unsigned *, unsigned *, nv_sample *))              \
    X(DeviceGetPcieThroughput, (nv_device, unsigned, unsigned *))                                  \
    X(DeviceGetMigMode, (nv_device, unsigned *, unsigned *))                                       \
    X(DeviceGetMaxMigDeviceCount, (nv_device, unsigned *))                                         \
    X(DeviceGetMigDeviceHandleByIndex, (nv_device, unsigned, nv_device *))                         \
    X(DeviceGetGpuInstanceId, (nv_device, unsigned *))                                             \
    X(DeviceGetAttributes_v2, (nv_device, nv_attributes *))                                        \
    X(EventSetCreate, (nv_event_set *))                                                            \
    X(EventSetFree, (nv_event_set))                                                                \
    X(DeviceRegisterEvents, (nv_device, unsigned long long, nv_event_set))                         \
    X(EventSetWait_v2, (nv_event_set, nv_event *, unsigned))                                       \
    X(EventSetWait, (nv_event_set, nv_event *, unsigned))                                          \
    X(GpmQueryDeviceSupport, (nv_device, nv_gpm_support *))                                        \
    X(GpmSampleAlloc, (nv_gpm_sample *))                                                           \
    X(GpmSampleFree, (nv_gpm_sample))                                                              \
    X(GpmSampleGet, (nv_device, nv_gpm_sample))                                                    \
    X(GpmMigSampleGet, (nv_device, unsigned, nv_gpm_sample))                                       \
    X(GpmMetricsGet, (nv_gpm_query *))                                                             \
    X(DeviceGetProcessUtilization, (nv_device, nv_process_load *, unsigned *, unsigned long long)) \
    X(DeviceGetComputeRunningProcesses, (nv_device, unsigned *, nv_process_v1 *))                  \
    X(DeviceGetComputeRunningProcesses_v2, (nv_device, unsigned *, nv_process *))                  \
    X(DeviceGetComputeRunningProcesses_v3, (nv_device, unsigned *, nv_process_v3 *))               \
    X(DeviceGetGraphicsRunningProcesses, (nv_device, unsigned *, nv_process_v1 *))                 \
    X(DeviceGetGraphicsRunningProcesses_v2, (nv_device, unsigned *, nv_process *))                 \
    X(DeviceGetGraphicsRunningProcesses_v3, (nv_device, unsigned *, nv_process_v3 *))              \
    X(DeviceGetMPSComputeRunningProcesses, (nv_device, unsigned *, nv_process_v1 *))               \
    X(DeviceGetMPSComputeRunningProcesses_v2, (nv_device, unsigned *, nv_process *))               \
    X(DeviceGetMPSComputeRunningProcesses_v3, (nv_device, unsigned *, nv_process_v3 *))

#define NVML_NEWER_FUNCTIONS(X)                                           \
    X(DeviceGetJpgUtilization, (nv_device, unsigned *, unsigned *))       \
    X(DeviceGetOfaUtilization, (nv_device, unsigned *, unsigned *))       \
    X(DeviceGetTemperatureV, (nv_device, nv_temperature *))               \
    X(DeviceGetMarginTemperature, (nv_device, nv_margin *))               \
    X(DeviceGetSramEccErrorStatus, (nv_device, nv_sram_errors *))         \
    X(DeviceGetRepairStatus, (nv_device, nv_repairs *))                   \
    X(DeviceGetUnrepairableMemoryFlag_v1, (nv_device, nv_unrepairable *)) \
    X(DeviceGetGpuFabricInfoV, (nv_device, nv_fabric *))                  \
    X(SystemEventSetCreate, (nv_system_create *))                         \
    X(SystemEventSetFree, (nv_system_free *))                             \
    X(SystemRegisterEvents, (nv_system_register *))                       \
    X(SystemEventSetWait, (nv_system_wait *))                             \
    X(DeviceGetFanSpeedRPM, (nv_device, nv_fan_speed *))                  \
    X(DeviceGetCurrentClocksEventReasons, (nv_device, unsigned long long *))
