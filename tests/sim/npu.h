/* The Ascend cards that both stand-ins, libdcmi.so and npu-smi, describe. In the script a DEVICE is
 * a chip, counted through all cards from 0. Keys:
 *   ascend     how many cards (default none)
 *   family     310, 310B, 310P, 310P-duo, 910A, 910B (the default), A3 or 950
 *   card       the id of the card that has this as its first chip; -1 if it failed to start
 *   physical   its physical id (default: its DEVICE)
 *   load, watts, temperature, health (0 to 3), ecc (corrected errors)
 *   codes      error codes in hex, with commas between; an unhealthy chip has one by default
 *   portN      link N's lanes: 4 (the default), 2 or 0; -1 while HCCS gives no valid state
 *   ping       the result of the network's check (default 0)
 *   share      of the memory in use that the processes hold (default 0.5)
 *   npu_pids   with commas between. Under lively=1 the default is the caller and its parent */
#pragma once

#include <stdbool.h>

#define NPU_DRIVER "25.2.0"
#define NPU_ERROR_CODE 0x80e01801U
#define NPU_MOST_CODES 128
#define NPU_MOST_PIDS 64

enum npu_meter { METER_CHIP, METER_MCU, METER_RATING };

struct npu_family {
    const char *key, *name;
    int chips;
    unsigned hbm_mib, ddr_mib, cores, rated_mhz;
    enum npu_meter meter;
    double idle_w, full_w;
    enum { BUS_NONE, BUS_OF_CARD, BUS_OF_CHIP } bus;
    bool has_vector, has_whole_load, has_processes, has_pcie_traffic, has_hccs, v2;
};

struct npu {
    int device, card, chip;
    unsigned physical_id, bus, health, deciwatts, mhz, hbm_used_mib, ddr_used_mib;
    int celsius;
    unsigned ai_core, whole, vector, ai_cpu, ctrl_cpu, bandwidth; /* percent */
    int code_count;
    unsigned codes[NPU_MOST_CODES];
    int pid_count, pids[NPU_MOST_PIDS];
    unsigned process_mib; /* of each */
};

const struct npu_family *npu_family(void);
int npu_card_count(void);
int npu_card_id(int index);
/* The chip's DEVICE, or -1 if there is no such chip. */
int npu_find(int card, int chip);
struct npu npu_read(int device);
