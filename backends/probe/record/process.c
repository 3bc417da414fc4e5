#include "backends/probe/record/process.h"

#include "backends/probe/record/copy.h"
#include "backends/probe/record/scrub.h"
#include "backends/process/cgroup.h"
#include "backends/process/proc.h"

#include <inttypes.h>
#include <string.h>
#include <unistd.h>

#define FIRST_UID 1000
#define KERNEL_THREAD 0x200000U
#define PATH_BYTES 64
#define TEN_ZEROS "0000000000"

/* Any other descriptor's target may name a user's file. */
static const char *const device_nodes[] = {"/dev/dri/",         "/dev/accel/", "/dev/neuron",
                                           "/dev/nvidia",       "/dev/kfd",    "/dev/davinci",
                                           "/dev/tenstorrent/", "/dev/rknpu"};

/* A real cgroup's path can hold the host's name. These give the same job without it. */
static const struct {
    const char *kind, *before, *after;
} cgroups[] = {
    {"slurm_s", "system.slice/slurmstepd.scope/s", ""},
    {"slurm_", "system.slice/slurmstepd.scope/job_", ""},
    {"pbs_", "pbspro/", ""},
    {"lsf_", "lsf/cluster/job.", ""},
    {"pod_", "kubepods/pod", ""},
    {"container_", "docker/", TEN_ZEROS TEN_ZEROS TEN_ZEROS TEN_ZEROS TEN_ZEROS "00"},
};

static const char *path_of(char path[PATH_BYTES], uint32_t pid, const char *name) {
    text_format(path, PATH_BYTES, "proc/%u/%s", pid, name);
    return path;
}

static void write_stat(uint32_t pid, const struct proc_stat *stat) {
    char path[PATH_BYTES], command[32] = "accel-probe"; /* which is left out by that name */
    if (strcmp(stat->command, command) != 0)
        text_format(command, sizeof command, "command%u",
                    scrub_alias(ALIAS_COMMAND, stat->command));
    copy_text(path_of(path, pid, "stat"),
              "%u (%s) S 0 0 0 0 0 %u 0 0 0 0 0 0 0 0 0 0 0 0 %" PRIu64 " 0\n", pid, command,
              stat->kernel_thread ? KERNEL_THREAD : 0, stat->start_ticks);
}

static void write_user(int proc, uint32_t pid) {
    static unsigned users_written;
    char path[PATH_BYTES], text[SYSFS_PAGE];
    uint32_t uid;
    if (proc_text(proc, pid, "status", text, sizeof text) <= 0 || !proc_parse_uid(text, &uid))
        return;
    if (!copy_has("etc/passwd"))
        copy_text("etc/passwd", "root:x:0:0:::\n");
    if (uid) {
        text_format(text, sizeof text, "%u", uid);
        unsigned alias = scrub_alias(ALIAS_USER, text);
        uid = FIRST_UID + alias;
        if (alias > users_written) {
            copy_text("etc/passwd", "user%u:x:%u:%u:::\n", alias, uid, uid);
            users_written = alias;
        }
    }
    copy_text(path_of(path, pid, "status"), "Uid:\t%u\t%u\t%u\t%u\n", uid, uid, uid, uid);
}

static void write_cgroup(int proc, uint32_t pid) {
    static char text[128 << 10];
    char path[PATH_BYTES], job[64];
    proc_text(proc, pid, "cgroup", text, sizeof text);
    cgroup_job(text, job, sizeof job);
    for (size_t i = 0; i < COUNT_OF(cgroups); i++)
        if (text_starts(job, cgroups[i].kind)) {
            copy_text(path_of(path, pid, "cgroup"), "0::/%s%s%s\n", cgroups[i].before,
                      job + strlen(cgroups[i].kind), cgroups[i].after);
            return;
        }
}

static bool is_device_node(const char *target) {
    for (size_t i = 0; i < COUNT_OF(device_nodes); i++)
        if (text_starts(target, device_nodes[i]))
            return true;
    return false;
}

static void write_descriptor(int folder, const char *fd, void *context) {
    uint32_t pid = *(const uint32_t *)context;
    char target[64] = "", path[PATH_BYTES];
    if (readlinkat(folder, fd, target, sizeof target - 1) < 0 || !is_device_node(target))
        return;
    text_format(path, sizeof path, "proc/%u/fd/%s", pid, fd);
    copy_link(path, target);
}

void record_process(uint32_t pid) {
    char path[PATH_BYTES];
    struct proc_stat stat;
    if (copy_has(path_of(path, pid, "stat")))
        return;
    int proc = sysfs_folder("proc");
    if (proc_stat(proc, pid, &stat)) {
        write_stat(pid, &stat);
        write_user(proc, pid);
        write_cgroup(proc, pid);
        text_format(path, sizeof path, "%u/fd", pid);
        sysfs_each(proc, path, write_descriptor, &pid);
    }
    sysfs_close(proc);
}
