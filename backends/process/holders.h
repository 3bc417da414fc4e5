/* Finds the descriptors that are open on DRM, accel and Neuron nodes, without looking at all of the
 * host's each time.
 *
 * A refresh lists the PIDs and searches the new ones. Of the others, a third are checked for a
 * change in their number of descriptors (before Linux 6.2, a fifth for one in their CPU time), and
 * are searched if there is one, up to a twentieth of the host's descriptors. A sweep searches
 * another 64th. So a new descriptor is found at once in a new process, within 3 (or 5) refreshes in
 * an old one (about 20 if the whole host keeps changing), and within about 64 if it left no sign.
 */
#pragma once

#include "backends/shared/pci.h"

/* What the refresh before the latest knew of a process. */
enum process_history {
    HISTORY_NONE,
    HISTORY_SEARCHED, /* all its descriptors */
    HISTORY_UNBORN,   /* that it did not exist yet */
};

enum node_kind { NODE_DRM, NODE_ACCEL, NODE_NEURON, NODE_KINDS };

struct handle {
    enum node_kind kind;
    uint32_t fd, major, minor;
    enum process_history history; /* of its process */
    bool primary;                 /* cardN, not renderDN */
    /* Off PCI, as much of the device's name as fits. Empty where sysfs does not say, as for a
     * partition's node. */
    char bus[BUS_SIZE];
};

/* VALUE if the list is whole. */
enum status holders_refresh(int proc);

/* Visits each handle that is still open, if it is on `bus` or its bus is empty. */
typedef void handle_visit(int proc, uint32_t pid, struct handle *handle, void *context);
void holders_each(int proc, const char *bus, handle_visit *visit, void *context);

/* Whether the process has DRM nodes of more than one device open. */
bool holders_has_several(uint32_t pid);
