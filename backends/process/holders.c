#include "backends/process/holders.h"

#include "backends/backend.h"
#include "backends/process/pids.h"
#include "backends/process/proc.h"
#include "plugin/schema/text.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define MAX_HANDLES 1024 /* in one process */
#define CHECK_EVERY 3    /* refreshes, on a host of few processes */
#define MOST_CHECKS 150  /* in a refresh, unless the longest wait takes more */
#define LIST_EVERY 10    /* refreshes, where the new PIDs can be found without a list */
#define LONGEST_WAIT_NS (110 * SECOND_NS)
#define USUAL_INTERVAL_NS (10 * SECOND_NS)
/* Costs are in descriptors. The budget searches a small host whole, every time. */
#define PROCESS_COST 4
#define BUDGET 512
#define LEAST_FOR_SWEEP 64

struct holder {
    uint32_t pid, descriptors;
    uint64_t listed_at, searched_at; /* refreshes; searched_at is 0 until it has been */
    uint64_t mark, cpu_ns;           /* at its last search; cpu_ns is 0 where that cannot be had */
    clockid_t cpu_clock;
    enum process_history history; /* as of listed_at */
    bool changed, refused;
    size_t handle_count;
    struct handle *handles;
};

static struct holder *holders; /* the first `sorted` are in order of PID */
static size_t count, sorted;
static uint64_t refreshes, listed_whole_at;
static bool failed, kernel_counts_descriptors, has_clocks;

static int by_pid(const void *a, const void *b) {
    uint32_t first = ((const struct holder *)a)->pid, second = ((const struct holder *)b)->pid;
    return (first > second) - (first < second);
}

static const struct {
    const char *path; /* how it starts */
    uint32_t major;   /* 0 if the kernel may pick it */
} nodes[NODE_KINDS] = {
    [NODE_DRM] = {"/dev/dri/", 226},
    [NODE_ACCEL] = {"/dev/accel/", 0},
    [NODE_NEURON] = {"/dev/neuron", 0},
};

/* 0 for a device's node, else a negative errno. Gaudi's control nodes are for monitors. */
static int read_node(int folder, const char *link, struct handle *handle) {
    char target[64] = "";
    if (readlinkat(folder, link, target, sizeof target - 1) < 0)
        return -errno;
    handle->kind = 0;
    while (handle->kind < NODE_KINDS && !text_starts(target, nodes[handle->kind].path))
        handle->kind++;
    if (handle->kind == NODE_KINDS || text_starts(target, "/dev/accel/accel_control"))
        return -ENOENT;
    /* A container can give a node any name. DONT_SYNC keeps a user's FUSE mount from holding us. */
    struct statx node;
    if (statx(folder, link, AT_STATX_DONT_SYNC, STATX_TYPE, &node) == 0) {
        uint32_t major = nodes[handle->kind].major;
        handle->major = node.stx_rdev_major;
        handle->minor = node.stx_rdev_minor;
        return S_ISCHR(node.stx_mode) && (!major || handle->major == major) ? 0 : -ENOENT;
    }
    const char *digits = strpbrk(target, DIGITS);
    handle->minor = digits ? (uint32_t)strtoul(digits, NULL, 10) : 0;
    return digits ? 0 : -ENOENT;
}

static int open_node_folder(struct handle *handle) {
    if (handle->kind == NODE_NEURON)
        return sysfs_folder("sys/class/neuron_device/neuron%u", handle->minor);
    if (handle->kind == NODE_ACCEL)
        return sysfs_folder("sys/class/accel/accel%u", handle->minor);
    int node = sysfs_folder("sys/class/drm/renderD%u", handle->minor);
    if (node < 0) {
        node = sysfs_folder("sys/class/drm/card%u", handle->minor);
        handle->primary = node >= 0;
    }
    return node;
}

