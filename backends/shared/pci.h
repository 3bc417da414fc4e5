/* PCI addresses, and what sysfs says of a PCI device. Nothing here wakes it. */
#pragma once

#include "backends/shared/sysfs.h"

#define BUS_SIZE 24

struct pci_device {
    char bus[BUS_SIZE]; /* "0000:3b:00.0"; empty for a device that is not on PCI */
    char driver[32];
    uint16_t vendor, id;
    uint32_t class_code;
};

/* On a kernel with no accel class, a Gaudi's `device` is a plain folder that names the PCI device
 * in `pci_addr`. Exchanges such a folder for that device's, and gives back any other. */
int pci_follow(int folder);

/* From `uevent`, or where that is damaged from the links and files beside it. */
void pci_read(int folder, const char *name, struct pci_device *device);

/* Orders two bus addresses as the PCI bus does. */
int pci_order(const char *a, const char *b);

/* Whether the device is in runtime suspend. Asking does not wake it. */
bool pci_suspended(int device);

/* Spells an address as sysfs does. False if the numbers cannot be an address. */
bool pci_format(char address[BUS_SIZE], unsigned domain, unsigned bus, unsigned device,
                unsigned function);

/* The generation that runs at this rate, or 0. */
int pci_generation(double gigatransfers);
/* The number that starts a file such as max_link_speed; 0 if it is missing or says "Unknown". */
double pci_link_figure(int folder, const char *name);
