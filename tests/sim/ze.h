/* A stand-in for libze_loader.so.1 and Intel's driver under it, with GPUs like the Max 1550. It
 * aborts on what the specification forbids. Level Zero's numbers are spelt out, not taken from
 * api.h.
 *
 * Script keys, beside the functions' full names:
 *   intel      how many GPUs (default none)        tiles       of each (default 2; 0 for one piece)
 *   bus, name, type (5 is an NPU), integrated      load        0 to 1
 *   serial     its serial number
 *   clock      seconds; stops all counters there   busy        the engines' seconds of load
 *   domains    card, package, unknown or tiles, with commas between (default package,tiles)
 *   watts      the package's; the card draws a tenth more, and the tiles share nine tenths
 *   joules     added to each energy counter        limit       watts
 *   dead       the type of a power domain whose counter fails
 *   claims     the count that every list of a device's components claims
 *   codec      the video engine is listed a third time
 *   free, health, location, temperature, mhz, reasons, errors, reset     as the driver gives them
 *   flags      of the extended state; -1 refuses the extension, as a validation layer may
 *   port0 ...  the status of each Xe Link port (default 1, healthy)
 *   clients    PIDs, with commas between (under lively=1, the parent and 1) */
#pragma once

#include "backends/intel/api.h"
#include "plugin/schema/text.h"
#include "tests/sim/script.h"

// NOLINTNEXTLINE(bugprone-macro-parentheses): a declarator
#define AS_PROTOTYPE(name, parameters) l0_result name parameters;
L0_FUNCTIONS(AS_PROTOTYPE)
L0_NEWER_FUNCTIONS(AS_PROTOTYPE)

/* A GPU, or one of its components. */
struct l0_object {
    int gpu, tile; /* -1 for no tile */
    uint32_t type;
    double weight; /* an engine's load, as a share of the GPU's */
};

/* `stype` is what the caller put in its structure, and `wanted` what belongs there. */
l0_result sim_enter(l0_handle object, const char *function, uint32_t stype, uint32_t wanted);

/* A structure's type; none if its chain is not empty. Only power properties are extended. */
#define STYPE(is) ((is)->next && (is)->stype != 0xd ? UINT32_MAX : (is)->stype)

#define ENTER(object, stype, wanted)                               \
    l0_result result = sim_enter(object, __func__, stype, wanted); \
    if (result)                                                    \
    return result

double sim_number(l0_handle object, const char *key, double fallback);
int sim_tiles(l0_handle object);
double sim_time(l0_handle object);
/* The value, or under `ones` a marker. */
uint64_t sim_u64(double value);
/* The second half of the two calls that list things. */
l0_result sim_list(struct l0_object *objects, uint32_t total, uint32_t *count, l0_handle *handles);

#define SIM_MAX_GPUS 64
#define SIM_TILE_BYTES 0x1p36