/* Neuron's driver asks for any major number, as does Gaudi's on a kernel with no accel class. */
static bool has_other_major(const struct handle *handle, int node) {
    char numbers[32];
    if (nodes[handle->kind].major || !handle->major)
        return false;
    sysfs_text(node, "dev", numbers, sizeof numbers);
    return handle->major != strtoul(numbers, NULL, 10);
}

/* From sysfs, since fdinfo would wake the device. No driver holds a partition's device. A Neuron
 * chip has no parent in sysfs, so it goes by its node's name. */
static void find_bus(struct handle *handle) {
    int node = open_node_folder(handle);
    if (has_other_major(handle, node)) {
        text_copy(handle->bus, BUS_SIZE, "none");
    } else if (handle->kind == NODE_NEURON) {
        text_format(handle->bus, BUS_SIZE, "neuron%u", handle->minor);
    } else {
        struct pci_device pci;
        pci_read(node, "device", &pci);
        text_copy(handle->bus, BUS_SIZE, pci.bus);
        if (!*pci.bus && *pci.driver)
            sysfs_link(node, "device", handle->bus, BUS_SIZE);
    }
    sysfs_close(node);
}

static void note_error(struct holder *holder, int error) {
    if (error == -ENOMEM || error == -EMFILE || error == -ENFILE) {
        failed = true;
        holder->searched_at = 0;
    } else if (error == -EACCES || error == -EPERM)
        holder->refused = true;
}

static void consider_descriptor(int folder, const char *name, void *context) {
    struct holder *holder = context;
    struct handle handle = {0};
    uint64_t fd;
    if (holder->refused || !text_u64(name, INT32_MAX, &fd))
        return;
    holder->descriptors++;
    int error = read_node(folder, name, &handle);
    note_error(holder, error);
    if (!error && holder->handle_count == MAX_HANDLES)
        report_limit("DRM descriptors in one process", MAX_HANDLES,
                     "what it uses through the rest is not counted");
    if (error || holder->handle_count == MAX_HANDLES)
        return;
    struct handle *grown = array_grow(holder->handles, holder->handle_count, sizeof *grown);
    if (!grown) {
        note_error(holder, -ENOMEM);
        return;
    }
    handle.fd = (uint32_t)fd;
    find_bus(&handle);
    holder->handles = grown;
    grown[holder->handle_count++] = handle;
}

static uint64_t descriptor_mark(int proc, uint32_t pid) {
    char path[32];
    struct stat folder;
    text_format(path, sizeof path, "%u/fd", pid);
    if (fstatat(proc, path, &folder, 0) != 0)
        return 0;
    kernel_counts_descriptors |= folder.st_size > 0;
    return (uint64_t)folder.st_mtim.tv_sec * SECOND_NS + (uint64_t)folder.st_mtim.tv_nsec +
           (uint64_t)folder.st_size;
}

/* A number that changes when the process may have opened something, or the PID was reused. */
static uint64_t read_mark(int proc, uint32_t pid) {
    struct proc_stat stat;
    if (kernel_counts_descriptors)
        return descriptor_mark(proc, pid);
    return proc_stat(proc, pid, &stat) ? (stat.start_ticks << 32) + stat.cpu_ticks : 0;
}

static uint64_t read_cpu_ns(const struct holder *holder) {
    struct timespec used;
    if (clock_gettime(holder->cpu_clock, &used) != 0)
        return 0;
    return (uint64_t)used.tv_sec * SECOND_NS + (uint64_t)used.tv_nsec;
}

/* A process that has not run has opened nothing. Its CPU clock tells that exactly, and for a
 * fraction of what any file in /proc costs. */
static bool may_have_run(const struct holder *holder) {
    return !holder->cpu_ns || read_cpu_ns(holder) != holder->cpu_ns;
}

static uint64_t cost_of(const struct holder *holder) {
    return PROCESS_COST + (uint64_t)holder->descriptors;
}

