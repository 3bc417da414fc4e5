/* The tenstorrent backend. It never opens /dev/tenstorrent/N, which raises the chip's power state.
 */
#include "backends/shared/cards.h"
#include "backends/shared/hwmon.h"
#include "backends/shared/info.h"
#include "backends/shared/pcie.h"

#include <errno.h>
#include <math.h>
#include <string.h>

#define ID_DIGITS 16
/* A core runs at under one volt. */
#define MOST_MILLIVOLTS 2000
/* The firmware renews its figures, and beats, ten times a second. A program may slow that down, so
 * figures are stale well before the chip counts as hung. */
#define STALE_NS (2 * SECOND_NS)
#define STALE_READS_TO_HANG 6
/* After a reset the driver waits two minutes for the firmware, and then gives no data for good. */
#define LONGEST_RESET_NS (300 * SECOND_NS)

static struct card_list cards = {"sys/class/tenstorrent", "tenstorrent!",
                                 .drivers = {"tenstorrent"}};

static struct tenstorrent_chip {
    struct sysfs_card card;
    char info[INFO_COUNT][INFO_SIZE];
    unsigned stale_reads;
    struct pcie_best best_link;
    int64_t beat;
    uint64_t beat_ns;  /* when that was first seen */
    uint64_t reset_ns; /* when the reset under way was first seen, or 0 */
} chips[MAX_DEVICES];

static const struct sensor_file hwmon_files[] = {
    {"temp1_input", 1e-3, SERIES_TEMP_CORE, 0},
    {"power1_input", 1e-6, SERIES_POWER, 0},
    {"power1_max", 1e-6, SERIES_POWER_LIMIT, ZERO_IS_ABSENT},
    {"in0_input", 1e-3, SERIES_VOLTAGE, 0},
    {"fan1_input", 1, SERIES_FAN_RPM, ZERO_IS_ABSENT},
    {0},
};

static const struct sensor_file node_files[] = {{"tt_aiclk", 1e6, SERIES_CLOCK_CORE, 0}, {0}};

static uint32_t list_chips(struct fault *fault) {
    return cards_list(&cards, fault);
}

static int open_node(const struct tenstorrent_chip *chip) {
    return sysfs_folder("%s/%s", cards.folder, chip->card.node);
}

static void read_identity(struct tenstorrent_chip *chip, bool slow_due) {
    char *uuid = chip->info[INFO_UUID], *serial = chip->info[INFO_SERIAL];
    int node = open_node(chip);
    info_read(chip->info[INFO_MODEL], node, "tt_card_type");
    info_read(uuid, node, "tt_asic_id");
    if (text_made_of(uuid, "0F") || strlen(uuid) != ID_DIGITS)
        *uuid = '\0';
    if (slow_due) {
        info_read(serial, node, "tt_serial");
        info_read(chip->info[INFO_FIRMWARE], node, "tt_fw_bundle_ver");
    }
    /* The first half tells the kind of board, and is there also when the number is not. */
    if (strlen(serial) != ID_DIGITS || info_is_placeholder(serial + ID_DIGITS / 2))
        *serial = '\0';
    sysfs_close(node);
}

static void identify_chip(struct sample *sample) {
    struct tenstorrent_chip *chip = &chips[sample->position];
    if (!cards_same(&cards, sample->position, &chip->card)) {
        *chip = (struct tenstorrent_chip){.card = cards.at[sample->position]};
        sample->slow_due = true;
    }
    read_identity(chip, sample->slow_due);
    memcpy(sample->info, chip->info, sizeof sample->info);
    cards_identify(&cards, sample);
    text_copy(sample->label, LABEL_SIZE, cards_number(&cards, sample->position));
    sysfs_module_version("tenstorrent", sample->info[INFO_DRIVER]);
}

/* Makes each value so far a failure, or else one that the plugin rejects and counts. */
static void distrust(struct sample *sample, enum status status) {
    for (enum series_id id = 0; id < SERIES_COUNT; id++)
        if (sample->readings[id].status == STATUS_VALUE)
            sample->readings[id] = (struct reading){.status = status, .value = NAN};
}

