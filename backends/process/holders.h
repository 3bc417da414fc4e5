/* Finds the descriptors that are open on DRM, accel and Neuron nodes, without looking at all of the
 * host's each time.
 *
 * A refresh searches the new processes. A third of the others, or on a crowded host
 * fewer, are checked for having run and changed their number of descriptors (before Linux 6.2,
 * their CPU time in ticks). Such a process is searched as soon as a fixed budget allows, and within
 * two minutes whatever that costs. The rest of the budget goes to a sweep of those that have run,
 * for a descriptor that took another's place. So a process that sleeps costs next to nothing,
 * however much it has open.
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
