/* What sysfs says of a device on the PCI bus. It reads only links, which never waits. */
#pragma once

#include "plugin/schema/sample.h"

/* Where a device hangs. It is remembered, since a card that has left the bus has no link. */
struct slot_place {
    bool looked_for;
    char path[256]; /* with the ports above it, such as ".../0000:00:01.1/0000:01:00.0" */
};

/* Keeps what it had if the device is not on the bus. */
void slot_locate(struct slot_place *place, const char *sysroot, const char *address);
bool slot_is_below(const struct slot_place *place, const char *port);
bool slot_has_card(const char *sysroot, const char *address);
/* Whether the card is bound to a driver that keeps it for a virtual machine. The address may lack
 * its function. */
bool slot_is_given_away(const char *sysroot, const char *address);
