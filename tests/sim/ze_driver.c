/* Makes the Level Zero stand-in a driver that the real loader can load. The tables and the
 * prototypes are Intel's; intel.mk adds the tables that stay empty. */
#include <level_zero/ze_ddi.h>
#include <level_zero/zes_ddi.h>

#ifdef ZES_ENGINE_ACTIVITY_EXT_NAME /* a header that is new enough for zesInit */
#define SINCE_1_5(...) __VA_ARGS__
#else
#define SINCE_1_5(...)
#endif

// NOLINTBEGIN(bugprone-macro-parentheses): a type
#define TABLE(getter, type, ...)                                               \
    ze_result_t getter##ProcAddrTable(ze_api_version_t version, type *table) { \
        (void)version;                                                         \
        *table = (type){__VA_ARGS__};                                          \
        return ZE_RESULT_SUCCESS;                                              \
    }
// NOLINTEND(bugprone-macro-parentheses)

TABLE(zeGetGlobal, ze_global_dditable_t, .pfnInit = zeInit)
TABLE(zeGetDriver, ze_driver_dditable_t, .pfnGet = zeDriverGet)
TABLE(zeGetDevice, ze_device_dditable_t, .pfnGet = zeDeviceGet)
SINCE_1_5(TABLE(zesGetGlobal, zes_global_dditable_t, .pfnInit = zesInit))
SINCE_1_5(TABLE(zesGetDriver, zes_driver_dditable_t, .pfnGet = zesDriverGet))
TABLE(zesGetDevice, zes_device_dditable_t, .pfnGetProperties = zesDeviceGetProperties,
      .pfnGetState = zesDeviceGetState, .pfnProcessesGetState = zesDeviceProcessesGetState,
      .pfnPciGetProperties = zesDevicePciGetProperties, .pfnPciGetState = zesDevicePciGetState,
      .pfnPciGetStats = zesDevicePciGetStats, .pfnEnumEngineGroups = zesDeviceEnumEngineGroups,
      .pfnEnumFirmwares = zesDeviceEnumFirmwares, .pfnEnumFabricPorts = zesDeviceEnumFabricPorts,
      .pfnEnumFrequencyDomains = zesDeviceEnumFrequencyDomains,
      .pfnEnumMemoryModules = zesDeviceEnumMemoryModules,
      .pfnEnumPowerDomains = zesDeviceEnumPowerDomains,
      .pfnEnumRasErrorSets = zesDeviceEnumRasErrorSets,
      .pfnEnumTemperatureSensors = zesDeviceEnumTemperatureSensors,
      SINCE_1_5(.pfnGet = zesDeviceGet))
TABLE(zesGetFirmware, zes_firmware_dditable_t, .pfnGetProperties = zesFirmwareGetProperties)
TABLE(zesGetEngine, zes_engine_dditable_t, .pfnGetProperties = zesEngineGetProperties,
      .pfnGetActivity = zesEngineGetActivity)
TABLE(zesGetPower, zes_power_dditable_t, .pfnGetProperties = zesPowerGetProperties,
      .pfnGetEnergyCounter = zesPowerGetEnergyCounter, .pfnGetLimits = zesPowerGetLimits)
TABLE(zesGetMemory, zes_memory_dditable_t, .pfnGetProperties = zesMemoryGetProperties,
      .pfnGetState = zesMemoryGetState)
TABLE(zesGetTemperature, zes_temperature_dditable_t,
      .pfnGetProperties = zesTemperatureGetProperties, .pfnGetState = zesTemperatureGetState)
TABLE(zesGetFrequency, zes_frequency_dditable_t, .pfnGetProperties = zesFrequencyGetProperties,
      .pfnGetState = zesFrequencyGetState)
TABLE(zesGetRas, zes_ras_dditable_t, .pfnGetProperties = zesRasGetProperties,
      .pfnGetState = zesRasGetState)
TABLE(zesGetFabricPort, zes_fabric_port_dditable_t, .pfnGetProperties = zesFabricPortGetProperties,
      .pfnGetState = zesFabricPortGetState, .pfnGetThroughput = zesFabricPortGetThroughput)
