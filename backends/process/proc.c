#include "backends/process/proc.h"

#include "plugin/schema/text.h"

#include <errno.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

/* Both are fixed in the kernel: PROC_PID_INIT_INO and PF_KTHREAD. */
#define HOST_NAMESPACE "pid:[4026531836]"
#define KERNEL_THREAD 0x200000

enum { STAT_STATE = 3, STAT_FLAGS = 9, STAT_UTIME = 14, STAT_STIME = 15, STAT_START = 22 };

bool proc_parse_stat(char *text, struct proc_stat *stat) {
    /* The name can hold brackets, spaces and newlines, but nothing after it holds a bracket. */
    char *name = strchr(text, '('), *rest = strrchr(text, ')');
    if (!name || !rest || rest < name || rest[1] != ' ')
        return false;
    *rest = '\0';
    rest += 2;
    uint64_t fields[STAT_START + 1] = {0};
    bool whole = false;
    for (size_t i = STAT_STATE; i <= STAT_START; i++)
        whole = text_u64(text_cut(&rest, ' '), UINT64_MAX, &fields[i]);
    *stat = (struct proc_stat){.kernel_thread = fields[STAT_FLAGS] & KERNEL_THREAD,
                               .cpu_ticks = fields[STAT_UTIME] + fields[STAT_STIME],
                               .start_ticks = fields[STAT_START]};
    text_copy(stat->command, sizeof stat->command, name + 1);
    return whole && *rest;
}

/* The real uid, so that a setuid program counts for the user who ran it. The kernel escapes a
 * newline in the name above it. */
bool proc_parse_uid(const char *status, uint32_t *uid) {
    char line[64], *rest = line;
    uint64_t number;
    if (!sysfs_line(status, "Uid:\t", line, sizeof line) ||
        !text_u64(text_cut(&rest, '\t'), UINT32_MAX, &number) || !*rest)
        return false;
    *uid = (uint32_t)number;
    return true;
}

ssize_t proc_text(int proc, uint32_t pid, const char *name, char *text, size_t size) {
    char path[64];
    text_format(path, sizeof path, "%u/%s", pid, name);
    ssize_t length = sysfs_bytes(proc, path, text, size - 1);
    text[length > 0 ? length : 0] = '\0';
    return length;
}

bool proc_stat(int proc, uint32_t pid, struct proc_stat *stat) {
    char text[1024];
    return proc_text(proc, pid, "stat", text, sizeof text) > 0 && proc_parse_stat(text, stat);
}

bool proc_has_hosts_uids(int proc, uint32_t pid) {
    char map[64];
    proc_text(proc, pid, "uid_map", map, sizeof map);
    return strstr(map, " 4294967295\n"); /* one range that holds every uid */
}

/* NSpid has a number for each namespace. A long list of groups can push it out of sight. */
bool proc_may_be_nested(int proc, uint32_t pid) {
    char status[SYSFS_PAGE], numbers[32];
    ssize_t length = proc_text(proc, pid, "status", status, sizeof status);
    if (length <= 0 || length == sizeof status - 1)
        return true;
    return sysfs_line(status, "NSpid:\t", numbers, sizeof numbers) && strchr(numbers, '\t');
}

bool proc_shares_our_cgroup(int proc, uint32_t pid) {
    char ours[SYSFS_PAGE], theirs[SYSFS_PAGE];
    ssize_t length = sysfs_bytes(proc, "self/cgroup", ours, sizeof ours);
    return length > 0 && proc_text(proc, pid, "cgroup", theirs, sizeof theirs) == length &&
           memcmp(ours, theirs, (size_t)length) == 0;
}

/* 1 for the host's PID namespace, 0 for another, or a negative errno. */
static int in_hosts_namespace(int proc, const char *link) {
    char target[32] = "";
    return readlinkat(proc, link, target, sizeof target - 1) < 0
               ? -errno
               : strcmp(target, HOST_NAMESPACE) == 0;
}

bool proc_is_hosts(int proc) {
    int first = in_hosts_namespace(proc, "1/ns/pid");
    if (first >= 0)
        return first;
    /* PID 1 can be closed to us. But the host's processes, kernel threads among them, show in no
     * other /proc; and a copied tree has no such links at all. */
    int own = in_hosts_namespace(proc, "self/ns/pid");
    struct proc_stat second;
    return own == 1 || (first == -ENOENT && own == -ENOENT) ||
           (proc_stat(proc, 2, &second) && second.kernel_thread);
}

bool proc_is_containers(int proc) {
    bool other_namespace =
        in_hosts_namespace(proc, "1/ns/pid") == 0 || in_hosts_namespace(proc, "self/ns/pid") == 0;
    return other_namespace && !proc_is_hosts(proc);
}

bool proc_is_ambiguous(int proc, uint32_t pid) {
    return in_hosts_namespace(proc, "self/ns/pid") == 0 && getpgid((pid_t)pid) >= 0;
}

bool has_capability(unsigned capability) {
    struct __user_cap_header_struct header = {_LINUX_CAPABILITY_VERSION_3, 0};
    struct __user_cap_data_struct sets[_LINUX_CAPABILITY_U32S_3] = {0};
    syscall(SYS_capget, &header, sets);
    return sets[CAP_TO_INDEX(capability)].effective & CAP_TO_MASK(capability);
}
