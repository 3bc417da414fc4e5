/* libdcmi writes each call that it refuses to its error log, which rotates at 4 MiB. Asking at
 * every read would push the real faults out of it, so a refusal is repeated from memory for a
 * while. */
#pragma once

#include "backends/ascend/api.h"

#include <stdbool.h>

/* The past of one call on one chip. */
struct refusal {
    int result;
    bool has_answered;
    unsigned wait, until; /* in the chip's `slow_due` reads */
};

struct refusals {
    unsigned slow_reads;
    struct refusal load[NPU_LOAD_WHOLE + 1], clock[NPU_CLOCK_RATED + 1];
    struct refusal voltage, temperature, power, card_power, hbm, ddr, ecc, processes;
    struct refusal pcie_traffic, hccs_traffic, ports, network, physical_id;
};

/* Notes what a call gave, and returns that. */
int refusal_note(struct refusal *refusal, unsigned slow_reads, int result);

/* Makes the call, unless its last refusal still stands. */
#define UNLESS_REFUSED(chip, name, call)                       \
    ((chip)->refusals.slow_reads < (chip)->refusals.name.until \
         ? (chip)->refusals.name.result                        \
         : refusal_note(&(chip)->refusals.name, (chip)->refusals.slow_reads, call))
