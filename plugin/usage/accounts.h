/* Accounts by name: the users, jobs, projects or process names that count against MaxNames. */
#pragma once

#include "plugin/schema/series.h"
#include "plugin/schema/text.h"

/* A project is what a scheduler calls an account. */
enum account_kind { ACCOUNT_USER, ACCOUNT_JOB, ACCOUNT_PROJECT, ACCOUNT_PROCESS, ACCOUNT_KINDS };
#define CHARGED_KINDS ACCOUNT_PROCESS

enum amount { AMOUNT_ENERGY_MJ, AMOUNT_HELD_US, AMOUNT_BUSY_US, AMOUNT_ALLOCATED_US, AMOUNT_COUNT };

/* How much of one device someone has in one read, from 0 to 1. A part counts once. */
struct shares {
    uint32_t allocated_parts, held_parts; /* a bit each */
    double allocated, held, busy;
};

struct account {
    struct account *next; /* in its bucket */

    /* Kept in the state file. */
    struct account *owner; /* the user whose quota it counts against; NULL for none */
    uint64_t used_s;       /* Unix time at which it last had a process */
    uint32_t known;        /* a bit for each amount that some device has had a figure for */
    uint64_t amounts[AMOUNT_COUNT];
    bool has_uid; /* a user whose name came from the directory */
    uint32_t uid;

    uint32_t owned[ACCOUNT_KINDS]; /* names of which it is the owner */
    bool reserved;                 /* it does not count, and is never forgotten */
    bool sent;                 /* it was in the ledger's last dispatch, or has been sent since */
    double memory;             /* added up for one dispatch */
    struct buffer info_series; /* a job's info series: type instances, a line each */

    uint64_t device_read; /* in which it had these: */
    struct shares shares;

    char name[];
};

struct account_table {
    struct account **buckets;
    size_t bucket_count, size;
    size_t counted; /* accounts that are not reserved */
    enum account_kind kind;
};

struct account *accounts_find(const struct account_table *table, const char *name);
/* A zeroed account. The name must be new. NULL without memory. */
struct account *accounts_add(struct account_table *table, const char *name, struct account *owner);

/* Visits every account, and removes those for which `keep` is false. None of these may own any. */
typedef bool account_visit(struct account *account, void *context);
void accounts_sweep(struct account_table *table, account_visit *keep, void *context);
void accounts_free(struct account_table *table);
