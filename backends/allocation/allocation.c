#include "backends/allocation/allocation.h"

#include "backends/allocation/cgroups.h"
#include "backends/allocation/ended.h"
#include "backends/allocation/pod_names.h"
#include "backends/allocation/sources.h"
#include "backends/process/users.h"
#include "backends/shared/pci.h"

#include <limits.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>

#define MAX_OTHER_NAMES 64

static struct grant *grants[2 * MAX_GRANTS], *ended[2 * MAX_GRANTS];
static size_t grant_count, ended_count;
static uint64_t reads, listed_ms;

/* Of the device at hand. */
static struct other_name {
    const struct sample *part;
    char name[DEVICE_NAME_SIZE];
} other_names[MAX_OTHER_NAMES];
static size_t other_name_count;

/* A container may lack the nodes themselves, so the usual ones are looked up by name. */
static int open_node_in_sysfs(const char *node) {
    const char *name = strrchr(node, '/') + 1;
    if (name == node + strlen("/dev/dri/") && text_starts(node, "/dev/dri/"))
        return sysfs_folder("sys/class/drm/%s", name);
    if (text_starts(node, "/dev/accel/"))
        return sysfs_folder("sys/class/accel/%s", name);
    char path[PATH_MAX];
    struct stat file;
    text_format(path, sizeof path, "%s%s", settings.sysroot, node);
    if (stat(path, &file) != 0 || !S_ISCHR(file.st_mode))
        return -1;
    return sysfs_folder("sys/dev/char/%u:%u", major(file.st_rdev), minor(file.st_rdev));
}

static void find_bus(struct granted_device *device) {
    struct pci_device pci = {0};
    int folder = open_node_in_sysfs(device->name);
    if (folder >= 0)
        pci_read(folder, "device", &pci);
    text_copy(device->bus, sizeof device->bus, pci.bus);
    sysfs_close(folder);
}

/* It does not wait for the directory. */
static void find_uid(struct allocation *allocation) {
    uint32_t uid;
    if (allocation->has_uid || !*allocation->user)
        return;
    allocation->uid_pending = !user_id(allocation->user, &uid, &(uint64_t){0});
    allocation->has_uid = uid != NO_UID;
    allocation->uid = allocation->has_uid ? uid : 0;
}

static void prepare(struct grant *grant) {
    find_uid(&grant->allocation);
    if (grant->prepared)
        return;
    for (size_t i = 0; i < grant->device_count; i++)
        if (text_starts(grant->devices[i].name, "/dev/"))
            find_bus(&grant->devices[i]);
    /* A slow directory then has the name ready, and the job's first process is not unknown. */
    char name[sizeof grant->allocation.user];
    if (grant->allocation.has_uid)
        user_name(grant->allocation.uid, name, sizeof name, &(uint64_t){0});
    grant->prepared = true;
}

static void add_grant(struct grant *grant) {
    prepare(grant);
    ended_watch(grant);
    grants[grant_count++] = grant;
}

static void add_ended(struct grant *grant) {
    prepare(grant);
    if (ended_count < COUNT_OF(ended))
        ended[ended_count++] = grant;
}

void allocation_next_read(void) {
    reads++;
    grant_count = ended_count = 0;
    listed_ms = clock_ns(CLOCK_REALTIME) / MILLISECOND_NS;
    ended_next_read(listed_ms);
    pod_names_next_read();
    cgroups_next_read();
    job_files_read(add_grant);
    pods_read(add_grant);
    ended_each(add_ended);
}

static void add_other_name(const struct sample *part, const char *name) {
    if (other_name_count == MAX_OTHER_NAMES)
        return;
    other_names[other_name_count].part = part;
    text_copy(other_names[other_name_count++].name, DEVICE_NAME_SIZE, name);
}

/* ROCm puts NVIDIA's prefix before its ids too, and some tools leave it off NVIDIA's. */
static bool is_same_name(const char *a, const char *b) {
    static const char prefix[] = "GPU-";
    a += strncasecmp(a, prefix, strlen(prefix)) == 0 ? strlen(prefix) : 0;
    b += strncasecmp(b, prefix, strlen(prefix)) == 0 ? strlen(prefix) : 0;
    return *a && strcasecmp(a, b) == 0;
}

/* The backend's word comes first, since a card's own node may stand for only its first part. */
static bool names_device(const struct granted_device *granted, const struct sample *device,
                         int32_t *part) {
    *part = NO_PART;
    for (size_t i = 0; i < other_name_count; i++)
        if (is_same_name(granted->name, other_names[i].name)) {
            if (other_names[i].part)
                *part = (int32_t)(other_names[i].part - device->parts);
            return true;
        }
    return is_same_name(granted->name, device->info[INFO_UUID]) ||
           is_same_name(*granted->bus ? granted->bus : granted->name, device->info[INFO_BUS]);
}

static bool overlap(int32_t part, int32_t other) {
    return part == NO_PART || other == NO_PART || part == other;
}

/* The allocation that this run has of the part, or of the whole device. */
static struct allocation *find_allocation(struct sample *device, const struct allocation *run,
                                          int32_t part) {
    struct allocation *all = run->until_ms ? device->ended : device->allocations;
    size_t count = run->until_ms ? device->ended_count : device->allocation_count;
    for (size_t i = 0; i < count; i++)
        if (all[i].until_ms == run->until_ms && strcmp(all[i].job, run->job) == 0 &&
            overlap(all[i].part, part))
            return &all[i];
    return NULL;
}

