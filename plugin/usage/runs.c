#include "plugin/usage/runs.h"

#include <search.h>
#include <stdlib.h>
#include <string.h>

#define ENDS_AFTER_NS (600 * SECOND_NS)
#define DAY_S 86400

struct allowance {
    char who[2 * NAME_SIZE];
    uint64_t used;
};

/* A run and an allowance both start with their name. */
static int by_name(const void *a, const void *b) {
    return strcmp(a, b);
}

static void *find(void *const *tree, const char *name) {
    void **node = tfind(name, tree, by_name);
    return node ? *node : NULL;
}

static void *add(void **tree, const char *name, size_t size) {
    char *item = calloc(1, size);
    if (item && tsearch(memcpy(item, name, strlen(name) + 1), tree, by_name))
        return item;
    free(item);
    return NULL;
}

struct run *runs_find(const struct runs *runs, const char *job) {
    return find(&runs->by_job, job);
}

struct run *runs_add(struct runs *runs, const char *job, uint64_t first_s) {
    struct run *run = add(&runs->by_job, job, sizeof *run);
    if (!run)
        return NULL;
    run->first_s = first_s;
    run->next = runs->first;
    return runs->first = run;
}

void runs_age(struct runs *runs, uint64_t passed_ns) {
    for (struct run **link = &runs->first, *run; (run = *link);) {
        run->absent_ns += passed_ns;
        if (run->absent_ns <= ENDS_AFTER_NS + passed_ns && passed_ns < UINT64_MAX) {
            link = &run->next;
            continue;
        }
        *link = run->next;
        tdelete(run, &runs->by_job, by_name);
        buffer_free(&run->details);
        free(run);
    }
}

void runs_free(struct runs *runs) {
    runs_age(runs, UINT64_MAX);
    tdestroy(runs->allowances, free);
    runs->allowances = NULL;
}

uint64_t runs_spend(struct runs *runs, const char *who, uint64_t amount, uint64_t now_s) {
    if (now_s / DAY_S != runs->day) {
        tdestroy(runs->allowances, free);
        runs->allowances = NULL;
        runs->day = now_s / DAY_S;
    }
    struct allowance *allowance = find(&runs->allowances, who);
    if (!allowance)
        allowance = add(&runs->allowances, who, sizeof *allowance);
    return allowance ? allowance->used += amount : 0;
}
