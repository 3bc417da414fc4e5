/* A stand-in for npu-smi, with the cards of npu.h. In the script its calls are smi.info, smi.map,
 * smi.usages, smi.common, smi.health and smi.proc-mem; a card's go by its first chip.
 * smi.info.file=PATH, and likewise for the others, prints that file instead, and smi.status is then
 * the exit status. */
#include "plugin/schema/text.h"
#include "tests/sim/npu.h"
#include "tests/sim/script.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const struct npu_family *family;
static const char *const health_words[] = {"OK", "Warning", "Alarm", "Critical", "UNKNOWN"};

static void rule(void) {
    puts("+===========================+===============+=========================================+");
}

static void row(const char *id, const char *name, const char *middle, const char *last) {
    printf("| %-6s%s%-18s| %-14s| %-52s|\n", id, family->v2 ? "| " : "  ", name, middle, last);
}

static const char *health_word(const struct npu *npu) {
    return health_words[min_u64(npu->health, COUNT_OF(health_words) - 1)];
}

static bool shows_second_id(void) {
    return !family->hbm_mib || family->chips > 1;
}

static void print_header(void) {
    char titles[64];
    rule();
    puts("| npu-smi " NPU_DRIVER "                   Version: " NPU_DRIVER "                   |");
    rule();
    row(family->v2 ? "NPU ID" : "NPU", "Name", "Health",
        "Power(W)    Temp(C)           Hugepages-Usage(page)");
    text_format(titles, sizeof titles, "%-12sMemory-Usage(MB)  %s",
                family->v2 ? "NPU Util(%)" : "AICore(%)", family->hbm_mib ? "HBM-Usage(MB)" : "");
    const char *second_id = family->hbm_mib ? "Phy-ID" : "Device";
    row(family->v2 ? "" : "Chip", shows_second_id() ? second_id : "", "Bus-Id", titles);
    rule();
}

static void print_chip(const struct npu *npu) {
    char id[12], second_id[12] = "", watts[16] = "NA", bus[16] = "NA", hbm[32] = "", last[80];
    if (family->meter != METER_MCU)
        text_format(watts, sizeof watts, "%.1f",
                    family->meter == METER_RATING ? 12.8 : npu->deciwatts / 10.0);
    text_format(id, sizeof id, "%d", npu->card);
    text_format(last, sizeof last, "%-12s%-18d0    / 0",
                family->meter == METER_CHIP && npu->chip ? "-" : watts, npu->celsius);
    row(id, family->name, health_word(npu), last);

    text_format(id, sizeof id, "%d", npu->chip);
    if (shows_second_id())
        text_format(second_id, sizeof second_id, "%d",
                    family->hbm_mib ? (int)npu->physical_id : npu->device);
    if (family->bus != BUS_NONE)
        text_format(bus, sizeof bus, "0000:%02X:00.0", npu->bus);
    if (family->hbm_mib)
        text_format(hbm, sizeof hbm, "%-5u/ %u", npu->hbm_used_mib, family->hbm_mib);
    text_format(last, sizeof last, "%-12u%-5u/ %-11u%s", family->v2 ? npu->whole : npu->ai_core,
                npu->ddr_used_mib, family->ddr_mib, hbm);
    row(family->v2 ? "" : id, second_id, bus, last);
    rule();
}

static void print_processes(int card) {
    int printed = 0;
    for (int chip = 0; chip < family->chips; chip++) {
        struct npu npu = npu_read(npu_find(card, chip));
        for (int i = 0; i < npu.pid_count && i < 8; i++, printed++)
            printf(family->v2 ? "| %-8d%.0d| %-14d| python | %-10u|\n"
                              : "| %-8d%-8d| %-14d| python | %-10u|\n",
                   card, chip, npu.pids[i], npu.process_mib);
    }
    if (!printed)
        printf("| No running processes found in NPU %-50d|\n", card);
    rule();
}

static void print_info(void) {
    print_header();
    for (int device = 0; device < npu_card_count() * family->chips; device++) {
        struct npu npu = npu_read(device);
        if (npu.card >= 0)
            print_chip(&npu);
    }
    if (!family->has_processes)
        return;
    printf("| NPU %s | Process id | Process name | Process memory(MB) |\n",
           family->v2 ? "ID" : "    Chip");
    rule();
    for (int i = 0; i < npu_card_count(); i++)
        if (npu_card_id(i) >= 0)
            print_processes(npu_card_id(i));
}

static void print_map(void) {
    puts("\tNPU ID    Chip ID    Chip Logic ID    Chip Name");
    for (int i = 0; i < npu_card_count(); i++) {
        int card = npu_card_id(i), chips = card < 0 ? 0 : family->chips;
        for (int chip = 0; chip < chips; chip++)
            printf("\t%-10d%-11d%-17dAscend %s\n", card, chip, npu_find(card, chip), family->name);
        printf("\t%-10d%-11d%-17sMcu\n", card, chips, "-");
    }
}

