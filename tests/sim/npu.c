#include "tests/sim/npu.h"

#include "plugin/schema/text.h"
#include "tests/sim/script.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

// clang-format off
static const struct npu_family families[] = {
    /* key       name       chips HBM     DDR  cores MHz   meter         watts     bus          vec    whole  procs  PCIe   HCCS   v2 */
    {"910B",     "910B3",       1, 65536,  0,     20, 1800, METER_CHIP,   90,  380, BUS_OF_CHIP, true,  true,  true,  true,  true,  false},
    {"310",      "310",         4, 0,      8192,  0,  680,  METER_RATING, 20,  60,  BUS_OF_CHIP, false, false, true,  false, false, false},
    {"310B",     "310B1",       1, 0,      11577, 1,  1224, METER_CHIP,   8,   24,  BUS_NONE,    false, false, false, false, false, false},
    {"310P",     "310P3",       1, 0,      21527, 8,  1080, METER_MCU,    20,  70,  BUS_OF_CARD, true,  false, true,  false, false, false},
    {"310P-duo", "310P3",       2, 0,      44280, 8,  1080, METER_MCU,    44,  150, BUS_OF_CARD, true,  false, true,  false, false, false},
    {"910A",     "910A",        1, 32768,  15038, 32, 1000, METER_CHIP,   70,  300, BUS_OF_CHIP, false, false, true,  false, false, false},
    {"A3",       "Ascend910",   2, 65536,  0,     24, 1850, METER_CHIP,   160, 760, BUS_OF_CHIP, true,  true,  true,  false, true,  false},
    {"950",      "Ascend950PR", 1, 131072, 0,     32, 1650, METER_CHIP,   200, 600, BUS_OF_CHIP, true,  true,  true,  true,  false, true},
};
// clang-format on

const struct npu_family *npu_family(void) {
    const char *key = script_text(NO_DEVICE, "family");
    for (size_t i = 0; i < COUNT_OF(families); i++)
        if (!key || strcmp(key, families[i].key) == 0)
            return &families[i];
    abort();
}

int npu_card_count(void) {
    return (int)script_number(NO_DEVICE, "ascend", 0);
}

int npu_card_id(int index) {
    return (int)script_number(index * npu_family()->chips, "card", index);
}

int npu_find(int card, int chip) {
    int chips = npu_family()->chips;
    for (int index = 0; card >= 0 && chip >= 0 && chip < chips && index < npu_card_count(); index++)
        if (npu_card_id(index) == card)
            return index * chips + chip;
    return -1;
}

static void add_processes(struct npu *npu) {
    const char *list = script_text(npu->device, "npu_pids");
    if (!list && script_text(npu->device, "lively")) {
        npu->pids[npu->pid_count++] = getppid();
        npu->pids[npu->pid_count++] = getpid();
    }
    for (char *end; list && *list && npu->pid_count < NPU_MOST_PIDS; list = end + (*end != '\0'))
        npu->pids[npu->pid_count++] = (int)strtol(list, &end, 10);
}

static void add_codes(struct npu *npu) {
    const char *list = script_text(npu->device, "codes");
    if (!list && npu->health)
        npu->codes[npu->code_count++] = NPU_ERROR_CODE;
    for (char *end; list && *list && npu->code_count < NPU_MOST_CODES; list = end + (*end != '\0'))
        npu->codes[npu->code_count++] = (unsigned)strtoul(list, &end, 16);
}

struct npu npu_read(int device) {
    const struct npu_family *family = npu_family();
    int chip = device % family->chips, first = device - chip;
    double load = script_load_level(device), card_load = 0;
    for (int i = 0; i < family->chips; i++)
        card_load += script_load_level(first + i) / family->chips;
    double watts = family->idle_w + (family->full_w - family->idle_w) * card_load;
    struct npu npu = {
        .device = device,
        .card = npu_card_id(device / family->chips),
        .chip = chip,
        .physical_id = (unsigned)script_number(device, "physical", device),
        .bus = 0xc1U + (unsigned)(family->bus == BUS_OF_CARD ? first : device),
        .health = (unsigned)script_number(device, "health", 0),
        .deciwatts = (unsigned)(10 * script_number(first, "watts", watts)),
        .mhz = (unsigned)(family->rated_mhz * (0.5 + load / 2)),
        .hbm_used_mib = (unsigned)(family->hbm_mib * (0.05 + 0.9 * load)),
        .ddr_used_mib = (unsigned)(family->ddr_mib * (0.125 + load / 4)),
        .celsius = (int)script_number(device, "temperature", 36 + 40 * load),
        .ai_core = (unsigned)(80 * load),
        .whole = (unsigned)(100 * load),
        .vector = (unsigned)(60 * load),
        .ai_cpu = (unsigned)(10 * load),
        .ctrl_cpu = (unsigned)(2 + 10 * load),
        .bandwidth = (unsigned)(70 * load),
    };
    add_processes(&npu);
    add_codes(&npu);
    unsigned used_mib = family->hbm_mib ? npu.hbm_used_mib : npu.ddr_used_mib;
    if (npu.pid_count)
        npu.process_mib =
            (unsigned)(used_mib * script_number(device, "share", 0.5) / npu.pid_count);
    return npu;
}
