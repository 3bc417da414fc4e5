/* The ledger's rows: the users, jobs, accounts and process names that count against MaxNames. */
#pragma once

#include "plugin/schema/series.h"
#include "plugin/schema/text.h"

enum row_kind { ROW_USER, ROW_JOB, ROW_ACCOUNT, ROW_PROCESS, ROW_KINDS };
#define CHARGED_KINDS ROW_PROCESS

enum amount { AMOUNT_ENERGY_MJ, AMOUNT_HELD_US, AMOUNT_BUSY_US, AMOUNT_ALLOCATED_US, AMOUNT_COUNT };

/* How much of one device someone holds in one read, from 0 to 1. A part counts once. */
struct shares {
    uint32_t parts; /* a bit each */
    double held, busy;
};

struct ledger_row {
    struct ledger_row *next; /* in its bucket */
    struct ledger_row *next_awake;

    /* Kept in the state file. */
    struct ledger_row *owner; /* the user whose quota it counts against; NULL for none */
    uint64_t used_s;          /* Unix time at which it last had a process */
    uint32_t known;           /* a bit for each amount that some device has had a figure for */
    uint64_t amounts[AMOUNT_COUNT];
    bool has_uid; /* a user whose name came from the directory */
    uint32_t uid;
    char *true_name; /* whose series these are; NULL for a job, or until its owner comes again */

    uint32_t owned[ROW_KINDS]; /* names of which it is the owner */
    bool reserved;             /* it does not count, and is never forgotten */
    bool sent;                 /* it was in the ledger's last dispatch, or has been sent since */
    bool gained;               /* since that dispatch */
    bool asleep;               /* it is not sent and does not change, so reads pass over it */
    uint64_t sent_ns;          /* Unix time of its last values */
    double memory;             /* added up for one dispatch */
    struct buffer info_series; /* a job's info series: type instances, a line each */

    uint64_t device_read; /* in which it had these: */
    struct shares shares;

    char name[];
};

struct row_table {
    struct ledger_row **buckets;
    size_t bucket_count, size;
    size_t counted; /* rows that are not reserved */
    enum row_kind kind;
    struct ledger_row *first_awake;
    /* The state file's lines for the rows that are asleep. It is emptied when those change. */
    struct buffer asleep_text;
};

struct ledger_row *rows_find(const struct row_table *table, const char *name);
/* A zeroed row. The name must be new. NULL without memory. */
struct ledger_row *rows_add(struct row_table *table, const char *name, struct ledger_row *owner);

/* Before a row is changed. */
void rows_wake(struct row_table *table, struct ledger_row *row);

/* These visit the rows that are awake or asleep, and remove those for which `keep` is false. None
 * of those may own any. `keep` may put a row to sleep. */
typedef bool row_visit(struct ledger_row *row, void *context);
void rows_sweep_awake(struct row_table *table, row_visit *keep, void *context);
void rows_sweep_asleep(struct row_table *table, row_visit *keep, void *context);
void rows_free(struct row_table *table);
