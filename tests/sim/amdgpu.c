#include "tests/sim/amdgpu.h"

#include "plugin/schema/text.h"

#include <glob.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define FULL_LOAD_BYTES (160 * 0x1p30)

static bool put_bytes(const char *folder, const char *name, const void *bytes, size_t size) {
    char path[PATH_MAX], draft[PATH_MAX];
    text_format(path, sizeof path, "%s/%s", folder, name);
    for (char *slash = path; (slash = strchr(slash + 1, '/'));) {
        *slash = '\0';
        mkdir(path, 0755);
        *slash = '/';
    }
    text_format(draft, sizeof draft, "%s/.draft", folder);
    FILE *file = fopen(draft, "we");
    if (!file)
        return false;
    bool written = fwrite(bytes, size, 1, file) == 1;
    return fclose(file) == 0 && written && rename(draft, path) == 0;
}

static PRINTF_LIKE(3) bool put(const char *folder, const char *name, const char *format, ...) {
    char text[256];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    return put_bytes(folder, name, text, strlen(text));
}

static bool put_metrics(const char *device, const struct sim_card *card) {
    const struct {
        size_t offset, width;
        double value;
    } fields[] = {
        {0, 2, 2208},
        {2, 1, 1},
        {3, 1, 7},
        {24, 8, card->joules * 65536},
        {40, 4, card->ticks},
        {44, 4, 0},
        {48, 4, card->power_ticks},
        {52, 4, 0},
        {68, 2, 16},
        {70, 2, 320},
        {144, 8, card->joules * 10},
        {208, 8, card->joules * 20},
        {344 + 96, 2, 20 * card->load},
    };
    uint8_t table[2208];
    memset(table, 0xff, sizeof table);
    for (size_t i = 0; i < COUNT_OF(fields); i++)
        for (size_t byte = 0; byte < fields[i].width; byte++)
            table[fields[i].offset + byte] = (uint8_t)((uint64_t)fields[i].value >> 8 * byte);
    return put_bytes(device, "gpu_metrics", table, sizeof table);
}

/* Each uncorrected error is one that poisoned a page, and none is fatal. */
static bool put_events(const char *device, unsigned errors) {
    return put(device, "ras/event_state",
               "current seqno: %u\nFatal Error: count:0, last_seqno:18446744073709551615\n"
               "Poison Creation: count:%u, last_seqno:%u\n",
               errors, errors, errors);
}

static void end_processes(const char *kfd, unsigned gpu_id, const char *survivors) {
    char pattern[PATH_MAX], list[256], item[32];
    glob_t files;
    text_format(pattern, sizeof pattern, "%s/proc/*/vram_%u", kfd, gpu_id);
    text_format(list, sizeof list, ",%s,", survivors);
    if (glob(pattern, 0, NULL, &files) != 0)
        return;
    for (char **path = files.gl_pathv; *path; path++) {
        char folder[PATH_MAX];
        text_copy(folder, (size_t)(strrchr(*path, '/') - *path) + 1, *path);
        text_format(item, sizeof item, ",%s,", basename(folder));
        if (!strstr(list, item) && unlink(*path) == 0)
            rmdir(folder); /* unless it is on another card too */
    }
    globfree(&files);
}

static bool put_kfd(const char *root, const struct sim_card *card) {
    char kfd[PATH_MAX], name[PATH_MAX], pids[250];
    unsigned gpu_id = 1000 + card->index, count = 1;
    text_format(kfd, sizeof kfd, "%s/sys/class/kfd/kfd", root);
    text_format(name, sizeof name, "%s/topology/nodes/%u", kfd, card->index + 1);
    bool written =
        put(name, "properties", "location_id %u\ndomain 0\n", (0x80 + card->index) << 8) &&
        put(name, "gpu_id", "%u\n", gpu_id);
    text_copy(pids, sizeof pids, card->kfd ? card->kfd : "");
    end_processes(kfd, gpu_id, pids);
    for (const char *at = pids; *at; at++)
        count += *at == ',';
    for (char *rest = pids; *rest;) {
        text_format(name, sizeof name, "proc/%s/vram_%u", text_cut(&rest, ','), gpu_id);
        written &= put(kfd, name, "%.0f\n", FULL_LOAD_BYTES * card->load / count);
    }
    return written;
}

bool sim_card_write(const char *root, const struct sim_card *card) {
    char device[PATH_MAX], partition[PATH_MAX];
    unsigned node = 8 * card->index + 1;
    text_format(device, sizeof device, "%s/sys/class/drm/card%u/device", root, node);
    text_format(partition, sizeof partition, "%s/sys/class/drm/card%u/device", root, node + 1);
    const struct {
        const char *name;
        double value;
    } numbers[] = {
        {"gpu_busy_percent", 100 * card->load},
        {"mem_busy_percent", 50 * card->load},
        {"mem_info_vram_total", 192 * 0x1p30},
        {"mem_info_vram_used", FULL_LOAD_BYTES * card->load},
        {"hwmon/hwmon3/temp2_input", 40000 + 44000 * card->load},
        {"hwmon/hwmon3/temp3_input", 36000 + 30000 * card->load},
        {"hwmon/hwmon3/power1_input", card->watts * 1e6},
        {"hwmon/hwmon3/power1_cap", 750e6},
        {"hwmon/hwmon3/freq1_input", 1e9 + 1.1e9 * card->load},
        {"hwmon/hwmon3/freq2_input", 1.3e9},
    };
    bool written = put(device, "hwmon/hwmon3/temp2_label", "junction\n") &&
                   put(device, "hwmon/hwmon3/temp3_label", "mem\n");
    for (size_t i = 0; i < COUNT_OF(numbers); i++)
        written &= put(device, numbers[i].name, "%.0f\n", numbers[i].value);
    return written && put_metrics(device, card) && put_kfd(root, card) &&
           put(device, "product_name", "AMD Instinct MI300X\n") &&
           put(device, "unique_id", "a1b2c3d4e5f6%04x\n", card->index) &&
           put(device, "serial_number", "6924110%05u\n", card->index) &&
           put(device, "vbios_version", "113-M3000100-102\n") &&
           put(device, "pp_dpm_sclk", "0: 500Mhz\n1: 2100Mhz *\n") &&
           put(device, "ras/umc_err_count", "ue: %u\nce: 4\nde: 0\n", card->uncorrected) &&
           put_events(device, card->uncorrected) &&
           put(device, "ras/gfx_err_count", "ue: 0\nce: 1\n") &&
           put(device, "ras/xgmi_wafl_err_count", "ue: 0\nce: 2\n") &&
           put(partition, "uevent", "MODALIAS=platform:amdgpu_xcp_%u\n", card->index) &&
           put(device, "uevent", "DRIVER=amdgpu\nPCI_ID=1002:74A1\nPCI_SLOT_NAME=0000:%02x:00.0\n",
               0x80 + card->index);
}
