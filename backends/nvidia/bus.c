#include "backends/nvidia/bus.h"

#include "plugin/schema/text.h"
#include "plugin/schema/vendor.h"

#include <stdlib.h>
#include <string.h>

#define DISPLAY_CLASS 3

bool bus_suspended(const char *address) {
    int device = sysfs_folder("sys/bus/pci/devices/%s", address);
    bool suspended = pci_suspended(device);
    sysfs_close(device);
    return suspended;
}

static void consider(int folder, const char *name, void *context) {
    struct bus_list *found = context;
    (void)folder;
    if (strchr(name, ':') && found->count < MAX_DEVICES)
        text_copy(found->addresses[found->count++], BUS_SIZE, name);
}

static int by_address(const void *a, const void *b) {
    return pci_order(a, b);
}

static struct bus_list list;

uint32_t bus_count(void) {
    list.count = list.suspended = 0;
    int driver = sysfs_folder("sys/bus/pci/drivers/nvidia");
    sysfs_each(driver, ".", consider, &list);
    sysfs_close(driver);
    return list.count;
}

const struct bus_list *bus_list(void) {
    for (uint32_t at = bus_count(); at--;)
        list.suspended += bus_suspended(list.addresses[at]);
    qsort(list.addresses, list.count, BUS_SIZE, by_address);
    return &list;
}

struct holders {
    unsigned guests, others;
};

static void count_holder(int folder, const char *name, void *context) {
    struct holders *holders = context;
    struct pci_device device;
    pci_read(folder, name, &device);
    if (device.vendor != NVIDIA_VENDOR || device.class_code >> 16 != DISPLAY_CLASS)
        return;
    if (driver_keeps_for_guests(device.driver))
        holders->guests++;
    else
        holders->others++;
}

bool bus_is_given_away(void) {
    struct holders holders = {0};
    int bus = sysfs_folder("sys/bus/pci");
    sysfs_each(bus, "devices", count_holder, &holders);
    sysfs_close(bus);
    return holders.guests && !holders.others;
}