static void judge_heartbeat(struct tenstorrent_chip *chip, int node, struct sample *sample) {
    int64_t beat = 0;
    int error = sysfs_number(node, "tt_heartbeat", &beat);
    /* The firmware has started again, and may be a new one. That needs no reload of the driver. */
    if (!error && beat < chip->beat)
        *chip->info[INFO_FIRMWARE] = '\0';
    if (error || !chip->beat_ns || beat != chip->beat) {
        chip->beat = beat;
        chip->beat_ns = now_ns();
        chip->stale_reads = 0;
    }
    if (now_ns() - chip->beat_ns <= STALE_NS)
        return;
    distrust(sample, STATUS_FAILED);
    if (++chip->stale_reads >= STALE_READS_TO_HANG)
        report_state(sample, STATE_UNRESPONSIVE, "its firmware's heartbeat stands still. Reset it");
}

/* All figures are from one table that the firmware keeps, so the voltage vouches for the rest. */
static void judge_telemetry(struct tenstorrent_chip *chip, int node, int hwmon,
                            struct sample *sample) {
    int64_t millivolts = 0;
    if (sysfs_number(hwmon, "in0_input", &millivolts) != -ENODATA)
        chip->reset_ns = 0;
    else if (!chip->reset_ns)
        chip->reset_ns = now_ns();

    if (chip->reset_ns && now_ns() - chip->reset_ns > LONGEST_RESET_NS)
        report_state(sample, STATE_UNRESPONSIVE,
                     "it has not come back from a reset. Reset it again");
    else if (chip->reset_ns)
        report_state(sample, STATE_PAUSED, "it is being reset");
    else if (millivolts == UINT32_MAX) {
        report_state(sample, STATE_UNRESPONSIVE, "it does not answer on PCIe. Reset it");
        distrust(sample, STATUS_FAILED);
    } else if (millivolts > MOST_MILLIVOLTS) {
        report_notice("%s gives an impossible voltage, so none of its figures is believed. Its "
                      "driver and firmware may not match",
                      sample->key);
        distrust(sample, STATUS_VALUE);
    } else
        judge_heartbeat(chip, node, sample);
}

static void read_sensors(struct tenstorrent_chip *chip, int device, struct sample *sample) {
    struct liveness liveness = {0};
    int node = open_node(chip), hwmon = hwmon_open(device);
    sensors_read(hwmon, hwmon_files, sample, &liveness);
    sensors_read(node, node_files, sample, &liveness);
    /* The firmware gives all ones for a board on which it drives no fan. */
    struct reading *fan = &sample->readings[SERIES_FAN_RPM];
    if (fan->status == STATUS_VALUE && fan->value == UINT32_MAX)
        *fan = (struct reading){0};
    liveness_judge(&liveness, "tenstorrent", sample);
    judge_telemetry(chip, node, hwmon, sample);
    sysfs_close(hwmon);
    sysfs_close(node);
    if (sample->readings[SERIES_POWER].status == STATUS_VALUE)
        report_notice("power and energy are those of the chip's main rails; its board draws more");
}

/* There is a line for each descriptor, and 0 for a process outside our PID namespace. */
static enum status add_processes(struct sample *sample) {
    static char text[MAX_PROCESSES * sizeof "4194304"];
    int folder = sysfs_folder("proc/driver/tenstorrent/%s", cards_number(&cards, sample->position));
    int error = sysfs_text(folder, "pids", text, sizeof text);
    sysfs_close(folder);
    if (error && error != -ENODATA)
        return sysfs_status(error);
    if (strlen(text) + sizeof "4194304" >= sizeof text) /* it may have been cut */
        return STATUS_FAILED;
    for (char *rest = text; *rest;) {
        uint64_t pid;
        if (!text_u64(text_cut(&rest, '\n'), INT32_MAX, &pid))
            return STATUS_FAILED;
        if (!pid)
            return STATUS_DENIED;
        report_process(sample, NULL, (uint32_t)pid, NAN, NAN);
    }
    return STATUS_VALUE;
}

static void read_chip(struct sample *sample) {
    struct tenstorrent_chip *chip = &chips[sample->position];
    int device = cards_open(&cards, sample->position);
    read_sensors(chip, device, sample);
    if (sample->state == STATE_OK)
        pcie_read(device, &chip->best_link, sample);
    sysfs_close(device);
    if (group_wanted(GROUP_PROCESSES))
        report_process_source(sample, add_processes(sample));
}

static void name_node(const struct sample *sample, name_visit *visit) {
    char node[64];
    text_format(node, sizeof node, "/dev/tenstorrent/%s", sample->label);
    visit(NULL, node);
}

const struct backend tenstorrent_backend = {
    .pci_vendor = 0x1e52,
    .list = list_chips,
    .identify = identify_chip,
    .read = read_chip,
    .other_names = name_node,
};