static void search(int proc, struct holder *holder) {
    char path[32];
    text_format(path, sizeof path, "%u/fd", holder->pid);
    if (!kernel_counts_descriptors) /* to learn whether it does */
        descriptor_mark(proc, holder->pid);
    free(holder->handles);
    *holder = (struct holder){.pid = holder->pid,
                              .listed_at = refreshes,
                              .searched_at = refreshes,
                              .history = holder->history};
    if (has_clocks && clock_getcpuclockid((pid_t)holder->pid, &holder->cpu_clock) == 0)
        holder->cpu_ns = read_cpu_ns(holder);
    holder->mark = read_mark(proc, holder->pid);
    note_error(holder, sysfs_each(proc, path, consider_descriptor, holder));
}

static void consider_pid(uint32_t pid) {
    struct holder fresh = {.pid = pid, .listed_at = refreshes};
    struct holder *known = sorted ? bsearch(&fresh, holders, sorted, sizeof fresh, by_pid) : NULL;
    if (known) {
        known->listed_at = refreshes;
        return;
    }
    if (listed_whole_at && listed_whole_at + 1 == refreshes)
        fresh.history = HISTORY_UNBORN;
    struct holder *grown = array_grow(holders, count, sizeof *grown);
    if (grown) {
        holders = grown;
        holders[count++] = fresh;
    } else
        failed = true;
}

static void consider_entry(int proc, const char *name, void *unused) {
    (void)proc, (void)unused;
    uint64_t pid;
    if (text_u64(name, INT32_MAX, &pid))
        consider_pid((uint32_t)pid);
}

/* In refreshes. */
static uint64_t longest_wait(void) {
    uint64_t interval_ns = settings.interval_ns ? settings.interval_ns : USUAL_INTERVAL_NS;
    return max_u64(LONGEST_WAIT_NS / interval_ns, 1);
}

/* Only a whole list drops the processes that have ended, and finds one that chose its own PID. */
static bool add_only_new_processes(int proc) {
    bool list_is_due =
        refreshes % min_u64(LIST_EVERY, longest_wait()) == 0 || listed_whole_at + 1 != refreshes;
    return has_clocks && pids_each_new(proc, list_is_due ? 0 : count, consider_pid);
}

static int list_processes(int proc) {
    for (struct holder *holder = holders; holder < holders + count; holder++) {
        bool searched =
            holder->searched_at && holder->searched_at + 1 == refreshes && !holder->refused;
        holder->history = searched ? HISTORY_SEARCHED : HISTORY_NONE;
    }
    bool keeps_all = add_only_new_processes(proc);
    int error = keeps_all ? 0 : sysfs_each(proc, ".", consider_entry, NULL);
    if (error)
        return error;
    if (count > sorted)
        qsort(holders, count, sizeof *holders, by_pid);
    sorted = 0;
    for (size_t i = 0; i < count; i++) {
        struct holder holder = holders[i];
        holders[i].handles = NULL;
        if (keeps_all || holder.listed_at == refreshes)
            holders[sorted++] = holder;
        else
            free(holder.handles);
    }
    count = sorted;
    return 0;
}

/* Searches the new processes, and the changed ones that can wait no longer. Gives what the latter
 * cost. */
static uint64_t search_the_due(int proc) {
    uint64_t wait = longest_wait(), spent = 0;
    uint64_t check_every = min_u64(max_u64(count / MOST_CHECKS, CHECK_EVERY), wait);
    for (struct holder *holder = holders; holder < holders + count; holder++) {
        if (!holder->searched_at) {
            search(proc, holder);
            continue;
        }
        uint64_t turn = holder->pid + refreshes;
        bool last_call = turn % wait == 0;
        if (!holder->changed && (last_call || turn % check_every == 0))
            holder->changed = may_have_run(holder) && read_mark(proc, holder->pid) != holder->mark;
        if (holder->changed && last_call) {
            search(proc, holder);
            spent += cost_of(holder);
        }
    }
    return spent;
}

