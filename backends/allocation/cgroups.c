#include "backends/allocation/cgroups.h"

#include "backends/backend.h"
#include "backends/process/cgroup.h"

#include <dirent.h>
#include <errno.h>
#include <fnmatch.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define SEARCH_PERIOD_NS (60 * SECOND_NS)
#define MAX_DEPTH 6
#define MAX_FOLDERS 20000

/* The folders that a manager keeps even while it has no job. */
static const struct {
    const char *kind, *folder;
} managers[] = {{"slurm_", "*slurmstepd.scope"},
                {"slurm_", "slurm"},
                {"slurm_", "slurm_*"},
                {"pbs_", "pbs_jobs.service"},
                {"pbs_", "pbspro*"},
                {"pbs_", "torque"},
                {"lsf_", "lsf"},
                {"sge_", "UGE"},
                {"pod_", "*kubepods*"}};

struct job_cgroup {
    char job[64];
    char *path;
};

static struct cgroup_search {
    struct job_cgroup *found;
    size_t count, folders;
    size_t root_length;
    bool has_manager[COUNT_OF(managers)];
    bool incomplete;
    uint64_t time_ns;
} search;

static bool searched_in_this_read;

void cgroups_next_read(void) {
    searched_in_this_read = false;
}

static struct job_cgroup *recall(const char *job) {
    for (size_t i = 0; i < search.count; i++)
        if (strcmp(search.found[i].job, job) == 0)
            return &search.found[i];
    return NULL;
}

/* False if the folder is not a job's. */
static bool note_job(const char *path) {
    char line[PATH_MAX + 8];
    struct cgroup parsed;
    struct job_cgroup cgroup;
    text_format(line, sizeof line, "0::%s\n", path + search.root_length);
    cgroup_parse(line, &parsed);
    text_copy(cgroup.job, sizeof cgroup.job, parsed.job);
    if (!*cgroup.job || recall(cgroup.job))
        return *cgroup.job;
    struct job_cgroup *grown = array_grow(search.found, search.count, sizeof cgroup);
    if (grown)
        search.found = grown;
    if (grown && (cgroup.path = strdup(path)))
        grown[search.count++] = cgroup;
    else
        search.incomplete = true;
    return true;
}

/* Users make folders at will below a job and in user.slice, so those are not entered. */
// NOLINTNEXTLINE(misc-no-recursion): MAX_DEPTH bounds it
static void search_folder(char path[PATH_MAX], unsigned depth) {
    DIR *folder = ++search.folders <= MAX_FOLDERS ? opendir(path) : NULL;
    if (!folder) {
        search.incomplete |= search.folders > MAX_FOLDERS || errno == EMFILE || errno == ENOMEM;
        return;
    }
    size_t length = strlen(path);
    for (const struct dirent *entry; (entry = readdir(folder));) {
        const char *name = entry->d_name;
        if (entry->d_type != DT_DIR || *name == '.' || strcmp(name, "user.slice") == 0 ||
            !text_format(path + length, PATH_MAX - length, "/%s", name) || note_job(path))
            continue;
        for (size_t i = 0; i < COUNT_OF(managers); i++)
            search.has_manager[i] |= fnmatch(managers[i].folder, name, 0) == 0;
        if (depth < MAX_DEPTH)
            search_folder(path, depth + 1);
    }
    closedir(folder);
}

static void search_tree(void) {
    for (size_t i = 0; i < search.count; i++)
        free(search.found[i].path);
    free(search.found);
    char path[PATH_MAX];
    text_format(path, sizeof path, "%s/sys/fs/cgroup", settings.sysroot);
    search = (struct cgroup_search){.root_length = strlen(path), .time_ns = now_ns()};
    search_folder(path, 1);
    searched_in_this_read = true;
}

enum job_presence cgroups_find(const char *job, bool expected) {
    const struct job_cgroup *known = recall(job);
    if (known && access(known->path, F_OK) == 0)
        return JOB_PRESENT;
    /* The tasks of an array have a cgroup each, so a job whose cgroup went may have another. */
    bool stale = known || !search.time_ns || now_ns() - search.time_ns >= SEARCH_PERIOD_NS;
    if ((expected || stale) && !searched_in_this_read) {
        search_tree();
        if (recall(job))
            return JOB_PRESENT;
    }
    for (size_t i = 0; i < COUNT_OF(managers) && !search.incomplete; i++)
        if (search.has_manager[i] && text_starts(job, managers[i].kind))
            return JOB_ABSENT;
    return JOB_UNKNOWN;
}
