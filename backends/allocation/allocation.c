#include "backends/allocation/allocation.h"

#include "backends/allocation/cgroups.h"
#include "backends/allocation/sources.h"
#include "backends/process/users.h"
#include "backends/shared/pci.h"

#include <limits.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>

#define MAX_OTHER_NAMES 64

static struct grant *grants[2 * MAX_GRANTS];
static size_t grant_count;
static uint64_t reads;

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

static void prepare(struct grant *grant) {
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
    if (!grant->prepared)
        prepare(grant);
    grants[grant_count++] = grant;
}

void allocation_next_read(void) {
    reads++;
    grant_count = 0;
    cgroups_next_read();
    job_files_read(add_grant);
    pods_read(add_grant);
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

/* A job that has the whole device does not have its parts on top. */
static void allocate(struct sample *device, const struct grant *grant, int32_t part) {
    for (size_t i = 0; i < device->allocation_count; i++) {
        const struct allocation *made = &device->allocations[i];
        if (strcmp(made->job, grant->allocation.job) == 0 && overlap(made->part, part))
            return;
    }
    struct allocation *allocation = sample_add_allocation(device);
    if (allocation) {
        *allocation = grant->allocation;
        allocation->part = part;
    } else
        report_limit("jobs given one device", MAX_ALLOCATIONS, "the rest are not charged for it");
}

static void attach_grant(struct sample *device, const struct grant *grant, bool whole) {
    int32_t part;
    for (size_t i = 0; i < grant->device_count; i++)
        if (names_device(&grant->devices[i], device, &part) && whole == (part == NO_PART))
            allocate(device, grant, part);
}

void allocation_attach(struct sample *device, const struct backend *backend) {
    if (!grant_count)
        return;
    char index[DEVICE_NAME_SIZE];
    text_join(index, sizeof index, vendors[settings.vendor].name, ':', device->label);
    other_name_count = 0;
    add_other_name(NULL, index);
    if (backend->other_names)
        backend->other_names(device, add_other_name);
    for (size_t i = 0; i < grant_count; i++) {
        attach_grant(device, grants[i], true);
        if (device->part_count)
            attach_grant(device, grants[i], false);
    }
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

void allocation_claim(struct sample *device) {
    for (size_t i = 0; i < device->process_count && grant_count; i++) {
        struct process *process = &device->processes[i];
        if (!process->identified)
            continue;
        struct grant *grant = grant_of(process->job);
        if (grant)
            text_copy(process->job, sizeof process->job, grant->allocation.job);
        else if (!is_in_batch_job(process))
            adopt(device, process);
        if (grant && *grant->allocation.user) /* a pod has no file, and no user */
            check_place(device, process, grant);
    }
}
