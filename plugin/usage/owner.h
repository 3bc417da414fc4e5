/* Who is charged for a process or an allocation, and under which names. */
#pragma once

#include "plugin/output.h"
#include "plugin/usage/ledger.h"

/* What one user may add to the journal in a day, in jobs and records. Then the job is _other. */
#define RECORDS_A_DAY 50000

struct ledger_owner {
    struct event_owner names; /* the true names, whatever MaxNames says */
    bool has_uid;
    uint32_t uid;
    uint64_t run_s;                      /* tells its run from others of that job; 0 for none */
    const struct run *run;               /* it lasts only for this read */
    char rows[CHARGED_KINDS][NAME_SIZE]; /* the names of the series; empty for none */
};

/* A process takes its run and its account from its job's allocation, so this comes first. A run
 * that is new begins at `since_s`. */
void owner_note_allocation(struct ledger *ledger, const struct allocation *allocation,
                           uint64_t since_s);

/* These open the rows. */
struct ledger_owner owner_of_process(struct ledger *ledger, const struct process *process,
                                     const struct source *device, uint64_t since_s);
struct ledger_owner owner_of_allocation(struct ledger *ledger, const struct allocation *allocation,
                                        const struct source *device, uint64_t since_s);
struct ledger_owner owner_reserved(struct ledger *ledger, const char *name,
                                   const struct source *device);

/* NULL if it has none of that kind. */
struct ledger_row *owner_row(const struct ledger_owner *owner, const struct ledger *ledger,
                             enum row_kind kind);
/* Keeps its job's run from ending. */
void owner_is_present(const struct ledger_owner *owner, struct ledger *ledger);
