/* What each user and job of this host has used, across all backends. */
#pragma once

#include "plugin/complaint.h"
#include "plugin/config.h"
#include "plugin/journal/allowance.h"
#include "plugin/usage/rows.h"
#include "plugin/usage/runs.h"

struct ledger {
    struct row_table tables[ROW_KINDS];
    struct runs runs;
    struct allowances records; /* the runs and records that each user has started */
    bool allocating;           /* this host has had an allocation */
    const struct config *config;
    uint64_t interval_ns;
    uint64_t sent_ns;         /* Unix time of the last dispatch */
    uint64_t tidied_ns;       /* the same, of the last that looked at the rows that are asleep */
    uint64_t sleeps;          /* how often a row has fallen asleep */
    bool was_full[ROW_KINDS]; /* at the last dispatch */
    uint64_t device_reads;    /* numbers them, for struct ledger_row */
    struct complaint full[ROW_KINDS];
};

void ledger_init(struct ledger *ledger, const struct config *config, uint64_t interval_ns);
void ledger_free(struct ledger *ledger);

/* Finds or opens a row, and notes its use. Past the cap that is _other's, or for a process
 * name NULL. Also NULL without memory, or for a kind that is not kept; the functions below
 * take that. */
struct ledger_row *ledger_open(struct ledger *ledger, enum row_kind kind, const char *name,
                               struct ledger_row *owner, uint64_t unix_ns);
/* The same for a user or an account. It gets the series' `name` unless another true name has that,
 * and then one that ends in a hash. */
struct ledger_row *ledger_open_for(struct ledger *ledger, enum row_kind kind, const char *name,
                                   const char *true_name, uint64_t unix_ns);
void ledger_charge(struct ledger *ledger, enum row_kind kind, struct ledger_row *row,
                   enum amount which, uint64_t amount);
/* The user with a uid who last had this true name, or if that is empty, this uid. NULL for none. */
const struct ledger_row *ledger_find_user(struct ledger *ledger, const char *true_name,
                                          uint32_t uid);
/* Gives a job the series gauge-PREFIXTEXT. */
void ledger_add_info(struct ledger_row *job, const char *prefix, const char *text);

/* False just after a dispatch. The first must come before any charge. */
bool ledger_is_due(const struct ledger *ledger, uint64_t unix_ns);
/* Before each dispatch, for the user and the job of each process in a list. `used_ns` is the Unix
 * time, or 0 if the process may have ended. */
void ledger_add_memory(struct ledger_row *row, double memory, uint64_t used_ns);
/* Dispatches the rows, and forgets those whose time is up.  */
void ledger_send(struct ledger *ledger, uint64_t unix_ns, bool memory_known);
