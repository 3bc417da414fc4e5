/* The amd backend: which cards there are, and whether they answer. */
#include "backends/amd/card.h"
#include "backends/amd/topology.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

static struct card_list listed = {"sys/class/drm",
                                  "card",
                                  {"amdgpu"},
                                  .remedy = ". If this host has AMD GPUs, run \"modprobe amdgpu\"; "
                                            "in a container, set SysRoot to the host's tree"};
static struct amd_cards cards;

static bool is_same_card(const struct sysfs_card *a, const struct sysfs_card *b) {
    return a->inode == b->inode && a->pci.id == b->pci.id && strcmp(a->node, b->node) == 0 &&
           strcmp(a->pci.bus, b->pci.bus) == 0;
}

/* Takes over what the last list knew of the card at this position. */
static void recall_card(uint32_t position, struct amd_card *card) {
    *card = (struct amd_card){.sysfs = listed.at[position]};
    for (size_t i = 0; i < cards.count; i++)
        if (is_same_card(&cards.at[i].sysfs, &card->sysfs))
            *card = cards.at[i];
    if (card_has_two_dies(card) && !*card->serial) {
        int device = cards_open(&listed, position);
        sysfs_text(device, "serial_number", card->serial, sizeof card->serial);
        sysfs_close(device);
    }
}

static uint32_t list_cards(struct fault *fault) {
    uint32_t count = cards_list(&listed, fault);
    struct amd_card *found = malloc((count + 1) * sizeof *found);
    if (!found) {
        report_fault(fault, FAULT_BROKEN, "out of memory. Free some, or raise collectd's limit");
        return 0;
    }
    for (uint32_t position = 0; position < count; position++)
        recall_card(position, &found[position]);
    free(cards.at);
    cards = (struct amd_cards){count, found};
    if (count)
        cards_find_processes(&cards);
    return count;
}

static void identify_card(struct sample *sample) {
    struct amd_card *card = &cards.at[sample->position];
    if (!card->identified) {
        int device = cards_open(&listed, sample->position);
        card_identify(card, device);
        sysfs_close(device);
    }
    memcpy(sample->info, card->info, sizeof sample->info);
    cards_identify(&listed, sample);
}

/* sysfs has no die or socket number, but both dies read their board's serial number. */
static void point_to_first_die(const struct amd_card *card, struct sample *sample) {
    const struct amd_card *first = NULL;
    unsigned others = 0;
    for (size_t i = 0; i < cards.count && *card->serial; i++)
        if (&cards.at[i] != card && strcmp(cards.at[i].serial, card->serial) == 0) {
            first = &cards.at[i];
            others++;
        }
    if (others == 1 && !first->second_die)
        text_copy(sample->meter, KEY_SIZE, first->sysfs.pci.bus);
    /* Not even a read that fails during a reset gives this die series of its own. */
    for (enum series_id id = 0; id < SERIES_COUNT; id++)
        if (device_series[id].group == GROUP_POWER)
            sample->readings[id] = (struct reading){0};
}

/* The driver refuses every read during a reset, which should be over in far less than this. */
#define MAX_REFUSED_NS (120 * SECOND_NS)

static void judge_refusals(struct amd_card *card, struct sample *sample) {
    const struct liveness *liveness = &card->liveness;
    bool in_reset = liveness->refusal == -EPERM || liveness->refusal == -EBUSY;
    card->refused_reads = in_reset && !liveness->answered ? card->refused_reads + 1 : 0;
    if (card->refused_reads > 1 &&
        (card->refused_reads - 1) * settings.interval_ns >= MAX_REFUSED_NS)
        report_state(sample, STATE_UNRESPONSIVE,
                     "the driver has refused every sensor for minutes, as in a reset that does not "
                     "end. Look for amdgpu in the kernel log");
}

static void read_awake_card(struct amd_card *card, int device, struct sample *sample) {
    card_read_table(card, device, sample);
    card_read_partitions(card, device, sample);
    card_report_loads(card, sample);
    card_read_ras(card, device, sample);
    /* After a fatal error an Instinct's sensor files succeed, with values that were never set. */
    if (!card->ras.fatal_standing)
        card_read_sensors(card, device, sample);
    card_report_table(card, sample);
    card_read_levels(card, device, sample);
    card_read_replays(device, sample);
    card_read_margin(card, device, sample);
    card_read_slot(card, device, sample);
    card_report_module(card, sample);
}

static void read_card(struct sample *sample) {
    struct amd_card *card = &cards.at[sample->position];
    int device = cards_open(&listed, sample->position);
    card->liveness = (struct liveness){.dead_error = device < 0 ? device : 0};
    sample->shares_memory = card->is_apu;

    card_read_memory(device, sample);
    card_read_kfd_memory(&cards, card, sample);
    /* A card that slept through its turn is asked when it wakes. */
    card->slow_missed |= sample->slow_due;
    if (pci_suspended(device))
        sample->state = STATE_ASLEEP;
    else {
        sample->slow_due = card->slow_missed;
        card->slow_missed = false;
        read_awake_card(card, device, sample);
    }
    card_read_processes(card, sample);
    if (card->second_die)
        point_to_first_die(card, sample);
    judge_refusals(card, sample);
    liveness_judge(&card->liveness, "amdgpu", sample);
    sysfs_close(device);
}

static void name_card(const struct sample *sample, name_visit *visit) {
    if (sample->part_count)
        topology_name_partitions(&cards, sample, visit);
}

const struct backend amd_backend = {
    .pci_vendor = 0x1002,
    .list = list_cards,
    .identify = identify_card,
    .read = read_card,
    .other_names = name_card,
};
