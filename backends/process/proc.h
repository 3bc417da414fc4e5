/* The files of /proc that never block. `proc` is that folder, from sysfs_folder("proc"). */
#pragma once

#include "backends/shared/sysfs.h"

#include <linux/capability.h>

/* Version 1 of cgroups has a line, of up to PATH_MAX, for each controller. */
#define PROC_TEXT_SIZE (128 << 10)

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

/* Whether the process is known to be in the host's user namespace, where no uid is subordinate. */
bool proc_has_hosts_uids(int proc, uint32_t pid);
/* Whether it may be in a PID namespace below the one that this /proc shows. */
bool proc_may_be_nested(int proc, uint32_t pid);
bool proc_shares_our_cgroup(int proc, uint32_t pid);

/* Whether we ourselves have this CAP_ number. */
bool has_capability(unsigned capability);

/* Whether this /proc shows the host's PIDs, which are the ones that drivers give. */
bool proc_is_hosts(int proc);
/* Whether there is evidence that it does not, rather than only none that it does. */
bool proc_is_containers(int proc);
/* Whether we are in a container that has this PID too. Some drivers give PIDs as their caller sees
 * them, so the host's process of that number may be a stranger. */
bool proc_is_ambiguous(int proc, uint32_t pid);
