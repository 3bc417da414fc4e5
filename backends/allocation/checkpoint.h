/* The kubelet's record of which pod has which devices. */
#pragma once

#include "backends/allocation/grant.h"

struct pod_list {
    size_t count;
    struct grant *at; /* each has only its job and its devices */
};

/* Reads kubelet_internal_checkpoint into an empty list. False, with no pod, if it is damaged. */
bool checkpoint_parse(const char *text, size_t length, struct pod_list *pods);
void pod_list_free(struct pod_list *pods);
