/* What one job was given, as its scheduler spells it. Nothing here reads a file. */
#pragma once

#include "plugin/schema/sample.h"

#define DEVICE_NAME_SIZE 80
#define MAX_GRANTS 4096
#define MAX_GRANTED_DEVICES 1024 /* to one job */

struct granted_device {
    char name[DEVICE_NAME_SIZE];
    char bus[KEY_SIZE]; /* of a device node, once sysfs has told it */
};

struct grant {
    struct allocation allocation;
    char alias[64]; /* the job's name in its cgroup, if that differs */
    size_t device_count;
    struct granted_device *devices;
    bool prepared;       /* its device nodes and its user have been looked up */
    uint64_t strayed_at; /* the last read that found its job on another device */
};

/* Adds a device, and gives a PCI address the spelling of sysfs. False if the name is too long or
 * there is no room. */
bool grant_add_device(struct grant *grant, const char *name);
void grant_free(struct grant *grant);

/* Reads a file of AllocationDir into a zeroed grant, destroying the text. Gives NULL, or what is
 * wrong with the file. Free the grant either way. */
const char *grant_parse(const char *job, char *text, size_t length, struct grant *grant);
