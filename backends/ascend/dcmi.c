#include "backends/ascend/dcmi.h"

#include "backends/shared/info.h"
#include "backends/shared/pci.h"

#include <string.h>

#define MAX_CHIPS_A_CARD 4

static struct chip chips[NPU_MAX_CARDS * MAX_CHIPS_A_CARD];
static uint32_t chip_count;
_Static_assert(COUNT_OF(chips) <= MAX_DEVICES, "every chip needs a position");

static void add_card(int card) {
    int count = 1;
    int result = card < 0 || dcmi.v2 ? NPU_OK : DCMI_V1(chip_count, card, &count);
    bool sound = !result && count >= 1 && count <= MAX_CHIPS_A_CARD;
    struct chip *first = &chips[chip_count];
    for (int number = 0; number < (sound ? count : 1); number++) {
        struct chip *chip = &chips[chip_count++];
        if (chip->card != card || chip->number != number || *chip->problem)
            *chip = (struct chip){.card = card, .number = number};
        chip->first = count > 1 ? first : NULL;
    }
    if (card < 0)
        text_copy(first->problem, REASON_SIZE, dead_card);
    else if (result)
        text_format(first->problem, REASON_SIZE, "card %d: %s", card, dcmi_explain(result));
    else if (!sound)
        text_format(first->problem, REASON_SIZE,
                    "the driver lists %d chips on card %d. Look in the kernel log", count, card);
}

static void find_driver_version(void) {
    union npu_reply reply = {0};
    if (!*dcmi.driver_version &&
        NPU_TRY(dcmi.v2 ? dcmi.version_v2 : dcmi.version, reply.room, INFO_SIZE) == NPU_OK)
        text_format(dcmi.driver_version, INFO_SIZE, "%.*s", INFO_SIZE - 1, reply.room);
}

uint32_t dcmi_list(struct fault *fault) {
    int cards[NPU_MAX_CARDS] = {0}, count = 0;
    int result = dcmi.v2 ? NPU_TRY(dcmi.devices_v2, cards, &count, NPU_MAX_CARDS)
                         : NPU_TRY(dcmi.cards, &count, cards, NPU_MAX_CARDS);
    if (result)
        report_fault(fault, FAULT_BROKEN, "DCMI cannot list its cards: %s", dcmi_explain(result));
    else if (count < 0 || count > NPU_MAX_CARDS)
        report_fault(fault, FAULT_BROKEN,
                     "DCMI lists %d cards; the limit is %d. Try another version of the driver",
                     count, NPU_MAX_CARDS);
    else if (count == 0)
        report_fault(fault, FAULT_EMPTY, "DCMI lists no NPU. Look in the kernel log");
    if (fault->kind)
        return 0;
    /* The library answers these from memory. */
    chip_count = 0;
    for (int i = 0; i < count; i++)
        add_card(cards[i]);
    find_driver_version();
    return chip_count;
}

static void find_key(struct chip *chip, struct sample *sample) {
    union npu_reply reply = {0};
    const struct npu_pci *pci = &reply.pci;
    char bus[BUS_SIZE] = "";
    int result = DCMI(chip, pci, &reply.pci);
    if (result == NPU_OK &&
        !pci_format(bus, (unsigned)pci->domain, pci->bus, pci->device, pci->function))
        result = NPU_INTERNAL;
    /* Another key for one bad moment would make it a new device. */
    if (dcmi_status(result) == STATUS_FAILED)
        report_state(sample, STATE_LOST, "%s", dcmi_explain(result));
    else
        chip_set_key(chip, bus);
}

static enum status find_model(struct chip *chip, struct sample *sample) {
    union npu_reply reply = {0};
    enum status status = dcmi_result(chip, sample, DCMI(chip, model, &reply.model));
    chip->cores.status = status;
    if (status != STATUS_VALUE)
        return status;
    text_format(chip->info[INFO_MODEL], INFO_SIZE, "%.*s", (int)sizeof reply.model.name,
                reply.model.name);
    chip->cores = (struct figure){reply.model.cores ? status : STATUS_UNSUPPORTED, /* the 310 */
                                  reply.model.cores};
    return status;
}

static enum status find_uuid(struct chip *chip, struct sample *sample) {
    union npu_reply reply = {0};
    int kind = dcmi.v2 ? NPU_DDIE : NPU_VDIE;
    enum status status = dcmi_result(chip, sample, DCMI(chip, die, kind, &reply.die));
    const unsigned *words = reply.die.words;
    bool blank = memcmp(words, words + 1, sizeof reply.die - sizeof *words) == 0;
    if (status == STATUS_VALUE && !blank)
        text_format(chip->info[INFO_UUID], INFO_SIZE, "%08x-%08x-%08x-%08x-%08x", words[0],
                    words[1], words[2], words[3], words[4]);
    return status;
}

