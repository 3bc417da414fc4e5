/* A stand-in for libdcmi.so, with the cards of npu.h. Like the real one it has both sets of calls,
 * and answers only those of its family. Numbers that DCMI defines are spelt out, not taken from
 * api.h.
 *
 * In the script, a call and its v2 form go by the name that api.h gives them, after "dcmi.":
 * dcmi.hbm=-8005. The kinds of load and clock are also calls of their own: dcmi.load13,
 * dcmi.clock9. Under grown=1 every structure is longer, as a later driver's may be.
 * ub_whole is what a 950 says of all its ports together, and serial a card's serial number.
 * Built with -DOLD_DRIVER, it does not export dcmiv2_init.
 */
#include "backends/ascend/api.h"
#include "plugin/schema/text.h"
#include "tests/sim/npu.h"
#include "tests/sim/script.h"

#include <stdlib.h>
#include <string.h>

#define UNSUPPORTED (-8255)
#define INVALID (-8001)

// NOLINTBEGIN(bugprone-macro-parentheses): declarators
#define AS_PROTOTYPES(name, symbol, symbol_v2, ...) \
    int symbol(int, int, __VA_ARGS__);              \
    int symbol_v2(int, __VA_ARGS__);
#define AS_PROTOTYPE(name, symbol, ...) int symbol(__VA_ARGS__);
// NOLINTEND(bugprone-macro-parentheses)
NPU_CHIP_FUNCTIONS(AS_PROTOTYPES)
NPU_OTHER_FUNCTIONS(AS_PROTOTYPE)

#ifdef OLD_DRIVER
__attribute__((visibility("hidden"))) int dcmiv2_init(void);
#endif

static bool initialized;
static int card_count, card_ids[64]; /* like the real one, it keeps to those that it started with */
static const struct npu_family *family;
static struct npu npu; /* that of the call in progress */

static int enter(int device, const char *name, bool v2) {
    char word[40];
    text_format(word, sizeof word, "dcmi.%s", name);
    family = npu_family();
    return v2 == family->v2 ? (int)script_enter(device, word) : UNSUPPORTED;
}

static int enter_chip(int card, int chip, const char *name, bool v2) {
    int device = npu_find(card, chip);
    if (!initialized || device < 0)
        return initialized ? INVALID : -8005;
    npu = npu_read(device);
    return enter(device, name, v2);
}

static int enter_kind(const char *name, int kind) {
    char word[16];
    text_format(word, sizeof word, "%s%d", name, kind);
    return script_wants_ones() ? 0 : enter(npu.device, word, family->v2);
}

/* Ends a call that has filled in its reply. */
static int give(void *reply, size_t size) {
    if (script_wants_ones())
        memset(reply, 0xff, size);
    if (size > sizeof(uint64_t) && script_text(NO_DEVICE, "grown"))
        memset((char *)reply + size, 0x5a, 512);
    return 0;
}

static int give_number(void *reply, unsigned number) {
    return give(memcpy(reply, &number, sizeof number), sizeof number);
}

