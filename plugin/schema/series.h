/* The one table of series. Dispatch, range checks, accel-probe and accel-top read it; types.db and
 * docs/series.md are checked against it. */
#pragma once

#include "plugin/schema/base.h"

enum group {
    GROUP_ALWAYS,
    GROUP_INFO,
    GROUP_UTILIZATION,
    GROUP_ENGINES,
    GROUP_MEMORY,
    GROUP_POWER,
    GROUP_THERMAL,
    GROUP_CLOCKS,
    GROUP_THROTTLE,
    GROUP_ERRORS,
    GROUP_LINKS,
    GROUP_PROCESSES,
    GROUP_PROFILE, /* this and what follows are opt-in */
    GROUP_SAMPLED_LINKS,
    GROUP_COUNT
};

#define GROUP_BIT(group) (UINT32_C(1) << (group))
#define DEFAULT_GROUPS (GROUP_BIT(GROUP_PROFILE) - 1)

extern const char *const group_names[GROUP_COUNT];

/* The values of gauge-state. STATE_UNKNOWN is sent as NaN. */
enum state {
    STATE_OK,
    STATE_ASLEEP,
    STATE_PAUSED,
    STATE_WARNING,
    STATE_CRITICAL,
    STATE_UNRESPONSIVE,
    STATE_LOST,
    STATE_UNKNOWN
};

extern const char *const state_names[STATE_UNKNOWN + 1];

/* A load of this many percent is busy. */
#define BUSY_PERCENT 10

/* The texts that describe a device. */
enum info {
    INFO_MODEL,
    INFO_BUS,
    INFO_UUID,
    INFO_DRIVER,
    INFO_PROFILE,
    INFO_SERIAL,
    INFO_FIRMWARE,
    INFO_COUNT
};

/* So many have a series, gauge-info-KIND-TEXT. The others are only in the journal. */
#define INFO_SERIES_COUNT INFO_SERIAL

/* How the instances of other gauges start that have a text in their name. */
#define COUNTER_PREFIX "counter-"
#define JOB_USER_PREFIX "info-user-"
#define JOB_DEVICE_PREFIX "info-device-"

/* "info-model-" and so on. */
extern const char *const info_prefixes[INFO_SERIES_COUNT];
extern const char *const info_names[INFO_COUNT];

enum series_kind {
    KIND_GAUGE,    /* read by a backend; valid from min to max */
    KIND_TOTAL,    /* a backend's counter, kept rising; max is the most it can gain in a second */
    KIND_COMPUTED, /* a gauge that only the plugin may produce */
};

/* Every max lies below the all-ones markers of the widths in which drivers give that value.
 * New rows go last, since their order is that of accel-top's CSV columns. */
