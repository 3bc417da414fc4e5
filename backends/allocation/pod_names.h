/* Pods' names, from the kubelet's log folders under SysRoot. */
#pragma once

#include "plugin/schema/sample.h"

struct pod_name {
    char job[64]; /* "pod_UID" */
    char namespace[TRUE_NAME_SIZE], name[TRUE_NAME_SIZE];
    uint64_t since_ms; /* 0 if the file system does not say */
};

/* Call it once at the start of each read. */
void pod_names_next_read(void);
/* NULL if the pod has no folder. The result is valid until the next call. A pod that is asked for
 * in each read keeps its name, and costs nothing; for others, the folders are listed once in a
 * read. */
const struct pod_name *pod_names_find(const char *job);
/* Whether the folders could be listed when that was last tried. */
bool pod_names_available(void);
