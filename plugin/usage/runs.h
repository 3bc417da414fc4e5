/* The jobs that are on this host now, under their true names. */
#pragma once

#include "plugin/schema/name.h"
#include "plugin/schema/sample.h"

struct login {
    char name[TRUE_NAME_SIZE]; /* empty if unknown */
    bool has_uid;
    uint32_t uid;
};

struct run {
    char job[NAME_SIZE];
    struct run *next;
    bool set_aside; /* runs_find does not give it, and the state file does not have it */
    /* Kept in the state file, for the rest of the boot. Times are Unix times. */
    uint64_t first_s;
    uint64_t allocated_s; /* 0 without an allocation */
    bool unnamed;         /* its series began as _other's */
    struct login user;    /* from its allocation, or else of a process of it */

    uint64_t absent_ns;
    bool user_given;              /* by its allocation */
    char pod[NAME_SIZE];          /* of a batch job that runs inside one */
    char account[TRUE_NAME_SIZE]; /* from its allocation or its pod, as are the details */
    struct buffer details;        /* fields for the journal */
};

struct runs {
    struct run *first;
    void *by_job; /* a search tree */
    uint64_t last_other_s;
};

/* The job's latest run. */
struct run *runs_find(const struct runs *runs, const char *job);
/* NULL without memory. The job must be new. */
struct run *runs_add(struct runs *runs, const char *job, uint64_t first_s);
/* The run that this allocation is, which begins at `first_s` if it is new. One read can meet
 * several runs of a job. NULL without memory. */
struct run *runs_open_allocated(struct runs *runs, const char *job,
                                const struct allocation *allocation, uint64_t first_s);
/* A run of the job _other, which keeps this account's records apart from other accounts'. */
struct run *runs_open_other(struct runs *runs, const char *account, uint64_t now_s);
/* Lets time pass, and forgets the runs that have been absent for ten minutes. */
void runs_age(struct runs *runs, uint64_t passed_ns);
void runs_free(struct runs *runs);

static inline bool job_is_pod(const char *job) {
    return text_starts(job, "pod_");
}
