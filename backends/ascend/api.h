/* The part of libdcmi's interface that we use. tests/abi/ascend.c checks it against the header. */
#pragma once

#include <stddef.h>
#include <stdint.h>

enum {
    NPU_OK = 0,
    NPU_BAD_ARGUMENT = -8001,
    NPU_NOT_PERMITTED = -8002,
    NPU_INTERNAL = -8005,
    NPU_TIMEOUT = -8006,
    NPU_BAD_DEVICE = -8007,
    NPU_NO_DEVICE = -8008,
    NPU_NOT_READY = -8012,
    NPU_NOT_IN_CONTAINER = -8013,
    NPU_UPGRADING = -8017,
    NPU_OCCUPIED = -8020,
    NPU_NOT_SUPPORTED = -8255,
};

enum {
    NPU_LOAD_AI_CORE = 2,
    NPU_LOAD_AI_CPU = 3,
    NPU_LOAD_CTRL_CPU = 4,
    NPU_LOAD_DDR_BANDWIDTH = 5,
    NPU_LOAD_VECTOR = 12,
    NPU_LOAD_WHOLE = 13,
};
enum { NPU_CLOCK_CURRENT = 7, NPU_CLOCK_RATED = 9 };
enum { NPU_MEMORY_DDR = 0, NPU_MEMORY_HBM = 2 };
enum { NPU_VDIE = 1, NPU_DDIE = 2 }; /* the 950 has only the second */
enum { NPU_FIRMWARE_XLOADER = 1, NPU_FIRMWARE_IMU = 8, NPU_FIRMWARE_HILINK = 18 };
enum { NPU_MAX_CARDS = 64, NPU_MAX_ERROR_CODES = 128 };

enum { NPU_HEALTHY, NPU_WARNING, NPU_ALARM, NPU_CRITICAL, NPU_HEALTH_UNKNOWN };
#define NPU_HEALTH_ABSENT UINT32_MAX

/* What the chip's ping over RoCE gave. Those from the timeout to the last are all failures. */
enum { NPU_PING_OK = 0, NPU_PING_TIMEOUT = 2, NPU_PING_NOT_SENT = 5 };

struct npu_codes {
    size_t count;
    unsigned at[NPU_MAX_ERROR_CODES];
};

/* Texts need not end in a NUL. */
struct npu_model {
    char type[32], name[32], version[32];
    unsigned cores;
    char npu_name[32]; /* v2 only */
};

/* The electronic label of a card. */
struct npu_label {
    char product[256], model[256], maker[256], date[256], serial[256];
};

struct npu_pci {
    unsigned ids[4];
    int domain;
    unsigned bus, device, function;
    char reserved[32];
};

struct npu_die {
    unsigned words[5];
};

struct npu_hbm {
    unsigned long long total_mib;
    unsigned clock_mhz;
    unsigned long long used_mib;
    int celsius;
    unsigned bandwidth_percent;
};

struct npu_ddr {
    unsigned long long total_mib, free_mib;
    unsigned clock_mhz;
    unsigned long huge_pages[3];
    unsigned used_percent;
    char reserved[60];
};

struct npu_ecc {
    int enabled;
    unsigned corrected, uncorrected;
    unsigned lifetime[2];
    unsigned pages_corrected, pages_uncorrected;
};

struct npu_process {
    int pid;
    unsigned long bytes;
};

/* In whole MiB a millisecond. */
struct npu_rate {
    unsigned least, most, mean;
};

struct npu_pcie_traffic {
    int sample_ms;
    struct npu_rate tx_posted, tx_unposted, tx_completions;
    unsigned latency_ns[3];
    struct npu_rate rx_posted, rx_unposted, rx_completions;
};

struct npu_hccs_traffic {
    int sample_ms;
    double tx_gib_s, rx_gib_s; /* the library adds to these */
    double lanes[2][16];
};

enum { NPU_INFO_HCCS = 16, NPU_HCCS_LANES = 1, NPU_HCCS_PORTS = 16 };
enum { NPU_LANES_VALID = 1, NPU_LANES_MODE = 3 << 9 }; /* mode 0 is no lane */

struct npu_hccs_lanes {
    unsigned ports;                  /* a bit for each that is used for HCCS */
    unsigned states[NPU_HCCS_PORTS]; /* of those only, with no gaps */
    unsigned reserved[16];
};

