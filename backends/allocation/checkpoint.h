/* The kubelet's record of which pod has which devices. */
#pragma once

#include "backends/allocation/grant.h"

struct pod_list {
    size_t count;
    struct grant *at; /* each has only its job and its devices */
};

#define MAX_SLICED 256

/* Into how many time-slices each device is cut. */
struct slice_counts {
    size_t count;
    struct slice_count {
        char device[DEVICE_NAME_SIZE];
        uint32_t slices;
    } at[MAX_SLICED];
};

/* Reads kubelet_internal_checkpoint into an empty list. False, with no pod, if it is damaged.
 * `known` starts zeroed and is kept from call to call, since the kubelet registers no slices of a
 * device that is unhealthy, or whose device plugin is starting again. */
bool checkpoint_parse(const char *text, size_t length, struct slice_counts *known,
                      struct pod_list *pods);
void pod_list_free(struct pod_list *pods);
