/* Compiles only if backends/nvidia/api.h agrees with nvml.h. */
#define NVML_NO_UNVERSIONED_FUNC_DEFS /* names mean what they mean to dlsym */
#include <nvml.h>

#include "backends/nvidia/api.h"

#include <stddef.h>

#define SAME_TYPE(a, b) __builtin_types_compatible_p(__typeof__(a), __typeof__(b))
#define SAME_VALUE(ours, value, theirs) _Static_assert((long)ours == (long)theirs, #ours);
#define SAME_PROTOTYPE(name, parameters) \
    _Static_assert(SAME_TYPE(nvml##name, nv_result parameters), #name);
#define SIZE(ours, theirs) _Static_assert(sizeof(ours) == sizeof(theirs), #ours)
#define MEMBER(ours, our, theirs, their)                                  \
    _Static_assert(offsetof(ours, our) == offsetof(theirs, their) &&      \
                       SAME_TYPE(((ours *)0)->our, ((theirs *)0)->their), \
                   #ours "." #our)

NVML_CONSTANTS(SAME_VALUE)
_Static_assert(NV_VERSION(nv_memory_v2, 2) == nvmlMemory_v2, "version");

SIZE(nv_pci, nvmlPciInfo_t);
MEMBER(nv_pci, legacy_bus_id, nvmlPciInfo_t, busIdLegacy);
MEMBER(nv_pci, domain, nvmlPciInfo_t, domain);
MEMBER(nv_pci, bus, nvmlPciInfo_t, bus);
MEMBER(nv_pci, device, nvmlPciInfo_t, device);
MEMBER(nv_pci, pci_id, nvmlPciInfo_t, pciDeviceId);
MEMBER(nv_pci, subsystem_id, nvmlPciInfo_t, pciSubSystemId);
MEMBER(nv_pci, bus_id, nvmlPciInfo_t, busId);

SIZE(nv_utilization, nvmlUtilization_t);
MEMBER(nv_utilization, gpu, nvmlUtilization_t, gpu);
MEMBER(nv_utilization, memory, nvmlUtilization_t, memory);

SIZE(nv_memory, nvmlMemory_t);
MEMBER(nv_memory, total, nvmlMemory_t, total);
MEMBER(nv_memory, free, nvmlMemory_t, free);
MEMBER(nv_memory, used, nvmlMemory_t, used);

SIZE(nv_bar1, nvmlBAR1Memory_t);
MEMBER(nv_bar1, total, nvmlBAR1Memory_t, bar1Total);
MEMBER(nv_bar1, free, nvmlBAR1Memory_t, bar1Free);
MEMBER(nv_bar1, used, nvmlBAR1Memory_t, bar1Used);

SIZE(nv_memory_v2, nvmlMemory_v2_t);
MEMBER(nv_memory_v2, version, nvmlMemory_v2_t, version);
MEMBER(nv_memory_v2, total, nvmlMemory_v2_t, total);
MEMBER(nv_memory_v2, reserved, nvmlMemory_v2_t, reserved);
MEMBER(nv_memory_v2, free, nvmlMemory_v2_t, free);
MEMBER(nv_memory_v2, used, nvmlMemory_v2_t, used);

SIZE(nv_field, nvmlFieldValue_t);
MEMBER(nv_field, id, nvmlFieldValue_t, fieldId);
MEMBER(nv_field, scope, nvmlFieldValue_t, scopeId);
MEMBER(nv_field, timestamp_us, nvmlFieldValue_t, timestamp);
MEMBER(nv_field, latency_us, nvmlFieldValue_t, latencyUsec);
MEMBER(nv_field, type, nvmlFieldValue_t, valueType);
MEMBER(nv_field, result, nvmlFieldValue_t, nvmlReturn);
MEMBER(nv_field, value.f64, nvmlFieldValue_t, value.dVal);
MEMBER(nv_field, value.u32, nvmlFieldValue_t, value.uiVal);
MEMBER(nv_field, value.u64, nvmlFieldValue_t, value.ullVal);
MEMBER(nv_field, value.i64, nvmlFieldValue_t, value.sllVal);

SIZE(nv_sample, nvmlSample_t);
MEMBER(nv_sample, time_us, nvmlSample_t, timeStamp);
MEMBER(nv_sample, value.u32, nvmlSample_t, sampleValue.uiVal);

SIZE(nv_process_v1, nvmlProcessInfo_v1_t);
MEMBER(nv_process_v1, pid, nvmlProcessInfo_v1_t, pid);
MEMBER(nv_process_v1, memory, nvmlProcessInfo_v1_t, usedGpuMemory);

SIZE(nv_process, nvmlProcessInfo_v2_t);
MEMBER(nv_process, pid, nvmlProcessInfo_v2_t, pid);
MEMBER(nv_process, memory, nvmlProcessInfo_v2_t, usedGpuMemory);
MEMBER(nv_process, gpu_instance, nvmlProcessInfo_v2_t, gpuInstanceId);
MEMBER(nv_process, compute_instance, nvmlProcessInfo_v2_t, computeInstanceId);

SIZE(nv_process_v3, nvmlProcessInfo_t);
MEMBER(nv_process_v3, pid, nvmlProcessInfo_t, pid);
MEMBER(nv_process_v3, memory, nvmlProcessInfo_t, usedGpuMemory);
MEMBER(nv_process_v3, gpu_instance, nvmlProcessInfo_t, gpuInstanceId);
MEMBER(nv_process_v3, compute_instance, nvmlProcessInfo_t, computeInstanceId);

SIZE(nv_process_load, nvmlProcessUtilizationSample_t);
MEMBER(nv_process_load, pid, nvmlProcessUtilizationSample_t, pid);
MEMBER(nv_process_load, time_us, nvmlProcessUtilizationSample_t, timeStamp);
MEMBER(nv_process_load, sm, nvmlProcessUtilizationSample_t, smUtil);
MEMBER(nv_process_load, memory, nvmlProcessUtilizationSample_t, memUtil);
MEMBER(nv_process_load, encoder, nvmlProcessUtilizationSample_t, encUtil);
MEMBER(nv_process_load, decoder, nvmlProcessUtilizationSample_t, decUtil);

SIZE(nv_attributes, nvmlDeviceAttributes_t);
MEMBER(nv_attributes, multiprocessors, nvmlDeviceAttributes_t, multiprocessorCount);
MEMBER(nv_attributes, copy_engines, nvmlDeviceAttributes_t, sharedCopyEngineCount);
MEMBER(nv_attributes, decoders, nvmlDeviceAttributes_t, sharedDecoderCount);
MEMBER(nv_attributes, encoders, nvmlDeviceAttributes_t, sharedEncoderCount);
MEMBER(nv_attributes, jpeg_engines, nvmlDeviceAttributes_t, sharedJpegCount);
MEMBER(nv_attributes, ofa_engines, nvmlDeviceAttributes_t, sharedOfaCount);
MEMBER(nv_attributes, slices, nvmlDeviceAttributes_t, gpuInstanceSliceCount);
MEMBER(nv_attributes, compute_slices, nvmlDeviceAttributes_t, computeInstanceSliceCount);
MEMBER(nv_attributes, memory_mib, nvmlDeviceAttributes_t, memorySizeMB);

SIZE(nv_fabric_v1, nvmlGpuFabricInfo_t);
MEMBER(nv_fabric_v1, status, nvmlGpuFabricInfo_t, status);
MEMBER(nv_fabric_v1, state, nvmlGpuFabricInfo_t, state);

SIZE(nv_event, nvmlEventData_t);
MEMBER(nv_event, device, nvmlEventData_t, device);
MEMBER(nv_event, type, nvmlEventData_t, eventType);
MEMBER(nv_event, data, nvmlEventData_t, eventData);
MEMBER(nv_event, gpu_instance, nvmlEventData_t, gpuInstanceId);
MEMBER(nv_event, compute_instance, nvmlEventData_t, computeInstanceId);

SIZE(nv_gpm_support, nvmlGpmSupport_t);
MEMBER(nv_gpm_support, version, nvmlGpmSupport_t, version);
MEMBER(nv_gpm_support, supported, nvmlGpmSupport_t, isSupportedDevice);

SIZE(nv_gpm_metric, nvmlGpmMetric_t);
MEMBER(nv_gpm_metric, id, nvmlGpmMetric_t, metricId);
MEMBER(nv_gpm_metric, result, nvmlGpmMetric_t, nvmlReturn);
MEMBER(nv_gpm_metric, value, nvmlGpmMetric_t, value);
MEMBER(nv_gpm_metric, short_name, nvmlGpmMetric_t, metricInfo.shortName);
MEMBER(nv_gpm_metric, long_name, nvmlGpmMetric_t, metricInfo.longName);
MEMBER(nv_gpm_metric, unit, nvmlGpmMetric_t, metricInfo.unit);

_Static_assert(sizeof(nv_gpm_query) >= sizeof(nvmlGpmMetricsGet_t), "room for every metric");
MEMBER(nv_gpm_query, version, nvmlGpmMetricsGet_t, version);
MEMBER(nv_gpm_query, count, nvmlGpmMetricsGet_t, numMetrics);
MEMBER(nv_gpm_query, earlier, nvmlGpmMetricsGet_t, sample1);
MEMBER(nv_gpm_query, later, nvmlGpmMetricsGet_t, sample2);
MEMBER(nv_gpm_query, metrics[0].id, nvmlGpmMetricsGet_t, metrics[0].metricId);

#if NVML_API_VERSION >= 13
NVML_NEWER_CONSTANTS(SAME_VALUE)
_Static_assert(NV_VERSION(nv_temperature, 1) == nvmlTemperature_v1, "version");
_Static_assert(NV_VERSION(nv_fan_speed, 1) == nvmlFanSpeedInfo_v1, "version");
MEMBER(nv_field, value.i32, nvmlFieldValue_t, value.siVal);
MEMBER(nv_field, value.u16, nvmlFieldValue_t, value.usVal);

SIZE(nv_temperature, nvmlTemperature_t);
MEMBER(nv_temperature, version, nvmlTemperature_t, version);
MEMBER(nv_temperature, sensor, nvmlTemperature_t, sensorType);
MEMBER(nv_temperature, temperature, nvmlTemperature_t, temperature);

SIZE(nv_fan_speed, nvmlFanSpeedInfo_t);
MEMBER(nv_fan_speed, version, nvmlFanSpeedInfo_t, version);
MEMBER(nv_fan_speed, fan, nvmlFanSpeedInfo_t, fan);
MEMBER(nv_fan_speed, rpm, nvmlFanSpeedInfo_t, speed);

_Static_assert(NV_VERSION(nv_margin, 1) == nvmlMarginTemperature_v1, "version");
SIZE(nv_margin, nvmlMarginTemperature_t);
MEMBER(nv_margin, version, nvmlMarginTemperature_t, version);
MEMBER(nv_margin, degrees, nvmlMarginTemperature_t, marginTemperature);

_Static_assert(NV_VERSION(nv_sram_errors, 1) == nvmlEccSramErrorStatus_v1, "version");
SIZE(nv_sram_errors, nvmlEccSramErrorStatus_t);
MEMBER(nv_sram_errors, version, nvmlEccSramErrorStatus_t, version);
MEMBER(nv_sram_errors, threshold_exceeded, nvmlEccSramErrorStatus_t, bThresholdExceeded);

_Static_assert(NV_VERSION(nv_repairs, 1) == nvmlRepairStatus_v1, "version");
SIZE(nv_repairs, nvmlRepairStatus_t);
MEMBER(nv_repairs, version, nvmlRepairStatus_t, version);
MEMBER(nv_repairs, channel_pending, nvmlRepairStatus_t, bChannelRepairPending);
MEMBER(nv_repairs, tpc_pending, nvmlRepairStatus_t, bTpcRepairPending);

_Static_assert(sizeof(nv_unrepairable) >= sizeof(nvmlUnrepairableMemoryStatus_v1_t), "room");
MEMBER(nv_unrepairable, flag, nvmlUnrepairableMemoryStatus_v1_t, bUnrepairableMemory);

_Static_assert(NV_VERSION(nv_system_create, 1) == nvmlSystemEventSetCreateRequest_v1, "version");
_Static_assert(NV_VERSION(nv_system_free, 1) == nvmlSystemEventSetFreeRequest_v1, "version");
_Static_assert(NV_VERSION(nv_system_register, 1) == nvmlSystemRegisterEventRequest_v1, "version");
_Static_assert(NV_VERSION(nv_system_wait, 1) == nvmlSystemEventSetWaitRequest_v1, "version");
MEMBER(nv_system_create, set, nvmlSystemEventSetCreateRequest_t, set);
MEMBER(nv_system_free, set, nvmlSystemEventSetFreeRequest_t, set);
MEMBER(nv_system_register, types, nvmlSystemRegisterEventRequest_t, eventTypes);
MEMBER(nv_system_register, set, nvmlSystemRegisterEventRequest_t, set);
SIZE(nv_system_event, nvmlSystemEventData_v1_t);
MEMBER(nv_system_wait, timeout_ms, nvmlSystemEventSetWaitRequest_t, timeoutms);
MEMBER(nv_system_wait, set, nvmlSystemEventSetWaitRequest_t, set);
_Static_assert(offsetof(nv_system_wait, events) == offsetof(nvmlSystemEventSetWaitRequest_t, data),
               "events");
MEMBER(nv_system_wait, room, nvmlSystemEventSetWaitRequest_t, dataSize);
MEMBER(nv_system_wait, count, nvmlSystemEventSetWaitRequest_t, numEvent);

_Static_assert(NV_VERSION(nv_fabric, 2) == nvmlGpuFabricInfo_v2, "version");
SIZE(nv_fabric, nvmlGpuFabricInfo_v2_t);
MEMBER(nv_fabric, version, nvmlGpuFabricInfo_v2_t, version);
MEMBER(nv_fabric, status, nvmlGpuFabricInfo_v2_t, status);
MEMBER(nv_fabric, state, nvmlGpuFabricInfo_v2_t, state);
MEMBER(nv_fabric, health, nvmlGpuFabricInfo_v2_t, healthMask);
SAME_VALUE(NV_FABRIC_FLAG_MASK, , NVML_GPU_FABRIC_HEALTH_MASK_WIDTH_DEGRADED_BW)
SAME_VALUE(NV_FABRIC_FLAG_TRUE, , NVML_GPU_FABRIC_HEALTH_MASK_DEGRADED_BW_TRUE)
#elif defined(NVML_FI_DEV_CLOCKS_EVENT_REASON_HW_THERM_SLOWDOWN)
NVML_MOVED_CONSTANTS(SAME_VALUE)
#endif

/* The layouts agree, so their structs may stand for ours in the prototypes. */
#define nv_pci nvmlPciInfo_t
#define nv_utilization nvmlUtilization_t
#define nv_memory nvmlMemory_t
#define nv_bar1 nvmlBAR1Memory_t
#define nv_memory_v2 nvmlMemory_v2_t
#define nv_field nvmlFieldValue_t
#define nv_process_v1 nvmlProcessInfo_v1_t
#define nv_process nvmlProcessInfo_v2_t
#define nv_process_v3 nvmlProcessInfo_t
#define nv_process_load nvmlProcessUtilizationSample_t
#define nv_attributes nvmlDeviceAttributes_t
#define nv_event nvmlEventData_t
#define nv_gpm_support nvmlGpmSupport_t
#define nv_gpm_query nvmlGpmMetricsGet_t
#define nv_temperature nvmlTemperature_t
#define nv_fan_speed nvmlFanSpeedInfo_t
#define nv_sample nvmlSample_t
#define nv_margin nvmlMarginTemperature_t
#define nv_sram_errors nvmlEccSramErrorStatus_t
#define nv_repairs nvmlRepairStatus_t
#define nv_unrepairable nvmlUnrepairableMemoryStatus_v1_t
#define nv_system_create nvmlSystemEventSetCreateRequest_t
#define nv_system_free nvmlSystemEventSetFreeRequest_t
#define nv_system_register nvmlSystemRegisterEventRequest_t
#define nv_system_wait nvmlSystemEventSetWaitRequest_t
#define nv_fabric_v1 nvmlGpuFabricInfo_t
#define nv_fabric nvmlGpuFabricInfoV_t /* whose first member says which version it is */

NVML_FUNCTIONS(SAME_PROTOTYPE)
#if NVML_API_VERSION >= 13
NVML_NEWER_FUNCTIONS(SAME_PROTOTYPE)
#endif
