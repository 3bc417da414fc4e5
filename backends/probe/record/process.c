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
#define JOB_BYTES 64
#define CGROUP_LINE_BYTES 8192

/* Any other descriptor's target may name a user's file. */
static const char *const device_nodes[] = {"/dev/dri/",         "/dev/accel/", "/dev/neuron",
                                           "/dev/nvidia",       "/dev/kfd",    "/dev/davinci",
                                           "/dev/tenstorrent/", "/dev/rknpu"};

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

static void job_of(const char *lines, char job[JOB_BYTES]) {
    static char text[128 << 10];
    text_format(text, sizeof text, "%s\n", lines);
    struct cgroup cgroup;
    cgroup_parse(text, &cgroup);
    text_copy(job, JOB_BYTES, cgroup.job);
}

static bool gives_job(const char *line, const char *job) {
    char found[JOB_BYTES];
    job_of(line, found);
    return strcmp(found, job) == 0;
}

/* A cgroup's path can hold the names of the host, a user or a service. So each word that the job
 * does not depend on becomes an x. */
static void blank_needless_words(char line[CGROUP_LINE_BYTES], const char *job) {
    char trial[CGROUP_LINE_BYTES];
    for (size_t at = 0; line[at];) {
        size_t length = strspn(line + at, LETTERS DIGITS);
        text_format(trial, sizeof trial, "%.*sx%s", (int)at, line, line + at + length);
        if (length && gives_job(trial, job)) {
            text_copy(line, CGROUP_LINE_BYTES, trial);
            length = 1;
        }
        at += max_u64(length, 1);
    }
}

static void write_cgroup(int proc, uint32_t pid) {
    static char text[128 << 10];
    char path[PATH_BYTES], job[JOB_BYTES], line[CGROUP_LINE_BYTES];
    proc_text(proc, pid, "cgroup", text, sizeof text);
    job_of(text, job);
    if (!*job || text_starts(job, "lxc_")) /* such a container goes by its host name */
        return;
    for (char *rest = text; *rest;) {
        text_copy(line, sizeof line, text_cut(&rest, '\n'));
        if (gives_job(line, job)) {
            blank_needless_words(line, job);
            copy_file(path_of(path, pid, "cgroup"), line, strlen(line));
            copy_text(path, "\n");
            return;
        }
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