// clang-format off
#define DEVICE_SERIES(X) \
    X(STATE,             "gauge",            "state",             ALWAYS,      COMPUTED, 0,   6,    "",      "0 ok, 1 asleep, 2 paused, 3 warning, 4 critical, 5 unresponsive, 6 lost") \
    X(CORES,             "count",            "cores",             INFO,        GAUGE,    1,   6e4,  "",      "compute cores, as the vendor counts them") \
    X(UTILIZATION,       "percent",          "utilization",       UTILIZATION, GAUGE,    0,   100,  "%",     "time the device was busy") \
    X(MEMORY_BANDWIDTH,  "percent",          "memory_bandwidth",  UTILIZATION, GAUGE,    0,   100,  "%",     "time the memory controller was busy") \
    X(ENGINE_COMPUTE,    "percent",          "engine_compute",    ENGINES,     GAUGE,    0,   100,  "%",     "mean load of the compute engines (Ascend: AI cores)") \
    X(ENGINE_RENDER,     "percent",          "engine_render",     ENGINES,     GAUGE,    0,   100,  "%",     "mean load of the render engines") \
    X(ENGINE_COPY,       "percent",          "engine_copy",       ENGINES,     GAUGE,    0,   100,  "%",     "mean load of the copy engines") \
    X(ENGINE_MEDIA,      "percent",          "engine_media",      ENGINES,     GAUGE,    0,   100,  "%",     "mean load of the video engines") \
    X(ENGINE_ENCODE,     "percent",          "engine_encode",     ENGINES,     GAUGE,    0,   100,  "%",     "mean load of the video encoders") \
    X(ENGINE_DECODE,     "percent",          "engine_decode",     ENGINES,     GAUGE,    0,   100,  "%",     "mean load of the video decoders") \
    X(ENGINE_JPEG,       "percent",          "engine_jpeg",       ENGINES,     GAUGE,    0,   100,  "%",     "mean load of the JPEG engines") \
    X(ENGINE_OFA,        "percent",          "engine_ofa",        ENGINES,     GAUGE,    0,   100,  "%",     "load of the optical flow accelerator") \
    X(ENGINE_VECTOR,     "percent",          "engine_vector",     ENGINES,     GAUGE,    0,   100,  "%",     "mean load of the vector cores") \
    X(ENGINE_AI_CPU,     "percent",          "engine_ai_cpu",     ENGINES,     GAUGE,    0,   100,  "%",     "mean load of the AI CPUs") \
    X(ENGINE_CTRL_CPU,   "percent",          "engine_ctrl_cpu",   ENGINES,     GAUGE,    0,   100,  "%",     "mean load of the control CPUs") \
    X(MEMORY_USED,       "memory",           "used",              MEMORY,      GAUGE,    0,   1e14, "B",     "device memory in use") \
    X(MEMORY_FREE,       "memory",           "free",              MEMORY,      COMPUTED, 0,   1e14, "B",     "the total, less used and reserved") \
    X(MEMORY_RESERVED,   "memory",           "reserved",          MEMORY,      GAUGE,    0,   1e14, "B",     "kept by the driver and firmware") \
    X(MEMORY_TOTAL,      "bytes",            "memory_total",      MEMORY,      GAUGE,    1,   1e14, "B",     "size of the device memory") \
    X(MEMORY_PERCENT,    "percent",          "memory_used",       MEMORY,      COMPUTED, 0,   100,  "%",     "used, as a share of the total") \
    X(DDR_USED,          "bytes",            "ddr_used",          MEMORY,      GAUGE,    0,   1e14, "B",     "DDR in use, on a chip that also has HBM") \
    X(DDR_TOTAL,         "bytes",            "ddr_total",         MEMORY,      GAUGE,    0,   1e14, "B",     "size of that DDR") \
    X(GTT_USED,          "bytes",            "gtt_used",          MEMORY,      GAUGE,    0,   1e14, "B",     "host memory mapped for the device") \
    X(GTT_TOTAL,         "bytes",            "gtt_total",         MEMORY,      GAUGE,    0,   1e14, "B",     "host memory that the device may map") \
    X(BAR1_USED,         "bytes",            "bar1_used",         MEMORY,      GAUGE,    0,   1e14, "B",     "BAR1 window in use") \
    X(BAR1_TOTAL,        "bytes",            "bar1_total",        MEMORY,      GAUGE,    0,   1e14, "B",     "size of the BAR1 window") \
    X(POWER,             "power",            "draw",              POWER,       GAUGE,    0,   1e4,  "W",     "mean over the interval, from the energy counter; else sampled") \
    X(POWER_LIMIT,       "power",            "limit",             POWER,       GAUGE,    0,   1e4,  "W",     "the limit in force") \
    X(ENERGY,            "derive",           "energy_mj",         POWER,       TOTAL,    0,   1e7,  "mJ",    "energy used") \
    X(ENERGY_ESTIMATED,  "bool",             "energy_estimated",  POWER,       COMPUTED, 0,   1,    "",      "1 while the energy total is integrated from sampled watts") \
    X(TEMP_CORE,         "temperature",      "core",              THERMAL,     GAUGE,    -60, 200,  "C",     "the chip (AMD: its edge)") \
    X(TEMP_HOTSPOT,      "temperature",      "hotspot",           THERMAL,     GAUGE,    -60, 200,  "C",     "the hottest point of the chip") \
    X(TEMP_MEMORY,       "temperature",      "memory",            THERMAL,     GAUGE,    -60, 200,  "C",     "the device memory") \
    X(FAN_PERCENT,       "gauge",            "fan_percent",       THERMAL,     GAUGE,    0,   200,  "%",     "speed asked of the first fan; can pass 100") \
    X(FAN_RPM,           "fanspeed",         "fan",               THERMAL,     GAUGE,    0,   5e4,  "RPM",   "speed of the first fan") \
    X(CLOCK_CORE,        "frequency",        "core",              CLOCKS,      GAUGE,    0,   1e10, "Hz",    "core clock") \
    X(CLOCK_CORE_MAX,    "frequency",        "core_max",          CLOCKS,      GAUGE,    1,   1e10, "Hz",    "highest core clock") \
    X(CLOCK_MEMORY,      "frequency",        "memory",            CLOCKS,      GAUGE,    0,   4e10, "Hz",    "memory clock") \
    X(VOLTAGE,           "voltage",          "core",              CLOCKS,      GAUGE,    0,   20,   "V",     "core voltage") \
    X(PSTATE,            "gauge",            "pstate",            CLOCKS,      GAUGE,    0,   15,   "",      "performance state; 0 is the fastest") \
    X(THROTTLE_POWER,    "bool",             "throttle_power",    THROTTLE,    GAUGE,    0,   1,    "",      "1 while a power or current limit holds the clocks down") \
    X(THROTTLE_THERMAL,  "bool",             "throttle_thermal",  THROTTLE,    GAUGE,    0,   1,    "",      "1 while heat holds the clocks down") \
    X(THROTTLE_HARDWARE, "bool",             "throttle_hardware", THROTTLE,    GAUGE,    0,   1,    "",      "1 while a hardware brake holds the clocks down") \
    X(TIME_POWER,        "total_time_in_ms", "throttle_power",    THROTTLE,    TOTAL,    0,   2e3,  "ms",    "time held down by power") \
    X(TIME_THERMAL,      "total_time_in_ms", "throttle_thermal",  THROTTLE,    TOTAL,    0,   2e3,  "ms",    "time held down by heat") \
    X(ECC_CORRECTED,     "errors",           "ecc_corrected",     ERRORS,      TOTAL,    0,   1e7,  "",      "corrected ECC errors") \
    X(ECC_UNCORRECTED,   "errors",           "ecc_uncorrected",   ERRORS,      TOTAL,    0,   1e7,  "",      "uncorrected ECC errors") \
    X(PCIE_REPLAYS,      "errors",           "pcie_replay",       ERRORS,      TOTAL,    0,   1e7,  "",      "PCIe packets sent again") \
    X(LINK_ERRORS,       "errors",           "link",              ERRORS,      TOTAL,    0,   1e7,  "",      "errors on all links between devices") \
    X(XID,               "errors",           "xid",               ERRORS,      TOTAL,    0,   1e7,  "",      "Xid events") \
    X(XID_LAST,          "gauge",            "xid_last",          ERRORS,      COMPUTED, 0,   1e4,  "",      "code of the latest Xid") \
    X(ECC_SINCE_LOAD,    "count",            "ecc_uncorrected",   ERRORS,      COMPUTED, 0,   1e9,  "",      "uncorrected ECC errors since the driver was loaded") \
    X(RETIRED_PAGES,     "count",            "retired_pages",     ERRORS,      GAUGE,    0,   1e9,  "",      "memory pages taken out of use") \
    X(REMAPPED_ROWS,     "count",            "remapped_rows",     ERRORS,      GAUGE,    0,   1e9,  "",      "memory rows replaced by spares") \
    X(PCIE_RX,           "total_bytes",      "pcie_rx",           LINKS,       TOTAL,    0,   1e12, "B",     "received over PCIe") \
    X(PCIE_TX,           "total_bytes",      "pcie_tx",           LINKS,       TOTAL,    0,   1e12, "B",     "sent over PCIe") \
    X(LINK_RX,           "total_bytes",      "link_rx",           LINKS,       TOTAL,    0,   1e13, "B",     "received from other devices, over all links") \
    X(LINK_TX,           "total_bytes",      "link_tx",           LINKS,       TOTAL,    0,   1e13, "B",     "sent to other devices, over all links") \
    X(PCIE_GENERATION,   "gauge",            "pcie_generation",   LINKS,       GAUGE,    1,   8,    "",      "PCIe generation now; it drops at idle") \
    X(PCIE_WIDTH,        "gauge",            "pcie_width",        LINKS,       GAUGE,    1,   32,   "lanes", "PCIe width now") \
    X(SM_ACTIVE,         "percent",          "sm_active",         PROFILE,     GAUGE,    0,   100,  "%",     "time with a warp on a multiprocessor, mean of all") \
    X(SM_OCCUPANCY,      "percent",          "sm_occupancy",      PROFILE,     GAUGE,    0,   100,  "%",     "resident warps, as a share of the most possible") \
    X(TENSOR,            "percent",          "tensor",            PROFILE,     GAUGE,    0,   100,  "%",     "time the tensor cores were busy") \
    X(DRAM,              "percent",          "dram",              PROFILE,     GAUGE,    0,   100,  "%",     "memory bandwidth in use") \
    X(FP64,              "percent",          "fp64",              PROFILE,     GAUGE,    0,   100,  "%",     "time the FP64 pipes were busy") \
    X(FP32,              "percent",          "fp32",              PROFILE,     GAUGE,    0,   100,  "%",     "time the FP32 pipes were busy") \
    X(FP16,              "percent",          "fp16",              PROFILE,     GAUGE,    0,   100,  "%",     "time the FP16 pipes were busy") \
    X(PROCESSES,         "count",            "processes",         PROCESSES,   GAUGE,    0,   6e4,  "",      "processes on the device") \
    X(LINKS_UP,          "count",            "links_up",          LINKS,       COMPUTED, 0,   64,   "",      "links to other devices that are up or asleep") \
    X(LINKS_DOWN,        "count",            "links_down",        LINKS,       COMPUTED, 0,   64,   "",      "links that were seen up and are now reported down") \
    X(PCIE_WIDTH_MAX,    "gauge",            "pcie_width_max",    LINKS,       GAUGE,    1,   32,   "lanes", "widest PCIe link that the device and its slot allow") \
    X(PCIE_GENERATION_MAX, "gauge",            "pcie_generation_max", LINKS,       GAUGE,    1,   8,    "",      "highest PCIe generation that they allow") \
    X(RESETS,            "errors",           "resets",            ERRORS,      TOTAL,    0,   1e7,  "",      "resets by the driver") \
    X(THERMAL_MARGIN,    "gauge",            "thermal_margin",    THERMAL,     GAUGE,    -100, 200,  "C",     "degrees left before the device slows down") \
    X(TIME_HARDWARE,     "total_time_in_ms", "throttle_hardware", THROTTLE,    TOTAL,    0,   2e3,  "ms",    "time held down by a hardware brake") \
    X(POWER_MODULE,      "power",            "module",            POWER,       GAUGE,    0,   1e4,  "W",     "power of the whole module, where a meter covers more than the device") \
    X(ALLOCATIONS,       "count",            "allocations",       PROCESSES,   COMPUTED, 0,   256,  "",      "jobs that it is allocated to") \
    X(IDLE,              "bool",             "idle",              PROCESSES,   COMPUTED, 0,   1,    "",      "1 while it is held or allocated, and has done nothing for a minute") \
    X(PCIE_NARROW,       "bool",             "pcie_narrow",       LINKS,       COMPUTED, 0,   1,    "",      "1 while it is busy on a PCIe link narrower than it has had") \
    X(STRAGGLER,         "bool",             "straggler",         CLOCKS,      COMPUTED, 0,   1,    "",      "1 while it is busy, and much slower than its busy siblings")

