/* Who holds or was given devices that do nothing. */
#pragma once

#include "cli/model/snapshot/load.h"

/* A text that is not known is "". */
struct idle_holder {
    char host[FILE_NAME_SIZE], device[2 * NAME_SIZE];
    char user[SHOWN_NAME_SIZE], job[NAME_SIZE], account[SHOWN_NAME_SIZE];
    char job_title[SHOWN_NAME_SIZE]; /* `job`, or a pod's NAMESPACE/NAME */
    int64_t since;
    bool allocated;
};

struct idle_holders {
    struct idle_holder *items;
    size_t count;
    size_t fresh_hosts; /* those with data from the moment asked for */
    int64_t lag_s;      /* of the freshest of them */
};

/* Adds those of one host. `until` is 0 for now. False if it has no data from that moment. */
bool holders_find(struct idle_holders *holders, const struct tree *tree, const struct host *host,
                  int64_t until);
