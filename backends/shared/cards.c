#include "backends/shared/cards.h"

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

static bool is_ours(const struct card_list *list, const struct pci_device *pci) {
    for (const char *const *driver = list->drivers; *driver; driver++)
        if (strcmp(pci->driver, *driver) == 0)
            return *pci->bus;
    return false;
}

/* Connectors have a dash in their name. Partition nodes hang off a device that is not on PCI. */
static void consider_node(int folder, const char *name, void *context) {
    struct card_list *list = context;
    struct sysfs_card card = {0};
    char device[sizeof card.node + 8];
    if (!text_starts(name, list->prefix) || !text_made_of(name + strlen(list->prefix), DIGITS) ||
        !text_format(card.node, sizeof card.node, "%s", name))
        return;
    text_join(device, sizeof device, name, '/', "device");
    pci_read(folder, device, &card.pci);
    if (!is_ours(list, &card.pci))
        return;

    struct stat node;
    if (fstatat(folder, name, &node, AT_SYMLINK_NOFOLLOW) == 0)
        card.inode = node.st_ino;
    struct sysfs_card *grown = array_grow(list->at, list->count, sizeof card);
    if (grown) {
        list->at = grown;
        grown[list->count++] = card;
    }
}

static int by_bus(const void *left, const void *right) {
    const struct sysfs_card *a = left, *b = right;
    return pci_order(a->pci.bus, b->pci.bus);
}

/* NULL if none of its drivers is loaded. */
static const char *loaded_driver(const struct card_list *list) {
    const char *const *driver = list->drivers;
    int loaded = sysfs_folder("sys/bus/pci/drivers");
    while (*driver && !sysfs_exists(loaded, *driver))
        driver++;
    sysfs_close(loaded);
    return *driver;
}

static void explain_absence(const struct card_list *list, struct fault *fault) {
    const char *driver = loaded_driver(list);
    if (driver)
        report_fault(fault, FAULT_EMPTY, "%s has no card. Look in the kernel log", driver);
    else
        report_fault(fault, FAULT_ABSENT, "no %s%s%s card under %s/%s%s", list->drivers[0],
                     list->drivers[1] ? " or " : "", list->drivers[1] ? list->drivers[1] : "",
                     settings.sysroot, list->folder, list->remedy ? list->remedy : "");
}

uint32_t cards_list(struct card_list *list, struct fault *fault) {
    list->count = 0;
    int folder = sysfs_folder("%s", list->folder);
    int error = sysfs_each(folder, ".", consider_node, list);
    sysfs_close(folder);
    if (list->count)
        qsort(list->at, list->count, sizeof *list->at, by_bus);
    else if (error && error != -ENOENT)
        report_fault(fault, FAULT_BROKEN,
                     "cannot list %s/%s: %s. Check SysRoot and this user's permissions",
                     settings.sysroot, list->folder, strerror(-error));
    else
        explain_absence(list, fault);
    if (list->count > MAX_DEVICES)
        report_limit("cards", MAX_DEVICES, "the rest are not read");
    list->count = (uint32_t)min_u64(list->count, MAX_DEVICES);
    return list->count;
}

int cards_open(const struct card_list *list, uint32_t position) {
    return sysfs_folder("%s/%s/device", list->folder, list->at[position].node);
}

void cards_identify(const struct card_list *list, struct sample *sample) {
    text_copy(sample->key, KEY_SIZE, list->at[sample->position].pci.bus);
    text_copy(sample->info[INFO_BUS], INFO_SIZE, sample->key);
}

const char *cards_number(const struct card_list *list, uint32_t position) {
    return list->at[position].node + strlen(list->prefix);
}

bool cards_same(const struct card_list *list, uint32_t position, const struct sysfs_card *known) {
    const struct sysfs_card *card = &list->at[position];
    return card->inode == known->inode && strcmp(card->pci.bus, known->pci.bus) == 0;
}

struct bound_search {
    const char *driver;
    struct bound_device *found;
    size_t count, room;
};

/* A driver's folder also holds its own files, and a link to its module. */
static void consider_bound(int folder, const char *name, void *context) {
    struct bound_search *search = context;
    struct bound_device device;
    pci_read(folder, name, &device.pci);
    if (strcmp(device.pci.driver, search->driver) == 0 && search->count < search->room &&
        text_format(device.name, sizeof device.name, "%s", name))
        search->found[search->count++] = device;
}

static int by_name(const void *left, const void *right) {
    const struct bound_device *a = left, *b = right;
    return pci_order(a->name, b->name);
}

size_t bound_list(const char *bus, const char *driver, struct bound_device *found, size_t room) {
    struct bound_search search = {driver, found, .room = room};
    int drivers = sysfs_folder("sys/bus/%s/drivers", bus);
    sysfs_each(drivers, driver, consider_bound, &search);
    sysfs_close(drivers);
    qsort(found, search.count, sizeof *found, by_name);
    return search.count;
}

void bound_identify(const struct bound_device *device, struct sample *sample) {
    text_copy(sample->key, KEY_SIZE, device->name);
    for (char *at = sample->key; *at; at++)
        *at = (char)(strchr(LETTERS DIGITS ":.-", *at) ? tolower(*at) : '_');
    text_copy(sample->info[INFO_BUS], INFO_SIZE, device->pci.bus);
}
