/* Listing and identifying the devices of a driver through a class in sysfs. */
#pragma once

#include "backends/backend.h"
#include "backends/shared/pci.h"

struct sysfs_card {
    char node[24]; /* "card1" */
    ino_t inode;   /* of that node; a reloaded driver makes a new one */
    struct pci_device pci;
};

struct card_list {
    const char *folder, *prefix; /* "sys/class/drm" and "card", which a number follows */
    const char *drivers[3];      /* NULL after the last */
    const char *remedy;          /* for a host that has no such card */
    uint32_t count;
    struct sysfs_card *at;
};

/* Lists the PCI devices that those drivers hold, in PCI order. Sets the fault if there are none. */
uint32_t cards_list(struct card_list *list, struct fault *fault);
/* Opens the device folder of the card at this position. */
int cards_open(const struct card_list *list, uint32_t position);
/* Gives the sample its key and bus address. */
void cards_identify(const struct card_list *list, struct sample *sample);
/* The number in the name of the card's node. */
const char *cards_number(const struct card_list *list, uint32_t position);
/* Whether `known` is the card at this position, under the same load of its driver. */
bool cards_same(const struct card_list *list, uint32_t position, const struct sysfs_card *known);

/* A device on any bus, found through its driver. */
struct bound_device {
    char name[KEY_SIZE]; /* "17000000.gpu" */
    struct pci_device pci;
};

/* Lists, by name, as many as there is room for. `bus` is "pci" or "platform". */
size_t bound_list(const char *bus, const char *driver, struct bound_device *found, size_t room);
/* Gives the sample its key, and its bus address if it has one. */
void bound_identify(const struct bound_device *device, struct sample *sample);
