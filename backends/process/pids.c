#include "backends/process/pids.h"

#include "backends/shared/sysfs.h"

#include <linux/magic.h>
#include <string.h>
#include <sys/vfs.h>
#include <unistd.h>

/* A PID is given out a moment before its process can be found, so the last few are tried twice. */
#define OVERLAP 64

bool is_procfs(int proc) {
    struct statfs mount;
    return fstatfs(proc, &mount) == 0 && mount.f_type == PROC_SUPER_MAGIC;
}

bool pids_are_ours(int proc) {
    char self[16];
    uint64_t pid;
    sysfs_link(proc, "self", self, sizeof self);
    return is_procfs(proc) && text_u64(self, INT32_MAX, &pid) && (pid_t)pid == getpid();
}

/* The kernel gives PIDs out in rising order, and loadavg ends with the latest. 0 if it does not. */
static uint64_t latest_pid(int proc) {
    char text[128];
    uint64_t pid;
    sysfs_text(proc, "loadavg", text, sizeof text);
    const char *blank = strrchr(text, ' ');
    return blank && text_u64(blank + 1, INT32_MAX, &pid) ? pid : 0;
}

bool pids_each_new(int proc, uint64_t most, void (*visit)(uint32_t pid)) {
    static uint64_t latest;
    uint64_t before = latest;
    latest = latest_pid(proc);
    if (before <= OVERLAP || latest < before || latest - before + OVERLAP > most)
        return false;
    for (uint64_t pid = before - OVERLAP + 1; pid <= latest; pid++) {
        clockid_t clock;
        if (clock_getcpuclockid((pid_t)pid, &clock) == 0) /* it fails for a thread's number */
            visit((uint32_t)pid);
    }
    return true;
}
