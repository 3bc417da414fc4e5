/* The amd backend: which cards there are, and whether they answer. */
#include "backends/amd/card.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

struct cards {
    size_t count, capacity;
    struct card *at;
};

/* `spare` is the list before last, kept for its memory. */
static struct cards cards, spare;

enum status card_result(struct card *card, int error) {
    card->answered |= !error;
    if (error == -ENODEV || error == -ENXIO || error == -EIO || error == -ETIME)
        card->dead_error = error;
    return sysfs_status(error);
}

static void open_amd(struct fault *fault) {
    (void)fault;
}

static bool make_room(struct cards *list) {
    if (list->count < list->capacity)
        return true;
    struct card *at = realloc(list->at, (list->capacity + 8) * sizeof *at);
    if (at) {
        list->at = at;
        list->capacity += 8;
    }
    return at;
}

/* Connectors have a dash in their name. Partition nodes hang off a device that is not on PCI. */
static void consider_node(int drm, const char *name, void *context) {
    struct cards *found = context;
    struct pci_device pci;
    uint64_t number;
    char device[64];
    if (!text_starts(name, "card") || !text_u64(name + 4, INT32_MAX, &number))
        return;
    text_format(device, sizeof device, "%s/device", name);
    sysfs_pci_device(drm, device, &pci);
    if (strcmp(pci.driver, "amdgpu") != 0 || !*pci.bus || found->count == MAX_DEVICES ||
        !make_room(found))
        return;

    struct card *card = &found->at[found->count++];
    *card = (struct card){.pci = pci};
    text_copy(card->node, sizeof card->node, name);
    for (size_t i = 0; i < cards.count; i++)
        if (strcmp(cards.at[i].node, name) == 0 && strcmp(cards.at[i].pci.bus, pci.bus) == 0)
            *card = cards.at[i];
}

static int by_bus(const void *a, const void *b) {
    return sysfs_bus_order(((const struct card *)a)->pci.bus, ((const struct card *)b)->pci.bus);
}

static uint32_t list_cards(struct fault *fault) {
    struct cards found = {.capacity = spare.capacity, .at = spare.at};
    int drm = sysfs_folder("sys/class/drm");
    int error = sysfs_each(drm, ".", consider_node, &found);
    sysfs_close(drm);
    spare = cards;
    cards = found;
    if (cards.count)
        qsort(cards.at, cards.count, sizeof *cards.at, by_bus);
    else if (error && error != -ENOENT)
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

static int open_device(const struct card *card) {
    return sysfs_folder("sys/class/drm/%s/device", card->node);
}

static void identify_card(struct sample *sample) {
    struct card *card = &cards.at[sample->position];
    if (!*card->info[INFO_BUS]) {
        int device = open_device(card);
        card_identify(card, device);
        sysfs_close(device);
    }
    text_copy(sample->key, KEY_SIZE, card->pci.bus);
    memcpy(sample->info, card->info, sizeof sample->info);
}

static void read_card(struct sample *sample) {
    struct card *card = &cards.at[sample->position];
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
        card_read_ras(device, sample);
    }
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
