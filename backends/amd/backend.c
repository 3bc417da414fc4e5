/* The amd backend: which cards there are, and whether they answer. */
#include "backends/amd/card.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

/* `spare` is the list before last, kept for its memory. */
static struct amd_cards cards, spare;

enum status card_result(struct amd_card *card, int error) {
    card->answered |= !error;
    if (error == -ENODEV || error == -ENXIO || error == -EIO || error == -ETIME)
        card->dead_error = error;
    return sysfs_status(error);
}

static void open_amd(struct fault *fault) {
    (void)fault;
}

static bool make_room(struct amd_cards *list) {
    if (list->count < list->capacity)
        return true;
    struct amd_card *at = realloc(list->at, (list->capacity + 8) * sizeof *at);
    if (at) {
        list->at = at;
        list->capacity += 8;
    }
    return at;
}

static bool is_same_card(const struct amd_card *a, const struct amd_card *b) {
    return a->inode == b->inode && a->pci.id == b->pci.id && strcmp(a->node, b->node) == 0 &&
           strcmp(a->pci.bus, b->pci.bus) == 0;
}

/* Connectors have a dash in their name. Partition nodes hang off a device that is not on PCI. */
static void consider_node(int drm, const char *name, void *context) {
    struct amd_cards *found = context;
    struct pci_device pci;
    uint64_t number;
    char device[64];
    if (!text_starts(name, "card") || !text_u64(name + 4, INT32_MAX, &number))
        return;
    text_format(device, sizeof device, "%s/device", name);
    sysfs_pci_device(drm, device, &pci);
    if (strcmp(pci.driver, "amdgpu") != 0 || !*pci.bus)
        return;
    if (found->count == MAX_DEVICES)
        report_limit("cards", MAX_DEVICES, "the rest are not read");
    if (found->count == MAX_DEVICES || !make_room(found))
        return;

    struct stat node = {0};
    fstatat(drm, name, &node, AT_SYMLINK_NOFOLLOW);
    struct amd_card *card = &found->at[found->count++];
    *card = (struct amd_card){.pci = pci, .inode = node.st_ino};
    text_copy(card->node, sizeof card->node, name);
    for (size_t i = 0; i < cards.count; i++)
        if (is_same_card(&cards.at[i], card))
            *card = cards.at[i];
    if (card_has_two_dies(card) && !*card->serial) {
        text_format(device, sizeof device, "%s/device/serial_number", name);
        sysfs_text(drm, device, card->serial, sizeof card->serial);
    }
}

static int by_bus(const void *a, const void *b) {
    return sysfs_bus_order(((const struct amd_card *)a)->pci.bus,
                           ((const struct amd_card *)b)->pci.bus);
}

static uint32_t list_cards(struct fault *fault) {
    struct amd_cards found = {.capacity = spare.capacity, .at = spare.at};
    int drm = sysfs_folder("sys/class/drm");
    int error = sysfs_each(drm, ".", consider_node, &found);
    sysfs_close(drm);
    spare = cards;
    cards = found;
    if (cards.count) {
        qsort(cards.at, cards.count, sizeof *cards.at, by_bus);
        cards_find_processes(&cards);
    } else if (error && error != -ENOENT)
        report_fault(fault, FAULT_BROKEN,
                     "cannot list %s/sys/class/drm: %s. Check SysRoot and this user's permissions",
                     settings.sysroot, strerror(-error));
    else
        report_fault(fault, FAULT_ABSENT,
                     "no amdgpu card under %s/sys/class/drm. If this host has AMD GPUs, run "
                     "\"modprobe amdgpu\"; in a container, set SysRoot to the host's tree",
                     settings.sysroot);
    return (uint32_t)cards.count;
}

static int open_device(const struct amd_card *card) {
    return sysfs_folder("sys/class/drm/%s/device", card->node);
}

static void identify_card(struct sample *sample) {
    struct amd_card *card = &cards.at[sample->position];
    if (!card->identified) {
        int device = open_device(card);
        card_identify(card, device);
        sysfs_close(device);
    }
    text_copy(sample->key, KEY_SIZE, card->pci.bus);
    memcpy(sample->info, card->info, sizeof sample->info);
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
        text_copy(sample->meter, KEY_SIZE, first->pci.bus);
    /* Not even a read that fails during a reset gives this die series of its own. */
    for (enum series_id id = 0; id < SERIES_COUNT; id++)
        if (device_series[id].group == GROUP_POWER)
            sample->readings[id] = (struct reading){0};
}

static void read_card(struct sample *sample) {
    struct amd_card *card = &cards.at[sample->position];
    int device = open_device(card);
    card->answered = false;
    card->dead_error = device < 0 ? device : 0;

    card_read_memory(device, sample);
    if (sysfs_suspended(device))
        sample->state = STATE_ASLEEP;
    else {
        card_read_sensors(card, device, sample);
        card_read_metrics(card, device, sample);
        card_read_levels(card, device, sample);
        card_read_replays(device, sample);
        card_read_ras(card, device, sample);
    }
    card_read_processes(card, sample);
    if (card->second_die)
        point_to_first_die(card, sample);
    if (card->dead_error && !card->answered)
        report_state(sample, STATE_LOST, "no sensor answers: %s. Look for amdgpu in the kernel log",
                     strerror(-card->dead_error));
    sysfs_close(device);
}

const struct backend amd_backend = {
    .pci_vendor = 0x1002,
    .open = open_amd,
    .list = list_cards,
    .identify = identify_card,
    .read = read_card,
};
