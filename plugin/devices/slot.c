#include "plugin/devices/slot.h"

#include "plugin/schema/vendor.h"

#include <limits.h>
#include <string.h>
#include <unistd.h>

#define DEVICES "sys/bus/pci/devices"

void slot_locate(struct slot_place *place, const char *sysroot, const char *address) {
    char link[PATH_MAX];
    text_format(link, sizeof link, "%s/" DEVICES "/%s", sysroot, address);
    ssize_t length = readlink(link, place->path, sizeof place->path - 1);
    if (length >= 0)
        place->path[length] = '\0';
    place->looked_for = true;
}

bool slot_is_below(const struct slot_place *place, const char *port) {
    char step[KEY_SIZE + 2];
    text_format(step, sizeof step, "/%s/", port);
    return strstr(place->path, step);
}

bool slot_has_card(const char *sysroot, const char *address) {
    char path[PATH_MAX];
    text_format(path, sizeof path, "%s/" DEVICES "/%s", sysroot, address);
    return access(path, F_OK) == 0;
}

bool slot_is_given_away(const char *sysroot, const char *address) {
    char link[PATH_MAX], target[PATH_MAX] = "";
    text_format(link, sizeof link, "%s/" DEVICES "/%s%s/driver", sysroot, address,
                strchr(address, '.') ? "" : ".0");
    if (readlink(link, target, sizeof target - 1) < 0)
        return false;
    return driver_keeps_for_guests(basename(target));
}
