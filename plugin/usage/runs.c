#include "plugin/usage/runs.h"

#include "plugin/named.h"

#include <stdlib.h>
#include <string.h>

#define ENDS_AFTER_NS (600 * SECOND_NS)

struct run *runs_find(const struct runs *runs, const char *job) {
    return named_find(&runs->by_job, job);
}

struct run *runs_add(struct runs *runs, const char *job, uint64_t first_s) {
    struct run *run = named_add(&runs->by_job, job, sizeof *run);
    if (!run)
        return NULL;
    run->first_s = first_s;
    run->next = runs->first;
    return runs->first = run;
}

static struct run *add_aside(struct runs *runs, const struct run *like) {
    struct run *run = malloc(sizeof *run);
    if (!run)
        return NULL;
    *run = *like;
    run->set_aside = true;
    run->next = runs->first;
    return runs->first = run;
}

static struct run *open_earlier(struct runs *runs, const struct run *like) {
    for (struct run *run = runs->first; run; run = run->next)
        if (run->allocated_s == like->allocated_s && strcmp(run->job, like->job) == 0)
            return run;
    return add_aside(runs, like);
}

struct run *runs_open_allocated(struct runs *runs, const char *job,
                                const struct allocation *allocation, uint64_t first_s) {
    uint64_t since_s = allocation->since_ms / 1000;
    struct run *run = runs_find(runs, job);
    if (!run)
        run = runs_add(runs, job, first_s);
    /* A pod's name is never used again. */
    if (run && (!run->allocated_s || job_is_pod(job)))
        run->allocated_s = since_s;
    if (!run || run->allocated_s == since_s)
        return run;
    struct run other = {.next = run->next, .first_s = first_s, .allocated_s = since_s};
    text_copy(other.job, NAME_SIZE, job);
    if (allocation->until_ms && since_s < run->allocated_s)
        return open_earlier(runs, &other);
    if (!add_aside(runs, run))
        return NULL;
    other.first_s += first_s == run->first_s;
    other.unnamed = run->unnamed;
    *run = other;
    return run;
}

struct run *runs_open_other(struct runs *runs, const char *account, uint64_t now_s) {
    for (struct run *run = runs->first; run; run = run->next)
        if (strcmp(run->job, NAME_OTHER) == 0 && strcmp(run->account, account) == 0) {
            run->absent_ns = 0;
            return run;
        }
    runs->last_other_s = max_u64(now_s, runs->last_other_s + 1);
    struct run like = {NAME_OTHER, .first_s = runs->last_other_s};
    text_copy(like.account, sizeof like.account, account);
    return add_aside(runs, &like);
}

void runs_age(struct runs *runs, uint64_t passed_ns) {
    for (struct run **link = &runs->first, *run; (run = *link);) {
        run->absent_ns += passed_ns;
        if (run->absent_ns <= ENDS_AFTER_NS + passed_ns && passed_ns < UINT64_MAX) {
            link = &run->next;
            continue;
        }
        *link = run->next;
        buffer_free(&run->details);
        if (run->set_aside)
            free(run);
        else
            named_remove(&runs->by_job, run);
    }
}

void runs_free(struct runs *runs) {
    runs_age(runs, UINT64_MAX);
}