/* Goes on from the PID in `last` until `limit` is spent, and gives what was. A process that is
 * larger than the budget sits out as many refreshes as it takes to pay for it. */
static uint64_t search_round_robin(int proc, uint32_t *last, uint64_t limit, bool only_changed) {
    size_t first = 0;
    uint64_t spent = 0;
    while (first < count && holders[first].pid <= *last)
        first++;
    for (size_t i = 0; i < count && spent < limit; i++) {
        struct holder *holder = &holders[(first + i) % count];
        if ((only_changed && !holder->changed) ||
            refreshes - holder->searched_at <= cost_of(holder) / BUDGET)
            continue;
        if (holder->changed || may_have_run(holder)) {
            search(proc, holder);
            spent += cost_of(holder);
        } else {
            holder->searched_at = refreshes; /* what it has is as well known as by a search */
            spent++;
        }
        *last = holder->pid;
    }
    return spent;
}

/* What the sweep spends beyond its share, on its last process, it pays back, up to one budget. */
static void search_some(int proc) {
    static uint32_t last_changed, last_swept;
    static uint64_t debt;
    uint64_t left = BUDGET - min_u64(search_the_due(proc), BUDGET);
    left -= min_u64(search_round_robin(proc, &last_changed, left, true), left);
    uint64_t share = max_u64(left, LEAST_FOR_SWEEP);
    debt += search_round_robin(proc, &last_swept, share - min_u64(debt, share), false);
    debt = min_u64(debt - min_u64(debt, share), BUDGET);
}

static bool may_see_all(void) {
    return has_capability(CAP_SYS_PTRACE) &&
           (has_capability(CAP_DAC_READ_SEARCH) || has_capability(CAP_DAC_OVERRIDE));
}

/* A security module can close a few processes even to root; that is no reason to give up. */
static bool is_denied(int proc) {
    size_t refused = 0, readable = 0;
    for (size_t i = 0; i < count; i++) {
        refused += holders[i].refused;
        readable += !holders[i].refused && holders[i].descriptors;
    }
    bool hidepid = (!count || holders->pid != 1) && is_procfs(proc);
    return hidepid || !proc_is_hosts(proc) || (refused && !may_see_all()) ||
           refused > max_u64(readable, 1);
}

enum status holders_refresh(int proc) {
    refreshes++;
    failed = false;
    has_clocks = pids_are_ours(proc);
    int error = list_processes(proc);
    if (error)
        return sysfs_status(error);
    if (!failed)
        listed_whole_at = refreshes;
    search_some(proc);
    if (failed)
        return STATUS_FAILED;
    return is_denied(proc) ? STATUS_DENIED : STATUS_VALUE;
}

void holders_each(int proc, const char *bus, handle_visit *visit, void *context) {
    for (struct holder *holder = holders; holder < holders + count; holder++)
        for (size_t i = 0; i < holder->handle_count; i++) {
            struct handle *handle = &holder->handles[i], now = {0};
            char link[48];
            if (*handle->bus && strcmp(handle->bus, bus) != 0)
                continue;
            handle->history = holder->history;
            /* The number may by now stand for another device, and that one asleep. */
            text_format(link, sizeof link, "%u/fd/%u", holder->pid, handle->fd);
            if (read_node(proc, link, &now) == 0 && now.kind == handle->kind &&
                now.minor == handle->minor)
                visit(proc, holder->pid, handle, context);
            else
                holder->changed = true;
        }
}

bool holders_has_several(uint32_t pid) {
    struct holder wanted = {.pid = pid};
    const struct holder *holder =
        sorted ? bsearch(&wanted, holders, sorted, sizeof wanted, by_pid) : NULL;
    const char *first = NULL;
    for (size_t i = 0; holder && i < holder->handle_count; i++) {
        if (holder->handles[i].kind != NODE_DRM)
            continue;
        if (!first)
            first = holder->handles[i].bus;
        if (strcmp(holder->handles[i].bus, first) != 0)
            return true;
    }
    return false;
}
