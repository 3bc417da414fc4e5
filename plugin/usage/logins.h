/* What a user or an account is called: truly in the journal, and safely in the series. */
#pragma once

#include "plugin/usage/ledger.h"

/* Fills in the name or the uid that a process or an allocation lacks, from its run, which may be
 * NULL, or from earlier use. */
void login_complete(struct login *login, const struct run *run, struct ledger *ledger);
/* For the journal. It is never a reserved name. */
void login_name(char name[TRUE_NAME_SIZE], const struct login *login);
void account_name(char name[TRUE_NAME_SIZE], const char *account);

/* As ledger_open. `uid_pending` is as in struct allocation. */
struct ledger_row *login_open_row(struct ledger *ledger, const struct login *login,
                                  bool uid_pending, uint64_t unix_ns);
struct ledger_row *account_open_row(struct ledger *ledger, const char *account, uint64_t unix_ns);
