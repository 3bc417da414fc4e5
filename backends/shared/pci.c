#include "backends/shared/pci.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

static bool is_bus(const char *text) {
    size_t domain = strspn(text, HEX_DIGITS);
    const char *rest = text + domain;
    return domain >= 4 && strlen(rest) == 8 && strspn(rest, "0123456789abcdef:.") == 8 &&
           rest[0] == ':' && rest[3] == ':' && rest[6] == '.';
}

static uint16_t hex_file(int folder, const char *name) {
    char text[16];
    sysfs_text(folder, name, text, sizeof text);
    return (uint16_t)strtoul(text, NULL, 16);
}

int pci_follow(int folder) {
    char bus[BUS_SIZE];
    if (sysfs_exists(folder, "uevent") || sysfs_text(folder, "pci_addr", bus, sizeof bus) != 0 ||
        !is_bus(bus))
        return folder;
    sysfs_close(folder);
    return sysfs_folder("sys/bus/pci/devices/%s", bus);
}

void pci_read(int folder, const char *name, struct pci_device *device) {
    char uevent[SYSFS_PAGE], value[16];
    int inside = sysfs_subfolder(folder, name);
    *device = (struct pci_device){0};
    if (sysfs_text(inside, "uevent", uevent, sizeof uevent) == -ENOENT) {
        inside = pci_follow(inside);
        sysfs_text(inside, "uevent", uevent, sizeof uevent);
    }

    if (!sysfs_line(uevent, "DRIVER=", device->driver, sizeof device->driver))
        sysfs_link(inside, "driver", device->driver, sizeof device->driver);
    if (!sysfs_line(uevent, "PCI_SLOT_NAME=", device->bus, BUS_SIZE) || !is_bus(device->bus))
        sysfs_link(folder, name, device->bus, BUS_SIZE);
    if (!is_bus(device->bus))
        device->bus[0] = '\0';
    if (sysfs_line(uevent, "PCI_CLASS=", value, sizeof value))
        device->class_code = (uint32_t)strtoul(value, NULL, 16);
    if (sysfs_line(uevent, "PCI_ID=", value, sizeof value) && strlen(value) == 9) {
        device->vendor = (uint16_t)strtoul(value, NULL, 16);
        device->id = (uint16_t)strtoul(value + 5, NULL, 16);
    } else if (*device->bus) {
        device->vendor = hex_file(inside, "vendor");
        device->id = hex_file(inside, "device");
    }
    sysfs_close(inside);
}

int pci_order(const char *a, const char *b) {
    int longer = (int)strlen(a) - (int)strlen(b); /* a domain can have five digits */
    return longer ? longer : strcmp(a, b);
}

bool pci_suspended(int device) {
    char status[16];
    sysfs_text(device, "power/runtime_status", status, sizeof status);
    return text_starts(status, "suspend");
}

bool pci_format(char address[BUS_SIZE], unsigned domain, unsigned bus, unsigned device,
                unsigned function) {
    text_format(address, BUS_SIZE, "%04x:%02x:%02x.%x", domain, bus, device, function);
    return is_bus(address) && device <= 0x1f && function <= 7;
}

int pci_generation(double gigatransfers) {
    static const double rates[] = {2.5, 5, 8, 16, 32, 64};
    for (size_t i = 0; i < COUNT_OF(rates); i++)
        if (gigatransfers == rates[i])
            return (int)i + 1;
    return 0;
}

double pci_link_figure(int folder, const char *name) {
    char text[32];
    sysfs_text(folder, name, text, sizeof text);
    double figure = strtod(text, NULL);
    return figure > 0 && figure <= 64 ? figure : 0; /* an unknown width reads 255 */
}
