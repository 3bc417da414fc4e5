#include "backends/allocation/pod_names.h"

#include "backends/allocation/grant.h"
#include "backends/shared/sysfs.h"

#include <fcntl.h>
#include <limits.h>
#include <string.h>
#include <sys/stat.h>

static struct known_pod {
    struct pod_name name;
    bool wanted; /* in this read */
} * pods;

static size_t count;
static bool listed, available;

void pod_names_next_read(void) {
    size_t kept = 0;
    for (size_t i = 0; i < count; i++)
        if (pods[i].wanted)
            pods[kept++] = (struct known_pod){pods[i].name, false};
    count = kept;
    listed = false;
}

static struct known_pod *recall(const char *job) {
    for (size_t i = 0; i < count; i++)
        if (strcmp(pods[i].name.job, job) == 0)
            return &pods[i];
    return NULL;
}

/* A folder is named NAMESPACE_POD_UID, and neither name may have an underscore. Its time of birth
 * is the one time that stays the same for as long as the pod lives. */
static void note_folder(int folder, const char *name, void *context) {
    (void)context;
    struct pod_name pod = {.since_ms = 0};
    char copy[NAME_MAX + 1], *rest = copy;
    text_copy(copy, sizeof copy, name);
    true_name_copy(pod.namespace, text_cut(&rest, '_'));
    true_name_copy(pod.name, text_cut(&rest, '_'));
    if (!text_format(pod.job, sizeof pod.job, "pod_%s", rest) || recall(pod.job))
        return;
    struct statx times;
    if (statx(folder, name, AT_SYMLINK_NOFOLLOW, STATX_BTIME, &times) == 0 &&
        times.stx_mask & STATX_BTIME)
        pod.since_ms =
            to_unix_ms((struct timespec){times.stx_btime.tv_sec, times.stx_btime.tv_nsec});
    struct known_pod *grown = count < MAX_GRANTS ? array_grow(pods, count, sizeof *pods) : NULL;
    if (grown) {
        pods = grown;
        pods[count++] = (struct known_pod){pod, false};
    }
}

const struct pod_name *pod_names_find(const char *job) {
    if (!listed && !recall(job)) {
        int logs = sysfs_folder("var/log/pods");
        available = sysfs_each(logs, ".", note_folder, NULL) == 0;
        sysfs_close(logs);
        listed = true;
    }
    struct known_pod *pod = recall(job);
    if (!pod)
        return NULL;
    pod->wanted = true;
    return &pod->name;
}

bool pod_names_available(void) {
    return available;
}
