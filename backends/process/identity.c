#include "backends/process/identity.h"

#include "backends/backend.h"
#include "backends/process/cgroup.h"
#include "backends/process/proc.h"
#include "backends/process/users.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

#define MAX_REMEMBERED 4096
#define READS_PER_LOOK 3
/* For all user lookups of one read; well inside the time that a read callback waits. */
#define PATIENCE_NS (100 * MILLISECOND_NS)

static struct identity {
    uint32_t pid, uid;
    bool found;
    uint64_t checked_at, looked_at; /* reads */
    struct proc_stat stat;
    char job[64];
} remembered[MAX_REMEMBERED];

static size_t count;
static uint64_t reads = 1, opened_at, patience_ns;
static int hosts_proc = -1; /* opened once in a read; negative if /proc is not the host's */

static void close_proc(void) {
    sysfs_close(hosts_proc);
    hosts_proc = -1;
}

void identity_next_read(void) {
    close_proc();
    size_t kept = 0;
    for (size_t i = 0; i < count; i++)
        if (remembered[i].checked_at == reads)
            remembered[kept++] = remembered[i];
    count = kept;
    reads++;
    patience_ns = PATIENCE_NS;
}

static bool look_at_owner(int proc, struct identity *identity) {
    static char text[128 << 10]; /* version 1 has a line, of up to PATH_MAX, for each controller */
    if (proc_text(proc, identity->pid, "status", text, SYSFS_PAGE) <= 0 ||
        !proc_parse_uid(text, &identity->uid))
        return false;
    ssize_t length = proc_text(proc, identity->pid, "cgroup", text, sizeof text);
    cgroup_job(text, identity->job, sizeof identity->job);
    identity->looked_at = reads;
    /* A kernel can be without cgroups. And the PID may have changed hands between the files. */
    struct proc_stat after;
    return (length >= 0 || length == -ENOENT) && proc_stat(proc, identity->pid, &after) &&
           after.start_ticks == identity->stat.start_ticks;
}

static void check(int proc, struct identity *identity) {
    struct proc_stat before = identity->stat, *now = &identity->stat;
    identity->checked_at = reads;
    if (!proc_stat(proc, identity->pid, now) || now->kernel_thread)
        identity->found = false;
    else if (!identity->found || now->start_ticks != before.start_ticks ||
             strcmp(now->command, before.command) != 0 ||
             reads - identity->looked_at >= READS_PER_LOOK)
        identity->found = !proc_is_ambiguous(proc, identity->pid) && look_at_owner(proc, identity);
}

static struct identity *recall(uint32_t pid) {
    for (size_t i = 0; i < count; i++)
        if (remembered[i].pid == pid)
            return &remembered[i];
    if (count < MAX_REMEMBERED) /* else the last place serves all the rest */
        count++;
    remembered[count - 1] = (struct identity){.pid = pid};
    return &remembered[count - 1];
}

static const struct identity *identify(int proc, struct process *process) {
    struct identity *identity = recall(process->pid);
    if (identity->checked_at != reads)
        check(proc, identity);
    process->identified = identity->found && user_name(identity->uid, process->user,
                                                       sizeof process->user, &patience_ns);
    if (process->identified) {
        process->uid = identity->uid;
        text_copy(process->command, sizeof process->command, identity->stat.command);
        text_copy(process->job, sizeof process->job, identity->job);
    }
    return identity;
}

/* Anyone can take the name, so it counts only for root and for our own user. */
static bool is_probe(const struct identity *identity) {
    return strcmp(identity->stat.command, "accel-probe") == 0 &&
           (identity->uid == 0 || identity->uid == getuid());
}

static void open_proc(void) {
    opened_at = reads;
    hosts_proc = sysfs_folder("proc");
    if (hosts_proc >= 0 && !proc_is_hosts(hosts_proc))
        close_proc();
}

void identity_fill(struct sample *device) {
    if (!device->process_count)
        return;
    if (opened_at != reads)
        open_proc();
    uint32_t own_pid = (uint32_t)getpid();
    for (size_t i = 0; i < device->process_count;) {
        struct process *process = &device->processes[i];
        const struct identity *identity = hosts_proc < 0 ? NULL : identify(hosts_proc, process);
        /* Under SysRoot, our own number may be someone else's. */
        if (identity && identity->found ? is_probe(identity) : process->pid == own_pid)
            report_process_withdrawn(device, i);
        else
            i++;
    }
}
