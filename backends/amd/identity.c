/* What a card is. None of these files wakes it. */
#include "backends/amd/card.h"
#include "backends/shared/info.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define LIBDRM_NAMES "/usr/share/libdrm/amdgpu.ids"

static const uint16_t mi200_ids[] = {MI200_IDS};

bool card_is_mi200(const struct amd_card *card) {
    for (size_t i = 0; i < COUNT_OF(mi200_ids); i++)
        if (card->sysfs.pci.id == mi200_ids[i])
            return true;
    return false;
}

bool card_has_two_dies(const struct amd_card *card) {
    return card->sysfs.pci.id == mi200_ids[0] || card->sysfs.pci.id == mi200_ids[1];
}

/* Its lines read "73BF,<tab>C0,<tab>AMD Radeon RX 6900 XT". */
static void look_up_model(uint16_t id, unsigned long revision, char model[INFO_SIZE]) {
    char line[256], start[32];
    FILE *names = fopen(LIBDRM_NAMES, "re");
    if (!names)
        return;
    text_format(start, sizeof start, "%04X,\t%02lX,\t", id, revision);
    while (!*model && fgets(line, sizeof line, names))
        sysfs_line(line, start, model, INFO_SIZE);
    fclose(names);
}

static void find_model(const struct amd_card *card, int device, char model[INFO_SIZE]) {
    char revision[16];
    *model = '\0';
    info_read(model, device, "product_name");
    if (!*model && !sysfs_text(device, "revision", revision, sizeof revision))
        look_up_model(card->sysfs.pci.id, strtoul(revision, NULL, 16), model);
    if (!*model && card->sysfs.pci.id)
        text_format(model, INFO_SIZE, "AMD %04x:%04x", card->sysfs.pci.vendor, card->sysfs.pci.id);
}

/* The driver shows the northbridge's voltage on every APU but the MI300A, and on nothing else. */
static bool is_apu(const struct amd_card *card, int device) {
    int hwmon = hwmon_open(device);
    bool has_northbridge = sysfs_exists(hwmon, "in1_input");
    sysfs_close(hwmon);
    return has_northbridge || card->sysfs.pci.id == MI300A_ID;
}

void card_identify(struct amd_card *card, int device) {
    card->is_apu = is_apu(card, device);
    find_model(card, device, card->info[INFO_MODEL]);
    info_read(card->info[INFO_SERIAL], device, "serial_number");
    info_read(card->info[INFO_FIRMWARE], device, "vbios_version");

    char *uuid = card->info[INFO_UUID];
    /* It is refused during a reset, and then asked for again. */
    card->identified = device >= 0 && sysfs_status(sysfs_text(device, "unique_id", uuid,
                                                              INFO_SIZE)) != STATUS_FAILED;
    if (strspn(uuid, HEX_DIGITS) != 16 || uuid[16] || strspn(uuid, "0") == 16)
        *uuid = '\0';

    /* Only AMD's packaged module has a version of its own. */
    int root = sysfs_folder(".");
    if (sysfs_text(root, "sys/module/amdgpu/version", card->info[INFO_DRIVER], INFO_SIZE))
        sysfs_text(root, "proc/sys/kernel/osrelease", card->info[INFO_DRIVER], INFO_SIZE);
    sysfs_close(root);
}