#define UNPACK(...) __VA_ARGS__
/* Defines a v1 call, and starts the body that it runs unless the script makes it fail. */
#define V1_CALL(name, symbol, parameters, ...)             \
    static int name parameters;                            \
    int symbol(int card, int chip, UNPACK parameters) {    \
        int result = enter_chip(card, chip, #name, false); \
        return result ? result : name(__VA_ARGS__);        \
    }                                                      \
    static int name parameters
#define CALL(name, symbol, symbol_v2, parameters, ...) \
    static int name parameters;                        \
    int symbol_v2(int card, UNPACK parameters) {       \
        int result = enter_chip(card, 0, #name, true); \
        return result ? result : name(__VA_ARGS__);    \
    }                                                  \
    V1_CALL(name, symbol, parameters, __VA_ARGS__)

static int init(bool v2) {
    script_load();
    int result = enter(NO_DEVICE, "init", v2);
    initialized = !result;
    for (card_count = 0; card_count < npu_card_count() && card_count < 64; card_count++)
        card_ids[card_count] = npu_card_id(card_count);
    return result;
}

int dcmi_init(void) {
    return init(false);
}

int dcmiv2_init(void) {
    return init(true);
}

static int version(char *text, unsigned size, bool v2) {
    int result = size < 64 ? INVALID : enter(NO_DEVICE, "version", v2);
    if (!result)
        text_copy(text, size, NPU_DRIVER);
    return result;
}

int dcmi_get_driver_version(char *text, unsigned size) {
    return version(text, size, false);
}

int dcmiv2_get_driver_version(char *text, unsigned size) {
    return version(text, size, true);
}

static int cards(int *count, int *list, int room, bool v2) {
    script_load();
    int result = card_count > room ? INVALID : enter(NO_DEVICE, "cards", v2);
    if (result)
        return result;
    memcpy(list, card_ids, (size_t)card_count * sizeof *list);
    return give_number(count, (unsigned)card_count);
}

int dcmi_get_card_list(int *count, int *list, int room) {
    return cards(count, list, room, false);
}

int dcmiv2_get_device_list(int *list, int *count, int room) {
    return cards(count, list, room, true);
}

int dcmi_get_device_num_in_card(int card, int *count) {
    int result = enter_chip(card, 0, "chip_count", false);
    return result ? result : give_number(count, (unsigned)family->chips);
}

int dcmi_mcu_get_power_info(int card, int *deciwatts) {
    int result = enter_chip(card, 0, "card_power", false);
    if (!result && family->meter == METER_CHIP)
        return UNSUPPORTED;
    return result ? result : give_number(deciwatts, npu.deciwatts);
}

/* A chip's logic id is its DEVICE. */
int dcmi_get_device_logic_id(int *id, int card, int chip) {
    int result = enter_chip(card, chip, "logic_id", false);
    return result ? result : give_number(id, (unsigned)npu.device);
}

int dcmi_get_device_phyid_from_logicid(unsigned logic_id, unsigned *id) {
    if (logic_id >= (unsigned)(npu_card_count() * npu_family()->chips))
        return INVALID;
    int result = enter((int)logic_id, "physical_id", false);
    return result ? result : give_number(id, npu_read((int)logic_id).physical_id);
}

int dcmiv2_get_chip_phy_id_by_dev_id(int card, unsigned *id) {
    int result = enter_chip(card, 0, "physical_id", true);
    return result ? result : give_number(id, npu.physical_id);
}

static int label(int card, struct npu_label *out, bool v2) {
    int result = enter_chip(card, 0, "label", v2);
    if (result)
        return result;
    *out = (struct npu_label){"IT21HMDC", "NA", "Huawei", "", ""};
    text_format(out->serial, sizeof out->serial, "1023C73%05d", card);
    if (script_text(npu.device, "serial"))
        text_copy(out->serial, sizeof out->serial, script_text(npu.device, "serial"));
    return give(out, sizeof *out);
}

int dcmi_get_card_elabel_v2(int card, struct npu_label *out) {
    return label(card, out, false);
}

int dcmiv2_get_device_elabel_info(int card, struct npu_label *out) {
    return label(card, out, true);
}

/* Each family has the one component that npu-smi asks it for. */
CALL(firmware, dcmi_get_device_component_static_version, dcmiv2_get_device_component_static_version,
     (int component, unsigned char *out, unsigned size), component, out, size) {
    int own = 18;
    if (strcmp(family->key, "310") == 0)
        own = 1;
    if (strcmp(family->key, "910A") == 0)
        own = 8;
    if (size < 64)
        return INVALID;
    if (component != own)
        return UNSUPPORTED;
    text_copy((char *)out, size, "7.7.0.6.236");
    return 0;
}

CALL(model, dcmi_get_device_chip_info, dcmiv2_get_device_chip_info, (struct npu_model * out), out) {
    *out = (struct npu_model){.type = "Ascend", .version = "V1", .cores = family->cores};
    text_copy(out->name, sizeof out->name, family->name);
    return give(&out->cores, sizeof out->cores);
}

CALL(pci, dcmi_get_device_pcie_info_v2, dcmiv2_get_device_pcie_info, (struct npu_pci * out), out) {
    *out = (struct npu_pci){.ids = {0x19e5}, .bus = npu.bus};
    return family->bus == BUS_NONE ? UNSUPPORTED : give(out, sizeof *out);
}

CALL(die, dcmi_get_device_die_v2, dcmiv2_get_device_die_id, (int kind, struct npu_die *out), kind,
     out) {
    *out = (struct npu_die){{0x5a6b, 1, 2, 3, (unsigned)npu.device}};
    return kind == (family->v2 ? 2 : 1) ? give(out, sizeof *out) : UNSUPPORTED;
}

CALL(health, dcmi_get_device_health, dcmiv2_get_device_health, (unsigned *out), out) {
    return give_number(out, npu.health);
}

CALL(error_codes, dcmi_get_device_errorcode_v2, dcmiv2_get_device_error_code_list,
     (int *count, unsigned *codes, unsigned room), count, codes, room) {
    if (!room || room < (unsigned)npu.code_count)
        return INVALID;
    memcpy(codes, npu.codes, (size_t)npu.code_count * sizeof *codes);
    return give_number(count, (unsigned)npu.code_count);
}

CALL(network, dcmi_get_device_network_health, dcmiv2_get_device_network_health, (unsigned *out),
     out) {
    if (!family->hbm_mib || family->v2) /* the 950 is a card, and has none */
        return UNSUPPORTED;
    return give_number(out, (unsigned)script_number(npu.device, "ping", 0));
}

static long lanes_of(unsigned port) {
    const char *text = script_numbered(npu.device, "port", port);
    return text ? strtol(text, NULL, 10) : 4;
}

/* Ports 1 to 7 are HCCS, and their states start at index 0. */
V1_CALL(device_info, dcmi_get_device_info, (int topic, unsigned part, void *out, unsigned *size),
        topic, part, out, size) {
    unsigned words[33] = {0xfe};
    if (topic != 16 || part != 1 || !family->has_hccs)
        return UNSUPPORTED;
    if (*size < sizeof words)
        return INVALID;
    *size = sizeof words;
    static const unsigned states[] = {[0] = 0x001, [2] = 0x607, [4] = 0x41f};
    for (unsigned port = 1; port <= 7; port++)
        words[port] = lanes_of(port) < 0 ? 0 : states[lanes_of(port)];
    return give(memcpy(out, words, sizeof words), sizeof words);
}

/* Of nine ports, 4 to 6 are connected, as among four cards. */
int dcmiv2_get_ub_port_link_status(int card, struct npu_ub_ports *out) {
    int result = enter_chip(card, 0, "ub_ports", true);
    if (result)
        return result;
    *out = (struct npu_ub_ports){.whole = (unsigned)script_number(npu.device, "ub_whole", 2)};
    for (unsigned port = 0; port < 9; port++) {
        out->ports[port] = 3;
        if (port >= 4 && port <= 6 && lanes_of(port) > 0)
            out->ports[port] = lanes_of(port) == 4 ? 1 : 2;
    }
    return give(out, sizeof *out);
}

CALL(load, dcmi_get_device_utilization_rate, dcmiv2_get_device_utilization_rate,
     (int kind, unsigned *out), kind, out) {
    const struct {
        bool present;
        unsigned percent;
    } kinds[] = {[2] = {true, npu.ai_core},
                 [3] = {true, npu.ai_cpu},
                 [4] = {true, npu.ctrl_cpu},
                 [5] = {family->ddr_mib, family->hbm_mib ? 1 : npu.bandwidth},
                 [12] = {family->has_vector, npu.vector},
                 [13] = {family->has_whole_load, npu.whole}};
    *out = 0;
    if ((size_t)kind >= COUNT_OF(kinds) || !kinds[kind].present)
        return UNSUPPORTED;
    int result = enter_kind("load", kind);
    return result ? result : give_number(out, kinds[kind].percent);
}

CALL(clock_mhz, dcmi_get_device_frequency, dcmiv2_get_device_frequency, (int kind, unsigned *out),
     kind, out) {
    int result = kind == 7 || kind == 9 ? enter_kind("clock", kind) : UNSUPPORTED;
    return result ? result : give_number(out, kind == 7 ? npu.mhz : family->rated_mhz);
}

CALL(power, dcmi_get_device_power_info, dcmiv2_get_device_power_info, (int *out), out) {
    if (family->meter == METER_MCU)
        return UNSUPPORTED;
    return give_number(out, family->meter == METER_RATING ? 128 : npu.deciwatts);
}

CALL(temperature, dcmi_get_device_temperature, dcmiv2_get_device_temperature, (int *out), out) {
    return give_number(out, (unsigned)npu.celsius);
}

CALL(voltage, dcmi_get_device_voltage, dcmiv2_get_device_voltage, (unsigned *out), out) {
    return give_number(out, 85);
}

CALL(hbm, dcmi_get_device_hbm_info, dcmiv2_get_device_hbm_info, (struct npu_hbm * out), out) {
    *out =
        (struct npu_hbm){family->hbm_mib, 1600, npu.hbm_used_mib, npu.celsius - 4, npu.bandwidth};
    return family->hbm_mib ? give(out, sizeof *out) : UNSUPPORTED;
}

V1_CALL(ddr, dcmi_get_device_memory_info_v3, (struct npu_ddr * out), out) {
    *out = (struct npu_ddr){family->ddr_mib, family->ddr_mib - npu.ddr_used_mib, .clock_mhz = 2133};
    return family->ddr_mib ? give(out, sizeof *out) : UNSUPPORTED;
}

/* Writes the 36 bytes of the longest header. */
CALL(ecc, dcmi_get_device_ecc_info, dcmiv2_get_device_ecc_info, (int kind, struct npu_ecc *out),
     kind, out) {
    const unsigned words[9] = {1,
                               (unsigned)script_number(npu.device, "ecc", 3),
                               !script_text(npu.device, "lively"),
                               70,
                               80,
                               4,
                               2};
    if (kind != (family->hbm_mib ? 2 : 0))
        return UNSUPPORTED;
    return give(memcpy(out, words, sizeof words), sizeof words);
}

CALL(processes, dcmi_get_device_resource_info, dcmiv2_get_device_proc_mem_info,
     (struct npu_process * out, int *count), out, count) {
    for (int i = 0; i < npu.pid_count; i++)
        out[i] = (struct npu_process){npu.pids[i], (unsigned long)npu.process_mib << 20};
    return family->has_processes ? give_number(count, (unsigned)npu.pid_count) : UNSUPPORTED;
}

CALL(pcie_traffic, dcmi_get_pcie_link_bandwidth_info, dcmiv2_get_pcie_link_bandwidth_info,
     (struct npu_pcie_traffic * out), out) {
    if (out->sample_ms <= 0 || out->sample_ms > 2000)
        return INVALID;
    out->tx_posted = out->tx_completions = (struct npu_rate){0, 9, 1};
    out->rx_posted = out->rx_unposted = out->rx_completions = (struct npu_rate){0, 9, 2};
    return family->has_pcie_traffic ? give(out, sizeof *out) : UNSUPPORTED;
}

V1_CALL(hccs_traffic, dcmi_get_hccs_link_bandwidth_info, (struct npu_hccs_traffic * out), out) {
    if (out->sample_ms < 1 || out->sample_ms > 1000)
        return INVALID;
    out->tx_gib_s += 12.5;
    out->rx_gib_s += 25;
    return family->has_hccs ? give(out, sizeof *out) : UNSUPPORTED;
}