static struct allocation *add_allocation(struct sample *device, const struct allocation *run,
                                         int32_t part) {
    struct allocation *added =
        run->until_ms ? sample_add_ended(device) : sample_add_allocation(device);
    if (!added) {
        report_limit(run->until_ms ? "jobs just ended on one device" : "jobs given one device",
                     run->until_ms ? MAX_ENDED : MAX_ALLOCATIONS,
                     "the rest are not charged for it");
        return NULL;
    }
    *added = *run;
    added->part = part;
    return added;
}

/* Time-slices add up. A job that has the whole device does not have its parts on top. */
static void allocate(struct sample *device, const struct allocation *run, int32_t part,
                     double share) {
    struct allocation *allocation = find_allocation(device, run, part);
    if (!allocation)
        allocation = add_allocation(device, run, part);
    if (allocation && allocation->part == part)
        allocation->share = allocation->share + share < 1 ? allocation->share + share : 1;
}

static void attach_names(struct sample *device, const struct grant *grant, bool whole) {
    int32_t part;
    for (size_t i = 0; i < grant->device_count; i++)
        if (names_device(&grant->devices[i], device, &part) && whole == (part == NO_PART))
            allocate(device, &grant->allocation, part, grant->devices[i].share);
}

static void attach_grant(struct sample *device, const struct grant *grant) {
    attach_names(device, grant, true);
    if (device->part_count)
        attach_names(device, grant, false);
}

void allocation_attach(struct sample *device, const struct backend *backend) {
    device->listed_ms = listed_ms;
    if (!grant_count && !ended_count)
        return;
    char index[DEVICE_NAME_SIZE];
    text_join(index, sizeof index, vendors[settings.vendor].name, ':', device->label);
    other_name_count = 0;
    add_other_name(NULL, index);
    if (backend->other_names)
        backend->other_names(device, add_other_name);
    for (size_t i = 0; i < grant_count; i++)
        attach_grant(device, grants[i]);
    for (size_t i = 0; i < ended_count; i++)
        attach_grant(device, ended[i]);
}

static struct grant *grant_of(const char *job) {
    for (size_t i = 0; i < grant_count && *job; i++)
        if (strcmp(grants[i]->allocation.job, job) == 0 || strcmp(grants[i]->alias, job) == 0)
            return grants[i];
    return NULL;
}

static bool is_in_batch_job(const struct process *process) {
    static const char *const others[] = {"container_", "lxc_", "pod_"};
    for (size_t i = 0; i < COUNT_OF(others); i++)
        if (text_starts(process->job, others[i]))
            return false;
    return *process->job;
}

static bool is_users(const struct allocation *allocation, const struct process *process) {
    return (allocation->has_uid && allocation->uid == process->uid) ||
           (*process->user && strcmp(allocation->user, process->user) == 0);
}

/* A rootless container leaves the cgroup of the job that started it, and so does an ssh session. */
static void adopt(const struct sample *device, struct process *process) {
    const char *job = NULL;
    for (size_t i = 0; i < device->allocation_count; i++) {
        const struct allocation *allocation = &device->allocations[i];
        if (!is_users(allocation, process) || !overlap(allocation->part, process->part))
            continue;
        if (job && strcmp(job, allocation->job) != 0)
            return;
        job = allocation->job;
    }
    if (job)
        text_copy(process->job, sizeof process->job, job);
}

/* One read is not enough, since a driver can fail to tell a name. */
static void check_place(const struct sample *device, const struct process *process,
                        struct grant *grant) {
    static bool told;
    for (size_t i = 0; i < device->allocation_count; i++)
        if (strcmp(device->allocations[i].job, process->job) == 0 &&
            overlap(device->allocations[i].part, process->part))
            return;
    if (!told && grant->strayed_at && grant->strayed_at == reads - 1) {
        report_notice("%s has a process on %s, which its file in %s does not name, so the wrong "
                      "devices may be charged. Under Slurm, set ConstrainDevices=yes, and see that "
                      "gres.conf lies beside slurm.conf; else make the prologue write UUIDs",
                      process->job, device->key, settings.allocation_dir);
        told = true;
    }
    grant->strayed_at = reads;
}

static void name_pod(struct process *process) {
    const struct pod_name *pod = *process->pod ? pod_names_find(process->pod) : NULL;
    if (pod) {
        true_name_copy(process->pod_namespace, pod->namespace);
        true_name_copy(process->pod_name, pod->name);
    }
}

void allocation_claim(struct sample *device) {
    /* The directory may have answered while the device was read. */
    for (size_t i = 0; i < device->allocation_count; i++)
        find_uid(&device->allocations[i]);
    for (size_t i = 0; i < device->ended_count; i++)
        find_uid(&device->ended[i]);
    for (size_t i = 0; i < device->process_count; i++) {
        struct process *process = &device->processes[i];
        if (!process->identified)
            continue;
        name_pod(process);
        struct grant *grant = grant_of(process->job);
        if (grant)
            text_copy(process->job, sizeof process->job, grant->allocation.job);
        else if (!is_in_batch_job(process))
            adopt(device, process);
        if (grant && *grant->allocation.user) /* a pod has no file, and no user */
            check_place(device, process, grant);
    }
}
