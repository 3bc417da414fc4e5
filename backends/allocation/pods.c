/* The pods that the kubelet has given devices to, and their names. */
#include "backends/allocation/cgroups.h"
#include "backends/allocation/checkpoint.h"
#include "backends/allocation/sources.h"
#include "backends/allocation/trusted.h"
#include "backends/backend.h"
#include "backends/shared/sysfs.h"

#include <fcntl.h>
#include <limits.h>
#include <string.h>

#define CHECKPOINT "var/lib/kubelet/device-plugins/kubelet_internal_checkpoint"
#define MAX_CHECKPOINT_BYTES (16U << 20)
/* A pod is in the checkpoint before it has a cgroup and a log folder. */
#define STARTING_NS (60 * SECOND_NS)

static struct trusted_file checkpoint;
static struct pod_list pods;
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
        if (!checkpoint.problem && !checkpoint_parse(text.bytes, text.length, &pods))
            checkpoint.problem = "it is not the JSON that the kubelet writes";
    }
    buffer_free(&text);
}

/* A folder is named NAMESPACE_POD_UID, and neither name may have an underscore. Its time of birth
 * is the one time that stays the same for as long as the pod lives. */
static void name_pod(int folder, const char *name, void *context) {
    (void)context;
    char copy[NAME_MAX + 1], *uid = copy;
    text_copy(copy, sizeof copy, name);
    const char *namespace = text_cut(&uid, '_'), *pod_name = text_cut(&uid, '_');
    for (size_t i = 0; i < pods.count; i++) {
        struct allocation *pod = &pods.at[i].allocation;
        if (*pod->account || strcmp(pod->job + strlen("pod_"), uid) != 0)
            continue;
        text_copy(pod->account, sizeof pod->account, namespace);
        text_copy(pod->name, sizeof pod->name, pod_name);
        struct statx times;
        if (statx(folder, name, AT_SYMLINK_NOFOLLOW, STATX_BTIME, &times) == 0 &&
            times.stx_mask & STATX_BTIME && times.stx_btime.tv_sec > 0)
            pod->since_s = (uint64_t)times.stx_btime.tv_sec;
    }
}

/* False if there are no log folders to look in. */
static bool name_pods(void) {
    int logs = sysfs_folder("var/log/pods");
    int error = sysfs_each(logs, ".", name_pod, NULL);
    sysfs_close(logs);
    return !error;
}

void pods_read(grant_visit *visit) {
    read_checkpoint();
    bool listed = false, has_logs = false, starting = now_ns() - changed_ns < STARTING_NS;
    for (struct grant *pod = pods.at; pod && pod < pods.at + pods.count; pod++) {
        /* Deleted pods stay in the checkpoint. */
        if (cgroups_find(pod->allocation.job, starting) != JOB_PRESENT)
            continue;
        if (!*pod->allocation.account && !listed) {
            has_logs = name_pods();
            listed = true;
        }
        bool name_is_due = !*pod->allocation.account && has_logs && starting;
        if (!name_is_due)
            visit(pod);
    }
}
