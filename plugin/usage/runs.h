/* The jobs that are on this host now, under their true names. */
#pragma once

#include "plugin/schema/name.h"
#include "plugin/schema/text.h"

struct run {
    char job[NAME_SIZE];
    struct run *next;
    /* Kept in the state file, for the rest of the boot. Times are Unix times. */
    uint64_t first_s;
    uint64_t allocated_s; /* 0 without an allocation */
    bool unnamed;         /* its series began as _other's */

    uint64_t absent_ns;
    char user[NAME_SIZE];    /* of a process of it */
    char account[NAME_SIZE]; /* from its allocation, as are the details */
    struct buffer details;   /* fields for the journal */
};

struct runs {
    struct run *first;
    void *by_job; /* a search tree */
};

struct run *runs_find(const struct runs *runs, const char *job);
/* NULL without memory. The job must be new. */
struct run *runs_add(struct runs *runs, const char *job, uint64_t first_s);
/* Lets time pass, and forgets the runs that have been absent for ten minutes. */
void runs_age(struct runs *runs, uint64_t passed_ns);
void runs_free(struct runs *runs);
