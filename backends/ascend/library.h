/* libdcmi as loaded: its functions, any of which may be missing, and what its results mean. */
#pragma once

#include "backends/ascend/api.h"
#include "backends/ascend/chip.h"
#include "backends/ascend/results.h"
#include "backends/shared/timing.h"

// NOLINTBEGIN(bugprone-macro-parentheses): declarators
#define AS_NPU_PAIR(name, symbol, symbol_v2, ...) \
    int (*name)(int, int, __VA_ARGS__);           \
    int (*name##_v2)(int, __VA_ARGS__);
#define AS_NPU_POINTER(name, symbol, ...) int (*name)(__VA_ARGS__);
// NOLINTEND(bugprone-macro-parentheses)

struct dcmi {
    NPU_CHIP_FUNCTIONS(AS_NPU_PAIR)
    NPU_OTHER_FUNCTIONS(AS_NPU_POINTER)
    bool v2; /* the 950 takes only these calls, and the others only v1's */
    char driver_version[INFO_SIZE];
};

extern struct dcmi dcmi;

#define NPU_TRY(function, ...) ((function) ? TIMED(int, function, __VA_ARGS__) : NPU_NOT_SUPPORTED)
#define DCMI_V1(name, ...) (dcmi.v2 ? NPU_NOT_SUPPORTED : NPU_TRY(dcmi.name, __VA_ARGS__))
#define DCMI(chip, name, ...)                                     \
    (dcmi.v2 ? NPU_TRY(dcmi.name##_v2, (chip)->card, __VA_ARGS__) \
             : NPU_TRY(dcmi.name, (chip)->card, (chip)->number, __VA_ARGS__))

/* The same, unless the chip has refused this call lately. */
#define DCMI_ASK(chip, name, ...) UNLESS_REFUSED(chip, name, DCMI(chip, name, __VA_ARGS__))

/* Drivers have grown these structures without renaming the calls, so each gets room to spare.
 * Start it as {0}. */
union npu_reply {
    char room[2048];
    struct npu_label label;
    struct npu_model model;
    struct npu_pci pci;
    struct npu_die die;
    struct npu_hbm hbm;
    struct npu_ddr ddr;
    struct npu_ecc ecc;
    struct npu_pcie_traffic pcie;
    struct npu_hccs_traffic hccs;
    struct npu_hccs_lanes lanes;
    struct npu_ub_ports ub;
};

/* Leaves FAULT_ABSENT only if there is no library. */
void dcmi_open(struct fault *fault);

/* Notes what a call's result says of the chip. */
enum status dcmi_result(struct chip *chip, struct sample *sample, int result);

/* The stages of a read, in getters.c, processes.c and links.c. */
void dcmi_read_getters(struct chip *chip, struct sample *sample);
void dcmi_read_processes(struct chip *chip, struct sample *sample);
void dcmi_read_links(struct chip *chip, struct sample *sample);