#define BACKEND_SERIES(X) \
    X(STATE,     "gauge",         "state",           ALWAYS, COMPUTED, 0, 6,   "",  "as for a device; 4 while its library is present but will not start") \
    X(ANSWERING, "count",         "devices",         ALWAYS, COMPUTED, 0, 256, "",  "devices that answer") \
    X(MISSING,   "count",         "devices_missing", ALWAYS, COMPUTED, 0, 512, "",  "devices that are lost or unresponsive") \
    X(RESTARTS,  "errors",        "restarts",        ALWAYS, TOTAL,    0, 0,   "",  "probes that had to be replaced") \
    X(REJECTED,  "errors",        "rejected",        ALWAYS, TOTAL,    0, 0,   "",  "readings thrown away") \
    X(READ_TIME, "response_time", "read",            ALWAYS, COMPUTED, 0, 1e6, "s", "from request to answer")

/* Each instance is followed by the command. */
#define PROCESS_SERIES(X) \
    X(MEMORY,      "memory",  "",     PROCESSES, COMPUTED, 0, 1e14, "B", "device memory in use") \
    X(UTILIZATION, "percent", "",     PROCESSES, COMPUTED, 0, 100,  "%", "load, as a share of the whole device") \
    X(POWER,       "power",   "",     PROCESSES, COMPUTED, 0, 1e4,  "W", "estimated share of the device's power") \
    X(NUMBER,      "count",   "",     PROCESSES, COMPUTED, 0, 6e4,  "",  "processes that are summed here") \
    X(PID,         "gauge",   "pid-", PROCESSES, COMPUTED, 0, 1e7,  "",  "PID of the one with the most memory")