static void fact(bool present, const char *key, double value) {
    if (present)
        printf("\t%-31s: %g\n", key, value);
}

static void print_usages(const struct npu *npu) {
    fact(true, "Aicore Usage Rate(%)", npu->ai_core);
    fact(family->has_vector,
         family->hbm_mib ? "Aivector Usage Rate(%)" : "Vectorcore Usage Rate(%)", npu->vector);
    fact(true, "Aicpu Usage Rate(%)", npu->ai_cpu);
    fact(true, "Ctrlcpu Usage Rate(%)", npu->ctrl_cpu);
    fact(true, "DDR Bandwidth Usage Rate(%)", family->hbm_mib ? 0 : npu->bandwidth);
    fact(family->hbm_mib, "HBM Bandwidth Usage Rate(%)", npu->bandwidth);
    fact(family->has_whole_load, "NPU Utilization(%)", npu->whole);
    fact(!family->v2, "Chip ID", npu->chip);
}

static void print_common(const struct npu *npu) {
    fact(!family->v2, "Chip ID", npu->chip);
    fact(true, "Aicore Usage Rate(%)", npu->ai_core);
    bool is_old = !family->hbm_mib && family->meter != METER_MCU; /* the 310 and the 310B */
    fact(!is_old, "Aicore Freq(MHZ)", family->rated_mhz);
    fact(!is_old, "Aicore curFreq(MHZ)", npu->mhz);
    fact(family->hbm_mib, "Aicore Count", family->cores);
    fact(true, "Temperature(C)", npu->celsius);
    fact(family->hbm_mib, "NPU Real-time Power(W)", npu->deciwatts / 10.0);
    if (family->v2 || npu->chip + 1 < family->chips)
        return;
    printf("\n\t%-31s: %s\n", "Chip Name", is_old ? "MCU" : "mcu");
    fact(true, "Temperature(C)", 30);
    fact(family->meter != METER_CHIP, is_old ? "Power Dissipation(W)" : "NPU Real-time Power(W)",
         npu->deciwatts / 10.0);
}

static void print_card(int first, void (*print)(const struct npu *)) {
    fact(true, "NPU ID", npu_read(first).card);
    fact(!family->v2, "Chip Count", family->chips);
    for (int chip = 0; chip < family->chips; chip++) {
        struct npu npu = npu_read(first + chip);
        if (!family->v2)
            puts("");
        print(&npu);
    }
}

static void print_health(int device) {
    struct npu npu = npu_read(device);
    printf("\tHealth Status : %s\n\tError Code    :%s", health_word(&npu),
           npu.code_count ? "" : " NA");
    for (int i = 0; i < npu.code_count; i++)
        printf(" %04X", npu.codes[i]);
    puts("");
}

static void print_all_processes(int device) {
    struct npu npu = npu_read(device);
    if (!npu.pid_count)
        puts("\tNo process in device.");
    for (int i = 0; i < npu.pid_count; i++)
        printf("\tProcess id:%-7d Process name:%-17s Process memory(MB):%u\n", npu.pids[i],
               "python", npu.process_mib);
}

static int replay(const char *path) {
    FILE *file = fopen(path, "r");
    if (!file)
        return 1;
    char bytes[4096];
    for (size_t size; (size = fread(bytes, 1, sizeof bytes, file)) > 0;)
        fwrite(bytes, 1, size, stdout);
    fclose(file);
    return (int)script_number(NO_DEVICE, "smi.status", 0);
}

int main(int argc, char **argv) {
    script_load();
    family = npu_family();
    const char *topic = argc == 2 ? "info" : argc == 3 ? "map" : argc >= 6 ? argv[3] : "";
    int device = argc < 6 ? NO_DEVICE
                          : npu_find((int)strtol(argv[5], NULL, 10),
                                     argc == 8 ? (int)strtol(argv[7], NULL, 10) : 0);
    char word[40];
    text_format(word, sizeof word, "smi.%s", topic);
    long code = script_enter(device, word);
    if (code) {
        printf("dcmi module initialize failed. ret is %ld\n", code);
        return (int)(code & 0xff);
    }
    text_format(word, sizeof word, "smi.%s.file", topic);
    if (script_text(device, word))
        return replay(script_text(device, word));
    if (strcmp(topic, "info") == 0)
        print_info();
    else if (strcmp(topic, "map") == 0)
        print_map();
    else if (device < 0)
        return puts("Invalid card id.") ? 215 : 1;
    else if (strcmp(topic, "health") == 0)
        print_health(device);
    else if (strcmp(topic, "proc-mem") == 0)
        print_all_processes(device);
    else
        print_card(device, strcmp(topic, "usages") == 0 ? print_usages : print_common);
    return 0;
}