/* The card's own call, since most cards keep their label in the MCU and not in a chip. */
static enum status find_serial(struct chip *chip) {
    union npu_reply reply = {0};
    int result = NPU_TRY(dcmi.v2 ? dcmi.label_v2 : dcmi.label, chip->card, &reply.label);
    if (result == NPU_OK)
        info_take(chip->info[INFO_SERIAL], reply.label.serial, sizeof reply.label.serial);
    return dcmi_status(result);
}

/* npu-smi takes the version from the first of these on most chips, from the second on the 910A and
 * from the third on the 310. A model's name does not tell which family it is of. */
static enum status find_firmware(struct chip *chip) {
    static const int components[] = {NPU_FIRMWARE_HILINK, NPU_FIRMWARE_IMU, NPU_FIRMWARE_XLOADER};
    enum status status = STATUS_UNSUPPORTED;
    for (size_t i = 0; i < COUNT_OF(components) && status != STATUS_VALUE; i++) {
        unsigned char version[INFO_SIZE] = "";
        int result = DCMI(chip, firmware, components[i], version, sizeof version);
        if (result == NPU_OK)
            info_take(chip->info[INFO_FIRMWARE], (const char *)version, sizeof version);
        if (result == NPU_TIMEOUT) /* each further call would wait a minute too */
            return STATUS_FAILED;
        if (dcmi_status(result) > status)
            status = dcmi_status(result);
    }
    return status;
}

static void find_board(struct chip *chip) {
    bool serial_known = *chip->info[INFO_SERIAL] || find_serial(chip) != STATUS_FAILED;
    bool firmware_known = *chip->info[INFO_FIRMWARE] || find_firmware(chip) != STATUS_FAILED;
    chip->board_known = serial_known && firmware_known;
}

void dcmi_identify(struct sample *sample) {
    struct chip *chip = &chips[sample->position];
    if (!*chip->problem && !*chip->key)
        find_key(chip, sample);
    if (!*chip->problem && *chip->key && !chip->facts_known) {
        bool model_known = *chip->info[INFO_MODEL] || find_model(chip, sample) != STATUS_FAILED;
        bool uuid_known = *chip->info[INFO_UUID] || find_uuid(chip, sample) != STATUS_FAILED;
        chip->facts_known = model_known && uuid_known;
    }
    if (chip->facts_known && !chip->board_known && sample->slow_due)
        find_board(chip);
    text_copy(chip->info[INFO_DRIVER], INFO_SIZE, dcmi.driver_version);
    chip_identify(chip, sample);
}

static void read_error_codes(struct chip *chip, unsigned health) {
    struct npu_codes codes = {0};
    int count = 0;
    int result = DCMI(chip, error_codes, &count, codes.at, NPU_MAX_ERROR_CODES);
    if (result || count < 0 || count > NPU_MAX_ERROR_CODES)
        return;
    codes.count = (size_t)count;
    chip_report_codes(chip, health, &codes);
}

static void read_health(struct chip *chip, struct sample *sample) {
    unsigned health = NPU_HEALTH_UNKNOWN;
    enum status status = dcmi_result(chip, sample, DCMI(chip, health, &health));
    if (status == STATUS_VALUE && health_has_codes(health))
        read_error_codes(chip, health);
    if (status >= STATUS_FAILED)
        chip_report_health(chip, sample, status == STATUS_VALUE ? health : NPU_HEALTH_UNKNOWN);
}

void dcmi_read(struct sample *sample) {
    struct chip *chip = &chips[sample->position];
    chip->answered = false;
    chip->failure = NPU_OK;
    chip->refusals.slow_reads += sample->slow_due;
    read_health(chip, sample);
    if (sample->state == STATE_LOST)
        return;
    dcmi_read_getters(chip, sample);
    dcmi_read_processes(chip, sample);
    if (chip->failure && !chip->answered)
        report_state(sample, STATE_LOST, "%s", dcmi_explain(chip->failure));
    dcmi_read_links(chip, sample);
    chip_read_pcie(chip, sample);
}

static int ask_physical_id(const struct chip *chip, unsigned *id) {
    if (dcmi.v2)
        return NPU_TRY(dcmi.physical_id_v2, chip->card, id);
    int logic_id = -1;
    int result = NPU_TRY(dcmi.logic_id, &logic_id, chip->card, chip->number);
    return result ? result : NPU_TRY(dcmi.physical_id, (unsigned)logic_id, id);
}

struct figure dcmi_physical_id(uint32_t position) {
    struct chip *chip = &chips[position];
    unsigned id = UINT32_MAX;
    if (!figure_known(chip->physical_id) &&
        UNLESS_REFUSED(chip, physical_id, ask_physical_id(chip, &id)) == NPU_OK && id != UINT32_MAX)
        chip->physical_id = (struct figure){STATUS_VALUE, id};
    return chip->physical_id;
}
