#include "backends/process/cgroup.h"

#include "plugin/schema/text.h"

#include <string.h>

#define CROCKFORD DIGITS "ABCDEFGHJKMNPQRSTVWXYZ"
#define MAX_JOB_DIGITS 20
#define UUID_LENGTH 36
#define ID_LENGTH 64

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
                     char *job) {
    if (!text_starts(name, prefix))
        return false;
    name += strlen(prefix);
    size_t length = strspn(name, DIGITS);
    return length && length <= MAX_JOB_DIGITS && strchr(followers, name[length]) &&
           text_format(job, NAME_SIZE, "%s_%.*s", kind, (int)length, name);
}

static bool slurm(const struct path_step *step, char *job) {
    const char *name = step->name;
    bool version_1 = (is(step->grandparent, "slurm") || text_starts(step->grandparent, "slurm_")) &&
                     text_starts(step->parent, "uid_");
    bool version_2 = ends(step->parent, "slurmstepd.scope");
    if (version_2 && *name == 's' && strspn(name + 1, CROCKFORD) == 13 && !name[14])
        return text_format(job, NAME_SIZE, "slurm_%s", name);
    return (version_1 || version_2) && numbered(name, "job_", "", "slurm", job);
}

/* A site chooses the prefix of the top folder: pbs_jobs, pbspro, or one of its own. */
static bool pbs(const struct path_step *step, char *job) {
    bool in_pbs = text_starts(step->parent, "pbs");
    if (in_pbs && ends(step->parent, ".slice")) { /* systemd writes a bracket as \x5b */
        size_t prefix = strlen(step->parent) - strlen(".slice");
        return strncmp(step->name, step->parent, prefix) == 0 &&
               numbered(step->name + prefix, "-", ".\\", "pbs", job);
    }
    bool in_list = text_starts(step->grandparent, "pbs") ||
                   (is(step->parent, "jobid") && ends(step->grandparent, ".service"));
    return (in_pbs || in_list) && numbered(step->name, "", ".[", "pbs", job);
}

static bool torque(const struct path_step *step, char *job) {
    return is(step->parent, "torque") && numbered(step->name, "", ".[-", "pbs", job);
}

/* The folder is named after the site's execute folder, which may say "slot" too, and then the slot:
 * slot1, or slot1_23@HOST. */
static bool condor(const struct path_step *step, char *job) {
    if (!text_starts(step->name, "condor_") && !strstr(step->parent, "condor"))
        return false;
    const char *slot = NULL, *host = strchrnul(step->name, '@');
    for (const char *at = step->name; (at = strstr(at, "_slot")) && at < host; at++)
        slot = at + strlen("_slot");
    size_t length = slot ? strspn(slot, DIGITS "_") : 0;
    return length && strchr("@.", slot[length]) &&
           text_format(job, NAME_SIZE, "condor_slot%.*s", (int)length, slot);
}

/* imp-shell-RANK-ID.service */
static bool flux(const struct path_step *step, char *job) {
    if (!text_starts(step->name, "imp-shell-"))
        return false;
    const char *id = strrchr(step->name, '-') + 1;
    size_t length = strspn(id, LETTERS DIGITS);
    return *id == 'f' && is(id + length, ".service") &&
           text_format(job, NAME_SIZE, "flux_%.*s", (int)length, id);
}

static bool lsf(const struct path_step *step, char *job) {
    return is(step->grandparent, "lsf") && numbered(step->name, "job.", ".[", "lsf", job);
}

/* Univa's JOB.TASK, or the slice or scope that a site's shepherd_cmd makes for the job. */
static bool grid_engine(const struct path_step *step, char *job) {
    return (is(step->parent, "UGE") && numbered(step->name, "", ".", "sge", job)) ||
           numbered(step->name, "sge-shepherd-", ".-", "sge", job);
}

/* Seen from another cgroup namespace, the folders that both share are "..". */
static bool pod(const struct path_step *step, char *job) {
    const char *uid = NULL;
    if (text_starts(step->name, "pod") &&
        (is(step->parent, "kubepods") || is(step->grandparent, "kubepods") ||
         is(step->parent, "..") || is(step->grandparent, "..")))
        uid = step->name + strlen("pod");
    else if (strstr(step->name, "kubepods-") && (uid = strstr(step->name, "-pod")))
        uid += strlen("-pod");
    /* A static pod has a hash of 32 digits in place of a UUID. */
    size_t length = uid ? strspn(uid, HEX_DIGITS "-_") : 0;
    if ((length != UUID_LENGTH && length != 32) ||
        (uid[length] && !text_starts(uid + length, ".slice")) ||
        !text_format(job, NAME_SIZE, "pod_%.*s", (int)length, uid))
        return false;
    for (char *at = job + strlen("pod_"); (at = strchr(at, '_'));)
        *at = '-';
    return true;
}

/* The allocation's UUID, and then the task's name. */
static bool nomad(const struct path_step *step, char *job) {
    bool in_nomad = text_starts(step->parent, "nomad") || text_starts(step->grandparent, "nomad");
    bool has_uuid = strspn(step->name, HEX_DIGITS "-") >= UUID_LENGTH && step->name[8] == '-' &&
                    strchr(".-", step->name[UUID_LENGTH]);
    return in_nomad && has_uuid &&
           text_format(job, NAME_SIZE, "nomad_%.*s", UUID_LENGTH, step->name);
}