enum { NPU_UB_PORTS = 36, NPU_UB_NOT_NEEDED = 3 };
enum { NPU_UB_ABSENT, NPU_UB_FULL, NPU_UB_NARROW, NPU_UB_UNTRAINED };

struct npu_ub_ports {
    unsigned whole, ports[NPU_UB_PORTS];
};

/* Our name, the v1 and v2 symbols, and the parameters after (card, chip) or v2's (device). */
// clang-format off
#define NPU_CHIP_FUNCTIONS(X) \
    X(model,        dcmi_get_device_chip_info,         dcmiv2_get_device_chip_info,         struct npu_model *) \
    X(pci,          dcmi_get_device_pcie_info_v2,      dcmiv2_get_device_pcie_info,         struct npu_pci *) \
    X(die,          dcmi_get_device_die_v2,            dcmiv2_get_device_die_id,            int, struct npu_die *) \
    X(firmware,     dcmi_get_device_component_static_version, dcmiv2_get_device_component_static_version, int, unsigned char *, unsigned) \
    X(health,       dcmi_get_device_health,            dcmiv2_get_device_health,            unsigned *) \
    X(error_codes,  dcmi_get_device_errorcode_v2,      dcmiv2_get_device_error_code_list,   int *, unsigned *, unsigned) \
    X(network,      dcmi_get_device_network_health,    dcmiv2_get_device_network_health,    unsigned *) \
    X(load,         dcmi_get_device_utilization_rate,  dcmiv2_get_device_utilization_rate,  int, unsigned *) \
    X(clock_mhz,    dcmi_get_device_frequency,         dcmiv2_get_device_frequency,         int, unsigned *) \
    X(power,        dcmi_get_device_power_info,        dcmiv2_get_device_power_info,        int *) \
    X(temperature,  dcmi_get_device_temperature,       dcmiv2_get_device_temperature,       int *) \
    X(voltage,      dcmi_get_device_voltage,           dcmiv2_get_device_voltage,           unsigned *) \
    X(hbm,          dcmi_get_device_hbm_info,          dcmiv2_get_device_hbm_info,          struct npu_hbm *) \
    X(ecc,          dcmi_get_device_ecc_info,          dcmiv2_get_device_ecc_info,          int, struct npu_ecc *) \
    X(processes,    dcmi_get_device_resource_info,     dcmiv2_get_device_proc_mem_info,     struct npu_process *, int *) \
    X(pcie_traffic, dcmi_get_pcie_link_bandwidth_info, dcmiv2_get_pcie_link_bandwidth_info, struct npu_pcie_traffic *)

/* Our name, the symbol and all its parameters. The two lists take their count in different places. */
#define NPU_OTHER_FUNCTIONS(X) \
    X(init,         dcmi_init,                         void) \
    X(version,      dcmi_get_driver_version,           char *, unsigned) \
    X(cards,        dcmi_get_card_list,                int *, int *, int) \
    X(chip_count,   dcmi_get_device_num_in_card,       int, int *) \
    X(label,        dcmi_get_card_elabel_v2,           int, struct npu_label *) \
    X(label_v2,     dcmiv2_get_device_elabel_info,     int, struct npu_label *) \
    X(logic_id,     dcmi_get_device_logic_id,          int *, int, int) \
    X(physical_id,  dcmi_get_device_phyid_from_logicid, unsigned, unsigned *) \
    X(physical_id_v2, dcmiv2_get_chip_phy_id_by_dev_id, int, unsigned *) \
    X(card_power,   dcmi_mcu_get_power_info,           int, int *) \
    X(ddr,          dcmi_get_device_memory_info_v3,    int, int, struct npu_ddr *) \
    X(hccs_traffic, dcmi_get_hccs_link_bandwidth_info, int, int, struct npu_hccs_traffic *) \
    X(device_info,  dcmi_get_device_info,              int, int, int, unsigned, void *, unsigned *) \
    X(ub_ports_v2,  dcmiv2_get_ub_port_link_status,    int, struct npu_ub_ports *) \
    X(init_v2,      dcmiv2_init,                       void) \
    X(version_v2,   dcmiv2_get_driver_version,         char *, unsigned) \
    X(devices_v2,   dcmiv2_get_device_list,            int *, int *, int)
// clang-format on
