/* The gaudi backend: identity and state from sysfs, figures from libhlml. It never opens
 * /dev/accel/accelN, which admits one process. */
#include "backends/gaudi/card.h"
#include "backends/process/drm.h"
#include "backends/shared/hwmon.h"
#include "backends/shared/info.h"

#include <string.h>

static struct card_list list = {"sys/class/accel", "accel", .drivers = {"habanalabs"}};
static struct gaudi_card cards[MAX_DEVICES];
static bool has_library;

/* A reset can follow the end of any job. */
static const struct {
    const char *status;
    enum state state;
    const char *reason;
} statuses[] = {
    {"In reset", STATE_PAUSED, "it is being reset"},
    {"In reset after device release", STATE_PAUSED, "it is being reset after a job"},
    {"In device creation", STATE_PAUSED, "it is starting"},
    {"Needs reset", STATE_CRITICAL,
     "the driver says that it needs a reset. End its job, and write 1 to hard_reset in its sysfs "
     "folder"},
    {"Disabled", STATE_CRITICAL, "the driver has disabled it. Look in the kernel log"},
};

static uint32_t list_cards(struct fault *fault) {
    if (!cards_list(&list, fault))
        return 0;
    has_library = hlml_open();
    drm_refresh();
    return list.count;
}

static void read_status(int device, struct sample *sample) {
    char status[64];
    sysfs_text(device, "status", status, sizeof status);
    for (size_t i = 0; i < COUNT_OF(statuses); i++)
        if (strcmp(status, statuses[i].status) == 0)
            report_state(sample, statuses[i].state, "%s", statuses[i].reason);
}

static void find_serial(struct gaudi_card *card) {
    char text[INFO_SIZE] = "";
    enum status status = HLML_GET(card, serial, text, INFO_SIZE - 1);
    if (status == STATUS_VALUE)
        info_take(card->info[INFO_SERIAL], text, sizeof text);
    card->serial_known = status != STATUS_FAILED && !card->silence;
}

/* The library keeps to the cards that were ready when it started. */
static void attach(struct gaudi_card *card) {
    char text[INFO_SIZE] = "";
    if (!card->handle &&
        hlml.device_get_handle_by_pci_bus_id(card->listed.pci.bus, &card->handle) != HL_SUCCESS) {
        card->handle = NULL;
        report_notice("libhlml does not know %s, so only what sysfs has of it is read",
                      card->listed.pci.bus);
        report_partial();
        return;
    }
    if (!*card->info[INFO_MODEL] && HLML_GET(card, name, text, INFO_SIZE - 1) == STATUS_VALUE)
        text_copy(card->info[INFO_MODEL], INFO_SIZE, text);
    if (!*card->info[INFO_UUID] && HLML_GET(card, uuid, text, INFO_SIZE - 1) == STATUS_VALUE)
        text_copy(card->info[INFO_UUID], INFO_SIZE, text);
    if (!card->serial_known)
        find_serial(card);
}

static void identify_card(struct sample *sample) {
    struct gaudi_card *card = &cards[sample->position];
    if (!cards_same(&list, sample->position, &card->listed)) {
        *card = (struct gaudi_card){.listed = list.at[sample->position]};
        sample->slow_due = true;
    }
    card->silence = HL_SUCCESS;
    int device = cards_open(&list, sample->position);
    read_status(device, sample);
    if (has_library && sample->state == STATE_OK)
        attach(card);
    if (sample->slow_due)
        info_read(card->info[INFO_FIRMWARE], device, "cpucp_ver");
    memcpy(sample->info, card->info, sizeof sample->info);
    cards_identify(&list, sample);
    text_copy(sample->label, LABEL_SIZE, cards_number(&list, sample->position));
    if (!has_library)
        sysfs_text(device, "device_type", sample->info[INFO_MODEL], INFO_SIZE);
    sysfs_close(device);
    sysfs_module_version("habanalabs", sample->info[INFO_DRIVER]);
}

/* A reset may have begun during the read, which the driver knows better than the library. */
static void explain_silence(struct gaudi_card *card, int device, struct sample *sample) {
    read_status(device, sample);
    if (sample->state != STATE_OK)
        return;
    if (card->silence == HL_TIMEOUT)
        report_state(
            sample, STATE_UNRESPONSIVE,
            "its firmware does not answer in time. Look in the kernel log; it may need a reset");
    else {
        report_state(sample, STATE_LOST, "libhlml has lost it. Look in the kernel log");
        card->handle = NULL;
    }
}

static void read_card(struct sample *sample) {
    static const struct sensor_file limit[] = {{"max_power", 1e-3, SERIES_POWER_LIMIT, 0}, {0}};
    struct gaudi_card *card = &cards[sample->position];
    int device = cards_open(&list, sample->position);
    if (sample->state == STATE_OK && card->handle) {
        gaudi_read_energy(card, sample);
        gaudi_read_getters(card, sample);
    }
    if (card->silence)
        explain_silence(card, device, sample);
    if (sample->state == STATE_OK) {
        sensors_read(device, limit, sample, NULL);
        device = pci_follow(device);
        pcie_read(device, &card->best_link, sample);
    }
    sysfs_close(device);
    drm_report(sample, sample->key, false);
}

/* The device plugin for Kubernetes goes by the serial number. */
static void name_card(const struct sample *sample, name_visit *visit) {
    char node[64];
    text_format(node, sizeof node, "/dev/accel/accel%s", sample->label);
    visit(NULL, node);
    if (*sample->info[INFO_SERIAL])
        visit(NULL, sample->info[INFO_SERIAL]);
}

const struct backend gaudi_backend = {
    .pci_vendor = 0x1da3,
    .list = list_cards,
    .identify = identify_card,
    .read = read_card,
    .other_names = name_card,
    .close = hlml_close,
};
