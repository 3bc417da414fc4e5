#include "backends/allocation/ended.h"

#include "backends/allocation/trusted.h"
#include "backends/backend.h"

#include <dirent.h>
#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

#define MAX_RECORDS 1000 /* as many as conf/slurm-hook keeps */
#define MAX_RUNS (2 * MAX_GRANTS + MAX_ENDED)
/* A file system's clock is coarse, so a folder can change again without a new time. */
#define SETTLED_MS 2000

static struct watched_run {
    struct grant grant;        /* its `until_ms` is 0 while it stands */
    char record[NAME_MAX + 1]; /* its name in .ended, if it has one */
    bool stands;               /* in this read */
    unsigned reports;
} * runs;

static size_t count;
static uint64_t read_ms, last_read_ms;
static uint64_t reported_ms; /* the records up to this time are done with */

void ended_next_read(uint64_t now_ms) {
    size_t kept = 0;
    for (size_t i = 0; i < count; i++) {
        runs[i].stands = false;
        if (runs[i].reports < ENDED_READS) {
            runs[kept++] = runs[i];
            continue;
        }
        if (*runs[i].record)
            reported_ms = max_u64(reported_ms, runs[i].grant.allocation.until_ms);
        grant_free(&runs[i].grant);
    }
    count = kept;
    /* The clock may have been set back. */
    reported_ms = min_u64(reported_ms, now_ms);
    last_read_ms = min_u64(read_ms, now_ms);
    read_ms = now_ms;
}

static struct watched_run *find_run(const struct allocation *like) {
    for (size_t i = 0; i < count; i++) {
        const struct allocation *known = &runs[i].grant.allocation;
        if (known->since_ms == like->since_ms && strcmp(known->job, like->job) == 0)
            return &runs[i];
    }
    return NULL;
}

/* Adds a run if `run` is NULL, and else replaces it. NULL without room. */
static struct watched_run *keep(struct watched_run *run, const struct grant *grant) {
    if (run)
        return grant_copy(&run->grant, grant) ? run : NULL;
    struct watched_run *grown = count < MAX_RUNS ? array_grow(runs, count, sizeof *runs) : NULL;
    if (!grown)
        return NULL;
    runs = grown;
    runs[count] = (struct watched_run){0};
    return grant_copy(&runs[count].grant, grant) ? &runs[count++] : NULL;
}

/* A file without since= may have been saved again while its job ran. */
static void restore_start(struct grant *record) {
    for (size_t i = 0; i < count && !record->gives_since; i++) {
        const struct allocation *known = &runs[i].grant.allocation;
        if (!*runs[i].record && !known->until_ms &&
            strcmp(known->job, record->allocation.job) == 0 &&
            grant_is_same(&runs[i].grant, record))
            record->allocation.since_ms = known->since_ms;
    }
}

static void add_record(const char *name, struct grant *record, uint64_t until_ms) {
    restore_start(record);
    record->allocation.until_ms = until_ms;
    struct watched_run *run = keep(find_run(&record->allocation), record);
    if (!run)
        return;
    text_copy(run->record, sizeof run->record, name);
    run->reports = 0;
}

static bool is_known(const char *name) {
    for (size_t i = 0; i < count; i++)
        if (strcmp(runs[i].record, name) == 0)
            return true;
    return false;
}

/* Its name is TIME-JOB. Gives NULL, or what is wrong with it. */
static const char *read_record(const char *folder, const char *name) {
    char copy[NAME_MAX + 1], *job = copy, path[PATH_MAX];
    uint64_t until_ms;
    struct stat now;
    text_copy(copy, sizeof copy, name);
    if (!grant_parse_time(text_cut(&job, '-'), &until_ms))
        return "its name is not a Unix time, a dash and a job's name";
    text_join(path, sizeof path, folder, '/', name);
    if (until_ms <= reported_ms || until_ms > read_ms || is_known(name) || lstat(path, &now) != 0)
        return NULL;
    struct trusted_file file = {0};
    struct buffer text = {0};
    struct grant record = {0};
    trusted_read(&file, path, &now, MAX_GRANT_BYTES, &text);
    if (!file.problem)
        file.problem = grant_parse(job, text.bytes, text.length, now.st_mtim, &record);
    if (!file.problem)
        add_record(name, &record, until_ms);
    grant_free(&record);
    buffer_free(&text);
    return file.problem;
}

static int is_visible(const struct dirent *entry) {
    return *entry->d_name != '.';
}

static bool read_newest(const char *folder) {
    struct dirent **entries;
    int total = scandir(folder, &entries, is_visible, alphasort);
    if (total < 0) {
        report_notice("cannot list %s: %s", folder, strerror(errno));
        return false;
    }
    for (int i = 0; i < total; i++) {
        const char *name = entries[i]->d_name;
        const char *problem = total - i <= MAX_RECORDS ? read_record(folder, name) : NULL;
        if (problem)
            report_notice("%s/%s is ignored: %s", folder, name, problem);
        free(entries[i]);
    }
    free(entries);
    return true;
}

void ended_read_records(void) {
    static struct stat listed;
    char folder[PATH_MAX];
    struct stat now;
    text_join(folder, sizeof folder, settings.allocation_dir, '/', ".ended");
    if (lstat(folder, &now) != 0 || trusted_is_unchanged(&listed, &now))
        return;
    /* Whoever can rename a record can move the end of another's job. */
    const char *problem = S_ISDIR(now.st_mode) ? trusted_writers(&now) : "it is not a folder";
    if (problem)
        report_notice("%s is ignored, so jobs that end between two reads are not charged: %s",
                      folder, problem);
    if (problem || (read_newest(folder) && to_unix_ms(now.st_ctim) + SETTLED_MS < read_ms))
        listed = now;
}

bool ended_is_recorded(const struct grant *grant) {
    const struct watched_run *run = find_run(&grant->allocation);
    return run && *run->record;
}

void ended_watch(const struct grant *grant) {
    struct watched_run *run = find_run(&grant->allocation);
    if (!run || !grant_is_same(&run->grant, grant))
        run = keep(run, grant);
    if (!run)
        return;
    run->stands = true;
    run->reports = 0;
    run->grant.allocation.until_ms = 0;
}

void ended_by(const struct grant *grant, uint64_t time_ms) {
    struct watched_run *run = find_run(&grant->allocation);
    if (run && !*run->record)
        run->grant.allocation.until_ms = min_u64(max_u64(time_ms, last_read_ms), read_ms);
}

/* Without a record, a run has ended by now, or by the start of its job's next run. */
static void estimate_end(struct watched_run *run) {
    struct allocation *ended = &run->grant.allocation;
    uint64_t end_ms = ended->until_ms ? ended->until_ms : read_ms;
    for (size_t i = 0; i < count; i++) {
        const struct allocation *next = &runs[i].grant.allocation;
        bool is_later = runs[i].stands || next->since_ms > ended->since_ms;
        if (is_later && strcmp(next->job, ended->job) == 0)
            end_ms = min_u64(end_ms, next->since_ms);
    }
    ended->until_ms = max_u64(end_ms, last_read_ms);
}

void ended_each(grant_visit *visit) {
    for (size_t i = 0; i < count; i++) {
        struct watched_run *run = &runs[i];
        const struct allocation *ended = &run->grant.allocation;
        if (run->stands)
            continue;
        if (!*run->record && !run->reports)
            estimate_end(run);
        run->reports++;
        /* It has such times unless the clock was set back. */
        if (ended->since_ms <= ended->until_ms && ended->until_ms <= read_ms)
            visit(&run->grant);
    }
}
