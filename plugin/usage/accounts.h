/* Accounts by name: the users, the jobs or the process names that count against MaxNames. */
#pragma once

#include "plugin/schema/series.h"
#include "plugin/schema/text.h"

enum book_kind { BOOK_USERS, BOOK_JOBS, BOOK_PROCESSES, BOOK_COUNT };

enum tally { TALLY_ENERGY_MJ, TALLY_HELD_US, TALLY_BUSY_US, TALLY_COUNT };

struct account {
    struct account *next; /* in its bucket */

    /* Kept in the state file. */
    struct account *owner; /* the user whose quota it counts against; NULL for none */
    uint64_t used_s;       /* Unix time at which it last had a process */
    uint32_t known;        /* a bit for each tally that some device has had a figure for */
    uint64_t tallies[TALLY_COUNT];

    uint32_t owned[BOOK_COUNT]; /* names of which it is the owner */
    bool reserved;              /* it does not count, and is never forgotten */
    bool sent;                  /* it was in the ledger's last dispatch, or has been sent since */
    double memory;              /* added up for one dispatch */
    struct buffer facts;        /* a job's info series: type instances, a line each */

    /* What it has been charged for the device at hand. */
    struct visit {
        uint64_t number;
        uint32_t parts;
        double held, busy;
    } visit;

    char name[];
};

struct book {
    struct account **buckets;
    size_t bucket_count, size;
    size_t counted; /* accounts that are not reserved */
    enum book_kind kind;
};

struct account *book_find(const struct book *book, const char *name);
/* A zeroed account. The name must be new. NULL without memory. */
struct account *book_add(struct book *book, const char *name, struct account *owner);

/* Visits every account, and removes those for which `keep` is false. None of these may own any. */
typedef bool account_visit(struct account *account, void *context);
void book_sweep(struct book *book, account_visit *keep, void *context);
void book_free(struct book *book);
