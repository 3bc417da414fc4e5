/* The running collectd and slurmd. */
#pragma once

#include "plugin/schema/base.h"

#include <limits.h>

struct running_daemon {
    uint32_t pid;        /* 0 if none runs */
    double started_s;    /* Unix time */
    char path[PATH_MAX]; /* collectd's main file, or slurmd's program */
};

/* Gives collectd's main file: `config` unless that is NULL, or else that of a collectd that root
 * runs, or else the usual one. `collectd` is the process that uses it. */
const char *daemon_find_collectd(const char *config, struct running_daemon *collectd);
/* Under SysRoot. */
void daemon_find_slurmd(struct running_daemon *slurmd);
