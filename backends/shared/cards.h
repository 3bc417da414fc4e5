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
