/* The files that schedulers' prologues leave in AllocationDir. */
#include "backends/allocation/cgroups.h"
#include "backends/allocation/ended.h"
#include "backends/allocation/sources.h"
#include "backends/allocation/trusted.h"
#include "backends/backend.h"
#include "backends/shared/sysfs.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

/* A job gets its cgroup only when all of the site's prologues are through. */
#define PROLOGUE_S 300
#define WRITING_S 2

static struct job_file {
    char name[NAME_MAX + 1];
    bool listed;         /* in this read */
    bool running;        /* when it was last looked at */
    bool had_cgroup;     /* since the file was written */
    uint64_t present_ns; /* when it was written or last had a cgroup, as far as this probe knows */
    struct trusted_file file;
    struct grant grant; /* without devices if the file has not been usable */
    struct grant next;  /* what the file says now, until that is believed */
    bool settled;       /* its writer is done */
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

/* An editor that saves a file changes its modification time, but starts no new run. */
static bool is_same_run(const struct job_file *job) {
    if (job->next.gives_since)
        return job->next.allocation.since_ms == job->grant.allocation.since_ms;
    return job->running && !ended_is_recorded(&job->grant) &&
           grant_is_same(&job->next, &job->grant);
}

static void believe_next(struct job_file *job) {
    if (job->grant.device_count && is_same_run(job))
        job->next.allocation.since_ms = job->grant.allocation.since_ms;
    else {
        job->had_cgroup = false;
        job->present_ns = now_ns();
    }
    grant_free(&job->grant);
    job->grant = job->next;
    job->next = (struct grant){0};
}

/* A writer may be at work: an editor empties the file first, and "user=car" may be the first half
 * of another user. So a bad file, or a new one without its last newline, changes nothing until the
 * next read finds it the same. */
static void take_text(struct job_file *job, const struct stat *file, struct buffer *text) {
    bool whole = text->length && text->bytes[text->length - 1] == '\n';
    grant_free(&job->next);
    if (!job->file.problem)
        job->file.problem =
            grant_parse(job->name, text->bytes, text->length, file->st_mtim, &job->next);
    if (job->file.problem)
        grant_free(&job->next);
    job->settled = whole || file->st_mtime < time(NULL) - WRITING_S;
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
    if (trusted_read(&job->file, path, &now, MAX_GRANT_BYTES, &text))
        take_text(job, &now, &text);
    else
        job->settled = true;
    if (job->file.problem && job->file.told) /* it has lasted */
        grant_free(&job->grant);
    buffer_free(&text);
}

/* A file was removed no later than its folder last changed. */
static void forget(struct job_file *job) {
    struct stat folder;
    if (job->running && stat(settings.allocation_dir, &folder) == 0)
        ended_by(&job->grant, to_unix_ms(folder.st_mtim));
    grant_free(&job->grant);
    grant_free(&job->next);
}

static void forget_unlisted(void) {
    size_t kept = 0;
    for (size_t i = 0; i < count; i++)
        if (files[i].listed)
            files[kept++] = files[i];
        else
            forget(&files[i]);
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
    uint64_t age_s =
        (uint64_t)time(NULL) - min_u64(job->grant.allocation.since_ms / 1000, time(NULL));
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
    ended_read_records();
    forget_unlisted();
    for (size_t i = 0; i < count; i++) {
        struct job_file *job = &files[i];
        if (job->next.device_count && job->settled)
            believe_next(job);
        job->running =
            job->grant.device_count && !ended_is_recorded(&job->grant) && is_running(job);
        if (job->running)
            visit(&job->grant);
    }
}