static bool container_id(const char *id, char *job) {
    return strspn(id, HEX_DIGITS) == ID_LENGTH &&
           (!id[ID_LENGTH] || is(id + ID_LENGTH, ".scope")) &&
           text_format(job, NAME_SIZE, "container_%.12s", id);
}

static bool container(const struct path_step *step, char *job) {
    static const char *const runtimes[] = {"docker-", "libpod-",         "libpod-payload-",
                                           "crio-",   "cri-containerd-", "nerdctl-"};
    const char *id = is(step->parent, "docker") || is(step->parent, "..") ? step->name : "";
    for (size_t i = 0; i < COUNT_OF(runtimes); i++)
        if (text_starts(step->name, runtimes[i]))
            id = step->name + strlen(runtimes[i]);
    return container_id(id, job);
}

/* Under a parent that the site chose, as in ECS, there is only the id, or SLICE:RUNTIME:ID. */
static bool bare_container(const struct path_step *step, char *job) {
    const char *colon = strrchr(step->name, ':');
    return container_id(colon ? colon + 1 : step->name, job);
}

static bool lxc(const struct path_step *step, char *job) {
    const char *name = "";
    if (text_starts(step->name, "lxc.payload."))
        name = step->name + strlen("lxc.payload.");
    else if (is(step->parent, "lxc") || is(step->parent, "lxc.payload"))
        name = step->name;
    name_field(job, "lxc_", name);
    return *name;
}

enum rank { RANK_NONE, RANK_UNIT, RANK_MACHINE, RANK_CONTAINER, RANK_POD, RANK_BATCH };

/* Owners nest. The highest rank wins, and within a rank the outermost folder, since whoever owns a
 * cgroup can name those below it. Under user@U.service any user can, so only the rootless kinds are
 * looked for there. Flux is one of them, and ranks last so that it can hide no other job. */
static const struct owner {
    bool (*match)(const struct path_step *step, char *job);
    enum rank rank;
    bool rootless;
} owners[] = {
    {slurm, RANK_BATCH, false},
    {pbs, RANK_BATCH, false},
    {torque, RANK_BATCH, false},
    {lsf, RANK_BATCH, false},
    {condor, RANK_BATCH, false},
    {grid_engine, RANK_BATCH, false},
    {pod, RANK_POD, false},
    {nomad, RANK_POD, false},
    {container, RANK_CONTAINER, true},
    {bare_container, RANK_MACHINE, true},
    {lxc, RANK_MACHINE, false},
    {flux, RANK_UNIT, true},
};

/* What the folders above one have shown. */
struct above {
    char job[NAME_SIZE]; /* the outermost */
    bool delegated, has_user;
    uint32_t user;
};

static void take_job(struct cgroup *cgroup, const char *job, enum rank rank,
                     const struct above *above) {
    text_copy(cgroup->job, NAME_SIZE, job);
    *cgroup->claimant = *cgroup->fallback = '\0';
    cgroup->only_for_guests = above->has_user && rank == RANK_UNIT;
    if (above->has_user && !cgroup->only_for_guests) {
        text_format(cgroup->claimant, NAME_SIZE, "%u", above->user);
        text_format(cgroup->fallback, NAME_SIZE, "%s_%u", job, above->user);
    } else if (*above->job) {
        /* One batch job can span several containers of a host, which are then its nodes. */
        text_copy(cgroup->claimant, NAME_SIZE, rank == RANK_BATCH ? "nodes" : above->job);
        text_copy(cgroup->fallback, NAME_SIZE, above->job);
    }
}

/* Inside a job, user@UID.service is the job's own invention, or a uid of another namespace. */
static void enter_subtree(struct above *above, const char *folder) {
    char text[32], *rest = text;
    uint64_t uid = 0;
    text_copy(text, sizeof text, folder + strlen("user@"));
    above->delegated = true;
    above->has_user = !*above->job && text_u64(text_cut(&rest, '.'), UINT32_MAX, &uid);
    above->user = (uint32_t)uid;
}

static void search_path(char *path, enum rank *best, struct cgroup *cgroup) {
    struct path_step step = {"", "", ""};
    struct above above = {.delegated = false};
    while (*path) {
        step = (struct path_step){step.parent, step.name, text_cut(&path, '/')};
        for (const struct owner *owner = owners; owner < owners + COUNT_OF(owners); owner++) {
            char job[NAME_SIZE];
            if ((above.delegated && !owner->rootless) || !owner->match(&step, job))
                continue;
            if (owner->rank > *best) {
                *best = owner->rank;
                take_job(cgroup, job, owner->rank, &above);
            }
            if (!*above.job && owner->match == pod)
                text_copy(cgroup->pod, NAME_SIZE, job);
            if (!*above.job)
                text_copy(above.job, NAME_SIZE, job);
            break;
        }
        if (!above.delegated && text_starts(step.name, "user@"))
            enter_subtree(&above, step.name);
    }
    if (above.has_user) {
        cgroup->has_user = true;
        cgroup->user = above.user;
    }
}

void cgroup_parse(char *text, struct cgroup *cgroup) {
    enum rank best = RANK_NONE;
    *cgroup = (struct cgroup){.has_user = false};
    while (strchr(text, '\n')) { /* a line that was cut short could name another job */
        char *line = text_cut(&text, '\n');
        text_cut(&line, ':');
        text_cut(&line, ':');
        search_path(line, &best, cgroup);
    }
}
