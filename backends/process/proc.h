/* The files of /proc that never block. `proc` is that folder, from sysfs_folder("proc"). */
#pragma once

#include "backends/shared/sysfs.h"

#include <linux/capability.h>

struct proc_stat {
    char command[32];
    bool kernel_thread;
    uint64_t cpu_ticks, start_ticks;
};

/* Both are safe against any command name. proc_parse_stat destroys `text`. */
bool proc_parse_stat(char *text, struct proc_stat *stat);
bool proc_parse_uid(const char *status, uint32_t *uid);

/* As much of the process's file as fits, with a NUL after it. Its length, or a negative errno. */
ssize_t proc_text(int proc, uint32_t pid, const char *name, char *text, size_t size);
bool proc_stat(int proc, uint32_t pid, struct proc_stat *stat);

/* Whether we ourselves have this CAP_ number. */
bool has_capability(unsigned capability);

/* Whether this /proc shows the host's PIDs, which are the ones that drivers give. */
bool proc_is_hosts(int proc);
/* Whether we are in a container that has this PID too. Some drivers give PIDs as their caller sees
 * them, so the host's process of that number may be a stranger. */
bool proc_is_ambiguous(int proc, uint32_t pid);
