/* The pods that the kubelet has given devices to. */
#include "backends/allocation/cgroups.h"
#include "backends/allocation/checkpoint.h"
#include "backends/allocation/pod_names.h"
#include "backends/allocation/sources.h"
#include "backends/allocation/trusted.h"
#include "backends/backend.h"

#include <limits.h>

#define CHECKPOINT "var/lib/kubelet/device-plugins/kubelet_internal_checkpoint"
#define MAX_CHECKPOINT_BYTES (16U << 20)
/* A pod is in the checkpoint before it has a cgroup and a log folder. */
#define STARTING_NS (60 * SECOND_NS)

static struct trusted_file checkpoint;
static struct pod_list pods;
static struct slice_counts slice_counts;
static uint64_t changed_ns;

static void read_checkpoint(void) {
    char path[PATH_MAX];
    struct stat now;
    struct buffer text = {0};
    text_join(path, sizeof path, settings.sysroot, '/', CHECKPOINT);
    if (lstat(path, &now) != 0) {
        pod_list_free(&pods);
        checkpoint = (struct trusted_file){0};
    } else if (trusted_read(&checkpoint, path, &now, MAX_CHECKPOINT_BYTES, &text)) {
        pod_list_free(&pods);
        changed_ns = now_ns();
        if (!checkpoint.problem && !checkpoint_parse(text.bytes, text.length, &slice_counts, &pods))
            checkpoint.problem = "it is not the JSON that the kubelet writes";
    }
    buffer_free(&text);
}

/* The checkpoint outlasts a reboot, and the kubelet's cgroups do not. */
static bool kubelet_has_run(void) {
    uint64_t boot_ns = clock_ns(CLOCK_REALTIME) - clock_ns(CLOCK_BOOTTIME);
    return to_unix_ms(checkpoint.seen.st_mtim) >= boot_ns / MILLISECOND_NS;
}

/* Deleted pods stay in the checkpoint. */
static bool is_running(const struct grant *pod, bool starting) {
    static bool told;
    enum job_presence presence = cgroups_find(pod->allocation.job, starting);
    if (presence == JOB_UNKNOWN && !told && kubelet_has_run()) {
        report_notice("no pod has allocated time, since %s/sys/fs/cgroup does not show the "
                      "kubelet's cgroups, which tell running pods from deleted ones. In a "
                      "container, mount the host's /sys/fs/cgroup under SysRoot",
                      settings.sysroot);
        told = true;
    }
    return presence == JOB_PRESENT;
}

static bool give_name(struct allocation *pod) {
    const struct pod_name *found = pod_names_find(pod->job);
    if (found) {
        true_name_copy(pod->account, found->namespace);
        true_name_copy(pod->name, found->name);
        pod->since_ms = found->since_ms;
    }
    return found;
}

void pods_read(grant_visit *visit) {
    read_checkpoint();
    bool starting = now_ns() - changed_ns < STARTING_NS;
    for (struct grant *pod = pods.at; pod && pod < pods.at + pods.count; pod++) {
        if (!is_running(pod, starting))
            continue;
        bool name_is_due = !give_name(&pod->allocation) && pod_names_available() && starting;
        if (!name_is_due)
            visit(pod);
    }
}
