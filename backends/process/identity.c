#include "backends/process/identity.h"

#include "backends/backend.h"
#include "backends/process/claims.h"
#include "backends/process/proc.h"
#include "backends/process/subuid.h"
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
    bool found, is_probe;
    bool may_borrow; /* its uid is another user's to use, unless it turns out to have a name */
    uint64_t checked_at, looked_at; /* reads */
    struct proc_stat stat;
    struct cgroup cgroup;
    struct subuid_range range; /* the one that holds its uid; empty for none */
} remembered[MAX_REMEMBERED];

static size_t count;
static uint64_t reads = 1, opened_at, patience_ns;
static uint64_t borrowers_patience_ns; /* apart, since one user can bring thousands of uids */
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
    borrowers_patience_ns = PATIENCE_NS;
}

/* Anyone can take the name, and in a container any uid too. So it must be one of our own collectd's
 * probes, or one that root or our own user runs on the host itself. */
static bool is_probe(int proc, const struct identity *identity) {
    if (strcmp(identity->stat.command, "accel-probe") != 0 ||
        (identity->uid != 0 && identity->uid != getuid()))
        return false;
    return proc_shares_our_cgroup(proc, identity->pid) ||
           (!*identity->cgroup.job && !proc_may_be_nested(proc, identity->pid));
}

static bool may_borrow(int proc, struct identity *identity) {
    const struct cgroup *cgroup = &identity->cgroup;
    if (cgroup->has_user && cgroup->user == identity->uid)
        return false;
    identity->range = subuid_find(identity->uid);
    return (cgroup->has_user || identity->range.count) && !proc_has_hosts_uids(proc, identity->pid);
}

static bool look_at_owner(int proc, struct identity *identity) {
    static char text[PROC_TEXT_SIZE];
    if (proc_text(proc, identity->pid, "status", text, SYSFS_PAGE) <= 0 ||
        !proc_parse_uid(text, &identity->uid))
        return false;
    /* A kernel can be without cgroups. And a user can make a path too long to be read, which leaves
     * the process where it was last seen. */
    ssize_t length = proc_text(proc, identity->pid, "cgroup", text, sizeof text);
    if (length >= 0 || length == -ENOENT)
        cgroup_parse(text, &identity->cgroup);
    identity->is_probe = is_probe(proc, identity);
    identity->may_borrow = may_borrow(proc, identity);
    identity->looked_at = reads;
    /* The PID may have changed hands between the files. */
    struct proc_stat after;
    return proc_stat(proc, identity->pid, &after) &&
           after.start_ticks == identity->stat.start_ticks;
}

static void check(int proc, struct identity *identity) {
    struct proc_stat before = identity->stat, *now = &identity->stat;
    identity->checked_at = reads;
    if (!proc_stat(proc, identity->pid, now) || now->kernel_thread) {
        identity->found = false;
        return;
    }
    bool is_new = !identity->found || now->start_ticks != before.start_ticks;
    if (is_new)
        identity->cgroup = (struct cgroup){.job = NAME_UNKNOWN};
    if (is_new || strcmp(now->command, before.command) != 0 ||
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

static bool take_user(struct process *process, uint32_t uid) {
    process->uid = uid;
    return user_name(uid, process->user, sizeof process->user, &patience_ns);
}

static bool take_lender(struct process *process, const struct identity *identity) {
    const struct subuid_range *range = &identity->range;
    uint64_t number;
    if (text_u64(range->owner, UINT32_MAX, &number))
        return take_user(process, (uint32_t)number);
    uint32_t uid = NO_UID;
    if (*range->owner && !user_id(range->owner, &uid, &patience_ns))
        return false;
    if (uid != NO_UID)
        return take_user(process, uid);
    if (identity->cgroup.has_user)
        return take_user(process, identity->cgroup.user);
    /* The range's first uid stands in for an owner whom the directory does not know. A name that
     * is not plain would get that uid appended, and so be a second name for the same user. */
    process->uid = range->first;
    name_field(process->user, "", range->owner);
    return *range->owner != '_' && strcmp(process->user, range->owner) == 0;
}

/* Ranges of subordinate uids often overlap a directory's uids, so a uid with a name stays its own.
 */
static bool find_user(struct process *process, const struct identity *identity) {
    if (!identity->may_borrow)
        return take_user(process, identity->uid);
    process->uid = identity->uid;
    if (!user_name_in_turn(identity->uid, process->user, sizeof process->user,
                           &borrowers_patience_ns))
        return false;
    return *process->user || take_lender(process, identity);
}

static const char *find_job(int proc, const struct cgroup *cgroup, uint32_t uid) {
    /* Root is no guest, since a setuid program can put it into anyone's subtree. */
    if (cgroup->only_for_guests)
        return uid == cgroup->user || uid == 0 ? "" : cgroup->job;
    return claim_stands(proc, cgroup, reads) ? cgroup->job : cgroup->fallback;
}

static const struct identity *identify(int proc, struct process *process) {
    struct identity *identity = recall(process->pid);
    if (identity->checked_at != reads)
        check(proc, identity);
    process->identified = identity->found && find_user(process, identity);
    if (process->identified) {
        text_copy(process->command, sizeof process->command, identity->stat.command);
        text_copy(process->job, sizeof process->job,
                  find_job(proc, &identity->cgroup, process->uid));
        /* A pod inside a container has only its job's claim to its name. */
        const char *pod = text_starts(process->job, "pod_") ? process->job : identity->cgroup.pod;
        text_copy(process->pod, sizeof process->pod, pod);
    }
    return identity;
}

static void open_proc(void) {
    opened_at = reads;
    hosts_proc = sysfs_folder("proc");
    if (hosts_proc < 0 || proc_is_hosts(hosts_proc))
        return;
    /* Outside collectd, accel-probe says so below its list of processes. */
    if (settings.interval_ns && proc_is_containers(hosts_proc))
        report_notice("%s/proc does not show the host's processes, so no user or job can be named. "
                      "Share the host's PID namespace, or set SysRoot to the host's tree",
                      settings.sysroot);
    close_proc();
}

void identity_fill(struct sample *device) {
    /* The first list is worth a look even if it is empty, as a container's may always be. */
    bool first_list = !opened_at && device->readings[SERIES_PROCESSES].status != STATUS_UNSUPPORTED;
    if (!device->process_count && !first_list)
        return;
    if (opened_at != reads)
        open_proc();
    for (size_t i = 0; i < device->process_count;) {
        struct process *process = &device->processes[i];
        const struct identity *identity = hosts_proc < 0 ? NULL : identify(hosts_proc, process);
        /* Under SysRoot, our own number may be someone else's. */
        if (identity && identity->found ? identity->is_probe : process->pid == (uint32_t)getpid())
            report_process_withdrawn(device, i);
        else
            i++;
    }
}
