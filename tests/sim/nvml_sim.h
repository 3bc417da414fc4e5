/* A stand-in for libnvidia-ml.so.1, with H100-like GPUs. Built with -DOLD_DRIVER, it has only the
 * calls and fields of driver 418. Numbers that NVML defines are spelt out, not taken from api.h.
 *
 * Script keys, beside function names (without "nvml"):
 *   nvidia     how many GPUs (default 2)          driver      the version text
 *   bus, domain, uuid, name (with + for a space)  load        0 to 1
 *   serial     (default 1654223000059 for GPU 0)  vbios       (default 96.00.74.00.01)
 *   watts      the energy counter's true rate     sampled     what the power calls say
 *   joules     added to the counter               frozen      the counter stays at this
 *   limit, utilization, temperature, pstate, reasons, links, fans
 *   bandwidth, encoder, decoder, jpeg, ofa, fan   in percent
 *   clock, memory_clock, max_clock                in MHz
 *   total, reserved, used, bar1_total, bar1_used  in MiB
 *   generation, width, max_generation, max_width  of the PCIe link
 *   margin     in degrees                         module      its watts, as on GH200
 *   samples    PERCENT,...  the load at every sixth of a second, newest first
 *   stamps     the seconds at which the clock of those samples, and of the processes', stands. By
 *              default it is the time since boot; "wall" makes it the wall clock
 *   inherited  what each process's load gains if more than the last second is asked for
 *   links_down, links_asleep    masks of NVLinks
 *   switched   the mask of those that end at an NVSwitch (default: all); the rest end at a GPU
 *   fabric     STATE:STATUS:HEALTH_MASK (default 3:0:170, which is healthy). State 0 is no fabric,
 *              1 not started and 2 in progress, as without a fabric manager; 3:999 has failed
 *   err        temperatures, power and fans give code 999, which nvidia-smi shows as ERR!
 *   field230   the recovery action: 1 calls for a reset, and 0 (the default) for none
 *   reset      the GPU was reset at these monotonic seconds: its energy, ECC, replay, throttle and
 *              traffic counters start again there. Take field230 away with it
 *   sram_exceeded, channel_repair, tpc_repair, unrepairable    flags
 *   versioned  the unrepairable flag comes in the layout of DCGM's nvml.h
 *   fieldN, metricN    a field's or a GPM metric's value, or !CODE to fail it
 *   untyped    fields are given without their type
 *   gb200      ECC and NVLink 5 fields in one batch spoil it all
 *   tally      each batch adds its number of entries to the file SIM_SCRIPT.entries
 *   gpm        0 for a GPU without it
 *   compute, graphics, mps    PID[:MIB[:PERCENT[:INSTANCE[:ENCODER]]]],...  with - for no figure
 *   ghosts     the same, for utilization samples of processes that are in no list
 *   stride     the size of an entry in the _v3 process lists
 *   mig        ID:SLICES[:SERIAL[:USED:TOTAL:BAR1_USED:BAR1_TOTAL]],...  turns MIG on. An ID given
 *              twice has two compute instances, a new SERIAL is a new instance, and - is an empty
 *              slot
 *   unprivileged    under MIG, only instances give memory and processes
 *   xids       CODE,...  each code added to the list fires once, whichever process listens
 *   channels   how many times each of those Xids is posted (default 1)
 *   unavailable, recovery    the same lists for the data of events 0x4000 and 0x8000. nvml.h says
 *              that it is 0; the kernel gives NVML an Xid and an action
 *   event_types    the mask of those that can be registered (default 0xc008)
 *   unbound    the GPU is unbound from the kernel driver: a library that has it gets the system
 *              event, and one that starts later does not list it. The others keep their DEVICE
 *   storm      an Xid that fires without end */
#pragma once

#include "backends/nvidia/api.h"
#include "plugin/schema/text.h"
#include "tests/sim/script.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#define MIB (1ULL << 20)
#define MAX_GPUS 256
#define MIG_SLOTS 7

// NOLINTNEXTLINE(bugprone-macro-parentheses): a declarator
#define AS_PROTOTYPE(name, parameters) nv_result nvml##name parameters;
NVML_FUNCTIONS(AS_PROTOTYPE)
NVML_NEWER_FUNCTIONS(AS_PROTOTYPE)

struct nvmlDevice_st {
    int index;
    unsigned id, slices, serial; /* of a MIG device; a GPU has 0 slices */
};

/* `gpu` may be NULL. */
nv_result sim_enter(nv_device gpu, const char *function);
#define ENTER(gpu)                               \
    nv_result result = sim_enter(gpu, __func__); \
    if (result)                                  \
    return result

/* The nth item of a list such as "1:2,3:-", in which - or nothing leaves a number as it was. */
bool sim_item(nv_device gpu, const char *key, size_t nth, double *numbers, size_t count);
/* Applies the script's word for a field or a metric. False if it has none. */
bool sim_override(nv_device gpu, const char *kind, unsigned id, nv_result *result, double *value);
/* False for an empty slot. */
bool sim_instance(nv_device gpu, unsigned slot, struct nvmlDevice_st *instance);
/* The MiB that the graphics and MPS processes hold. */
double sim_other_processes_mib(nv_device gpu);
/* Whether a GPU has been unbound since the library started. */
bool sim_holds_unbound_gpu(void);
uint64_t sim_stamp_us(nv_device gpu);
double sim_sampled_mw(nv_device gpu);
double sim_energy_mj(nv_device gpu);

static inline double number(nv_device gpu, const char *key, double fallback) {
    return script_number(gpu->index, key, fallback);
}

static inline double load(nv_device gpu) {
    return script_load_level(gpu->index);
}

static inline double temperature(nv_device gpu) {
    return number(gpu, "temperature", 35 + 40 * load(gpu));
}

/* What a counter that has never been reset stands at, or after a reset 0. */
static inline double unless_reset(nv_device gpu, double count) {
    return script_text(gpu->index, "reset") ? 0 : count;
}

static inline double uptime_s(nv_device gpu) {
    return script_time() - number(gpu, "reset", 0);
}

static inline bool under_mig(nv_device gpu) {
    return script_text(gpu->index, "mig");
}

static inline bool needs_privilege(nv_device gpu) {
    return under_mig(gpu) && !gpu->slices && script_text(gpu->index, "unprivileged");
}

static inline unsigned long long u64(double value) {
    return script_wants_ones() ? UINT64_MAX : (unsigned long long)llrint(value);
}

static inline unsigned u32(double value) {
    return (unsigned)u64(value);
}