/* Of a user or a job. */
#define OWNER_SERIES(X) \
    X(ENERGY,    "derive",           "energy_mj", PROCESSES, TOTAL,    0, 0,    "mJ", "estimated share of the devices' energy") \
    X(HELD,      "total_time_in_ms", "held",      PROCESSES, TOTAL,    0, 0,    "ms", "time with a process on a device, summed over devices") \
    X(BUSY,      "total_time_in_ms", "busy",      PROCESSES, TOTAL,    0, 0,    "ms", "utilization times time, summed over devices") \
    X(MEMORY,    "memory",           "used",      PROCESSES, COMPUTED, 0, 1e14, "B",  "device memory in use") \
    X(ENERGY_WH, "energy_wh",        "total",     PROCESSES, COMPUTED, 0, 1e12, "Wh", "jobs only: the energy so far, as a gauge") \
    X(ALLOCATED, "total_time_in_ms", "allocated", PROCESSES, TOTAL,    0, 0,    "ms", "time for which devices were allocated, summed over devices")
// clang-format on

#define AS_SERIES_ID(id, ...) SERIES_##id,
#define AS_BACKEND_SERIES_ID(id, ...) BACKEND_##id,
#define AS_PROCESS_SERIES_ID(id, ...) PROCESS_##id,
#define AS_OWNER_SERIES_ID(id, ...) OWNER_##id,
enum series_id { DEVICE_SERIES(AS_SERIES_ID) SERIES_COUNT };
enum backend_series_id { BACKEND_SERIES(AS_BACKEND_SERIES_ID) BACKEND_SERIES_COUNT };
enum process_series_id { PROCESS_SERIES(AS_PROCESS_SERIES_ID) PROCESS_SERIES_COUNT };
enum owner_series_id { OWNER_SERIES(AS_OWNER_SERIES_ID) OWNER_SERIES_COUNT };

struct series {
    const char *name; /* "type-instance" */
    const char *type, *instance;
    enum group group;
    enum series_kind kind;
    double min, max;
    const char *unit, *description;
};

extern const struct series device_series[SERIES_COUNT];
extern const struct series backend_series[BACKEND_SERIES_COUNT];
extern const struct series process_series[PROCESS_SERIES_COUNT];
extern const struct series owner_series[OWNER_SERIES_COUNT];

/* SERIES_COUNT or GROUP_COUNT if there is none of that name. */
enum series_id series_find(const char *name);
enum group group_find(const char *name);

static inline bool series_in_range(enum series_id id, double value) {
    return value >= device_series[id].min && value <= device_series[id].max;
}
