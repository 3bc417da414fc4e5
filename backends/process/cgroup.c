#include "backends/process/cgroup.h"

#include "plugin/schema/text.h"

#include <string.h>

#define CROCKFORD DIGITS "ABCDEFGHJKMNPQRSTVWXYZ"
#define MAX_JOB_DIGITS 20

/* One folder of a path, and the two above it. */
struct path_step {
    const char *grandparent, *parent, *name;
};

static bool is(const char *text, const char *other) {
    return strcmp(text, other) == 0;
}

static bool ends(const char *text, const char *suffix) {
    return strlen(text) >= strlen(suffix) && is(text + strlen(text) - strlen(suffix), suffix);
}

/* Matches `prefix` and a number, followed by the end or by one of `followers`. */
static bool numbered(const char *name, const char *prefix, const char *followers, const char *kind,
                     char *job, size_t size) {
    if (!text_starts(name, prefix))
        return false;
    name += strlen(prefix);
    size_t length = strspn(name, DIGITS);
    return length && length <= MAX_JOB_DIGITS && strchr(followers, name[length]) &&
           text_format(job, size, "%s_%.*s", kind, (int)length, name);
}

static bool slurm(const struct path_step *step, char *job, size_t size) {
    const char *name = step->name;
    bool version_1 = (is(step->grandparent, "slurm") || text_starts(step->grandparent, "slurm_")) &&
                     text_starts(step->parent, "uid_");
    bool version_2 = ends(step->parent, "slurmstepd.scope");
    if (version_2 && *name == 's' && strspn(name + 1, CROCKFORD) == 13 && !name[14])
        return text_format(job, size, "slurm_%s", name);
    return (version_1 || version_2) && numbered(name, "job_", "", "slurm", job, size);
}

static bool pbs(const struct path_step *step, char *job, size_t size) {
    if (is(step->parent, "pbspro.slice")) /* systemd writes a bracket as \x5b */
        return numbered(step->name, "pbspro-", ".\\", "pbs", job, size);
    return (is(step->parent, "pbspro") || is(step->grandparent, "pbs_jobs.service")) &&
           numbered(step->name, "", ".[", "pbs", job, size);
}

static bool lsf(const struct path_step *step, char *job, size_t size) {
    return is(step->grandparent, "lsf") && numbered(step->name, "job.", ".[", "lsf", job, size);
}

/* Seen from another cgroup namespace, the folders that both share are "..". */
static bool pod(const struct path_step *step, char *job, size_t size) {
    const char *uid = NULL;
    if (text_starts(step->name, "pod") &&
        (is(step->parent, "kubepods") || is(step->grandparent, "kubepods") ||
         is(step->parent, "..") || is(step->grandparent, "..")))
        uid = step->name + strlen("pod");
    else if (strstr(step->name, "kubepods-") && (uid = strstr(step->name, "-pod")))
        uid += strlen("-pod");
    /* A static pod has a hash of 32 digits in place of a UUID. */
    size_t length = uid ? strspn(uid, HEX_DIGITS "-_") : 0;
    if ((length != 36 && length != 32) || (uid[length] && !text_starts(uid + length, ".slice")) ||
        !text_format(job, size, "pod_%.*s", (int)length, uid))
        return false;
    for (char *at = job + strlen("pod_"); (at = strchr(at, '_'));)
        *at = '-';
    return true;
}

static bool container(const struct path_step *step, char *job, size_t size) {
    static const char *const runtimes[] = {"docker-", "libpod-", "crio-", "cri-containerd-"};
    const char *id = is(step->parent, "docker") || is(step->parent, "..") ? step->name : "";
    for (size_t i = 0; i < COUNT_OF(runtimes); i++)
        if (text_starts(step->name, runtimes[i]))
            id = step->name + strlen(runtimes[i]);
    return strspn(id, HEX_DIGITS) == 64 && (!id[64] || is(id + 64, ".scope")) &&
           text_format(job, size, "container_%.12s", id);
}

/* Owners nest. The highest rank wins, and within a rank the outermost folder, since whoever owns a
 * cgroup can name those below it. Under user@U.service any user can, so only rootless containers
 * are believed there. */
static const struct owner {
    bool (*match)(const struct path_step *step, char *job, size_t size);
    int rank;
    bool rootless;
} owners[] = {
    {slurm, 3, false}, {pbs, 3, false}, {lsf, 3, false}, {pod, 2, false}, {container, 1, true}};

static void search_path(char *path, int *rank, char *job, size_t size) {
    struct path_step step = {"", "", ""};
    bool delegated = false;
    while (*path) {
        step = (struct path_step){step.parent, step.name, text_cut(&path, '/')};
        for (const struct owner *owner = owners; owner < owners + COUNT_OF(owners); owner++) {
            char found[64];
            if (owner->rank > *rank && (owner->rootless || !delegated) &&
                owner->match(&step, found, sizeof found)) {
                *rank = owner->rank;
                text_copy(job, size, found);
            }
        }
        delegated |= text_starts(step.name, "user@");
    }
}

void cgroup_job(char *text, char *job, size_t size) {
    int rank = 0;
    *job = '\0';
    while (strchr(text, '\n')) { /* a line that was cut short could name another job */
        char *line = text_cut(&text, '\n');
        text_cut(&line, ':');
        text_cut(&line, ':');
        search_path(line, &rank, job, size);
    }
}
