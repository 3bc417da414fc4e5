#include "plugin/usage/runs.h"

#include "plugin/named.h"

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

void runs_age(struct runs *runs, uint64_t passed_ns) {
    for (struct run **link = &runs->first, *run; (run = *link);) {
        run->absent_ns += passed_ns;
        if (run->absent_ns <= ENDS_AFTER_NS + passed_ns && passed_ns < UINT64_MAX) {
            link = &run->next;
            continue;
        }
        *link = run->next;
        buffer_free(&run->details);
        named_remove(&runs->by_job, run);
    }
}

void runs_free(struct runs *runs) {
    runs_age(runs, UINT64_MAX);
}
