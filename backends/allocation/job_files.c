/* The files that schedulers' prologues leave in AllocationDir. */
#include "backends/allocation/cgroups.h"
#include "backends/allocation/sources.h"
#include "backends/allocation/trusted.h"
#include "backends/backend.h"
#include "backends/shared/sysfs.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

#define MAX_FILE_BYTES (64U << 10)
/* A job gets its cgroup only when all of the site's prologues are through. */
#define PROLOGUE_S 300

static struct job_file {
    char name[NAME_MAX + 1];
    bool listed;         /* in this read */
    bool had_cgroup;     /* since the file was written */
    uint64_t present_ns; /* when it was written or last had a cgroup, as far as this probe knows */
    struct trusted_file file;
    struct grant grant;
} * files;

static size_t count;

static struct job_file *find_file(const char *name) {
    for (size_t i = 0; i < count; i++)
        if (strcmp(files[i].name, name) == 0)
            return &files[i];
    if (count == MAX_GRANTS) {
        report_limit("files in AllocationDir", MAX_GRANTS, "the rest are ignored");
        return NULL;
    }
    struct job_file *grown = array_grow(files, count, sizeof *files);
    if (!grown)
        return NULL;
    files = grown;
    files[count] = (struct job_file){0};
    text_copy(files[count].name, sizeof files->name, name);
    return &files[count++];
}

static void look_at_file(int folder, const char *name, void *context) {
    (void)context;
    struct stat now;
    struct job_file *job =
        fstatat(folder, name, &now, AT_SYMLINK_NOFOLLOW) == 0 ? find_file(name) : NULL;
    if (!job)
        return;
    job->listed = true;
    char path[PATH_MAX];
    struct buffer text = {0};
    text_join(path, sizeof path, settings.allocation_dir, '/', name);
    if (trusted_read(&job->file, path, &now, MAX_FILE_BYTES, &text)) {
        grant_free(&job->grant);
        if (!job->file.problem)
            job->file.problem = grant_parse(name, text.bytes, text.length, &job->grant);
        job->grant.allocation.since_s = now.st_mtime > 0 ? (uint64_t)now.st_mtime : 0;
        job->had_cgroup = false;
        job->present_ns = now_ns();
    }
    buffer_free(&text);
}

static void forget_unlisted(void) {
    size_t kept = 0;
    for (size_t i = 0; i < count; i++)
        if (files[i].listed)
            files[kept++] = files[i];
        else
            grant_free(&files[i].grant);
    count = kept;
}

/* Slurm 25.11 gives an alias, but still names the cgroup by the job's number. */
static enum job_presence find_cgroup(const struct grant *grant, bool expected) {
    const char *job = grant->allocation.job;
    bool known_by_alias = *grant->alias && cgroups_find(grant->alias, false) == JOB_PRESENT;
    if (known_by_alias || cgroups_find(job, expected) == JOB_PRESENT)
        return JOB_PRESENT;
    return cgroups_find(*grant->alias ? grant->alias : job, false);
}

/* A file outlives its job when the epilogue is missed. */
static bool is_running(struct job_file *job) {
    uint64_t age_s = (uint64_t)time(NULL) - min_u64(job->grant.allocation.since_s, time(NULL));
    bool recent = now_ns() - job->present_ns < PROLOGUE_S * SECOND_NS;
    bool starting = !job->had_cgroup && recent && age_s < PROLOGUE_S;
    enum job_presence presence = find_cgroup(&job->grant, starting);
    if (presence == JOB_PRESENT) {
        job->had_cgroup = true;
        job->present_ns = now_ns();
    }
    if (presence == JOB_PRESENT || starting || (presence == JOB_UNKNOWN && !job->had_cgroup))
        return true;
    /* After a job that just ended, the epilogue is still to come. A site without one would
     * otherwise use up the log's allowance, so only the first file is named. */
    static bool told;
    if (!told && !(job->had_cgroup && recent)) {
        report_notice("%s/%s is ignored: the job has no cgroup, so its epilogue was missed. Remove "
                      "the file, and see that Slurm has Epilog and PrologFlags=Contain",
                      settings.allocation_dir, job->name);
        told = true;
    }
    return false;
}

void job_files_read(grant_visit *visit) {
    if (!settings.allocation_dir)
        return;
    for (size_t i = 0; i < count; i++)
        files[i].listed = false;
    int error = sysfs_each(AT_FDCWD, settings.allocation_dir, look_at_file, NULL);
    if (error && error != -ENOENT)
        report_notice("cannot list AllocationDir %s: %s", settings.allocation_dir,
                      strerror(-error));
    forget_unlisted();
    for (size_t i = 0; i < count; i++)
        if (!files[i].file.problem && is_running(&files[i]))
            visit(&files[i].grant);
}
