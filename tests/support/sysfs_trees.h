/* Stand-ins for the drivers that are read through files, laid out under scratch("root") as their
 * sources make them. Each function gives the folder that has the device's own files. */
#pragma once

#include "tests/support/probe.h"

/* Writes files of one line each, from "name=value name=value". A plus in a value is a space. */
void put_files(const char *folder, const char *pattern, ...) PRINTF_LIKE(2);
/* A device that a driver holds. `bus` is "pci" or "platform". */
char *tree_bound_device(const char *bus, const char *driver, const char *name);
/* Gives it a node in a class: "drm" and "renderD128". Gives the node's folder. */
char *tree_node(const char *device, const char *class, const char *node);
void tree_zone(unsigned number, const char *type, const char *millidegrees);

/* An Orin Nano under L4T 36. */
char *tree_jetson(void);
/* A line of nvmap's list of clients. */
char *nvmap_client(const char *command, unsigned pid, unsigned kib);
void tree_nvmap(const char *clients);
/* A Blackhole. Gives its node's folder, which has the PCI device as `device`. */
char *tree_tenstorrent(unsigned number, const char *address);
/* An Inferentia2, as driver 2.MINOR shows it. */
char *tree_neuron(unsigned number, unsigned minor);
/* A Gaudi 2 that is accelNODE, and card `index` of the stand-in library. */
char *tree_gaudi(unsigned node, unsigned index);
/* Opens a node of which fdinfo says no more than `lines`. */
void tree_open_node(uint32_t pid, unsigned fd, const char *path, const char *lines);

/* Damages each file under sys/ and proc/driver/ in turn, in several ways, for a new probe. Fails if
 * the first device then has a reading that differs from the sound one, has lost more than
 * `most_lost`, or counts as unwell. Gives the number of files whose loss cost a reading. */
size_t fail_each_file(enum vendor_id vendor, size_t most_lost);

/* The number after "LABEL:" in the output of `sensors`, in volts, amperes, watts or degrees. */
double sensors_figure(const char *text, const char *label);
