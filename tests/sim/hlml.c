/* libhlml, from hlml.h. Card N is at 0000:3N:00.0. The script's readings: gaudi (how many cards),
 * name, serial, busy, used_mib, total_mib, celsius, watts, throttle, ecc, and energy_scale, which
 * is 1 for a counter of millijoules. Functions go by their names after "hlml_" or
 * "hlml_device_get_". */
#include "backends/gaudi/api.h"
#include "plugin/schema/text.h"
#include "tests/sim/script.h"

#include <string.h>

#define AS_PROTOTYPE(name, ...) hl_result hlml_##name(__VA_ARGS__);
HLML_FUNCTIONS(AS_PROTOTYPE)

enum { INVALID_ARGUMENT = 2, NOT_FOUND = 6, INSUFFICIENT_SIZE = 7 };

static int cards[8] = {0, 1, 2, 3, 4, 5, 6, 7};
static int count; /* as it was at the start */

static hl_result enter(int card, const char *function) {
    script_load();
    return (hl_result)script_enter(card, function);
}

hl_result hlml_init(void) {
    hl_result result = enter(NO_DEVICE, "init");
    count = (int)script_number(NO_DEVICE, "gaudi", 0);
    return result;
}

hl_result hlml_shutdown(void) {
    return enter(NO_DEVICE, "shutdown");
}

hl_result hlml_device_get_handle_by_pci_bus_id(const char *address, hl_device *device) {
    for (int i = 0; i < count && i < (int)COUNT_OF(cards); i++) {
        char own[16];
        text_format(own, sizeof own, "0000:3%d:00.0", i);
        if (strcmp(own, address) == 0) {
            *device = &cards[i];
            return enter(i, "handle_by_pci_bus_id");
        }
    }
    return NOT_FOUND;
}

#define CARD (*(int *)device)
#define ENTER                                                              \
    hl_result result = enter(CARD, __func__ + strlen("hlml_device_get_")); \
    if (result)                                                            \
    return result
#define FIGURE(key, fallback) script_number(CARD, key, fallback)
#define GIVE(type, value) (script_wants_ones() ? (type)-1 : (type)(value))

hl_result hlml_device_get_name(hl_device device, char *name, unsigned size) {
    ENTER;
    const char *text = script_text(CARD, "name");
    return text_format(name, size, "%s", text ? text : "HL-225") ? 0 : INSUFFICIENT_SIZE;
}

hl_result hlml_device_get_uuid(hl_device device, char *uuid, unsigned size) {
    ENTER;
    return text_format(uuid, size, "01P0-HL2080A0-15-TEST00-00-00-0%d", CARD) ? 0
                                                                              : INSUFFICIENT_SIZE;
}

hl_result hlml_device_get_serial(hl_device device, char *serial, unsigned size) {
    ENTER;
    char usual[16];
    text_format(usual, sizeof usual, "AM3000000%d", CARD);
    const char *text = script_text(CARD, "serial");
    return text_format(serial, size, "%s", text ? text : usual) ? 0 : INSUFFICIENT_SIZE;
}

/* As in the releases whose struct has a second member. */
hl_result hlml_device_get_utilization_rates(hl_device device, hl_utilization *load) {
    ENTER;
    load->percent = GIVE(unsigned, FIGURE("busy", 60));
    load->spare[0] = 1;
    return 0;
}

hl_result hlml_device_get_memory_info(hl_device device, hl_memory *memory) {
    ENTER;
    memory->total = GIVE(uint64_t, FIGURE("total_mib", 65536) * 0x1p20);
    memory->used = GIVE(uint64_t, FIGURE("used_mib", 1024) * 0x1p20);
    memory->free = memory->total - memory->used;
    return 0;
}

hl_result hlml_device_get_temperature(hl_device device, unsigned sensor, unsigned *celsius) {
    ENTER;
    *celsius = GIVE(unsigned, sensor == 0 ? FIGURE("celsius", 45) : 30);
    return 0;
}

hl_result hlml_device_get_clock_info(hl_device device, unsigned clock, unsigned *mhz) {
    ENTER;
    *mhz = GIVE(unsigned, 1600);
    return clock == 0 ? 0 : HL_NOT_SUPPORTED;
}

hl_result hlml_device_get_max_clock_info(hl_device device, unsigned clock, unsigned *mhz) {
    ENTER;
    *mhz = GIVE(unsigned, 1800);
    return clock == 0 ? 0 : HL_NOT_SUPPORTED;
}

hl_result hlml_device_get_power_usage(hl_device device, unsigned *milliwatts) {
    ENTER;
    *milliwatts = GIVE(unsigned, FIGURE("watts", 300) * 1e3);
    return 0;
}

hl_result hlml_device_get_pcie_replay_counter(hl_device device, unsigned *replays) {
    ENTER;
    *replays = GIVE(unsigned, 4);
    return 0;
}

hl_result hlml_device_get_total_energy_consumption(hl_device device, unsigned long long *energy) {
    ENTER;
    *energy =
        GIVE(uint64_t, FIGURE("watts", 300) * script_time() * 1e3 * FIGURE("energy_scale", 1));
    return 0;
}

hl_result hlml_device_get_current_clocks_throttle_reasons(hl_device device,
                                                          unsigned long long *reasons) {
    ENTER;
    *reasons = GIVE(uint64_t, FIGURE("throttle", 0));
    return 0;
}

hl_result hlml_device_get_total_ecc_errors(hl_device device, unsigned kind, unsigned span,
                                           unsigned long long *errors) {
    ENTER;
    *errors = GIVE(uint64_t, FIGURE("ecc", 0));
    if (span > 1)
        return INVALID_ARGUMENT;
    return kind == 1 ? 0 : HL_NOT_SUPPORTED;
}
