#include "plugin/usage/party.h"

#include "plugin/journal/line.h"

#include <string.h>

/* The uid keeps a user from getting a reserved name, or another's by being made safe. While the
 * directory gives no name, the one that it gave before holds. */
static void name_user(char name[NAME_SIZE], const char *login, uint32_t uid,
                      struct ledger *ledger) {
    char text[2 * NAME_SIZE];
    const struct account *known = *login ? NULL : ledger_find_uid(ledger, uid);
    name_field(name, "", known ? known->name : login);
    if (known || (*name && *name != '_' && strcmp(name, login) == 0))
        return;
    text_format(text, sizeof text, *name ? "%s_%u" : "%suid%u", login, uid);
    name_field(name, "", text);
}

/* A name from a file must not pass for a reserved one. */
static void name_unreserved(char name[NAME_SIZE], const char *text) {
    name_field(name, name_is_reserved(text) ? "x" : "", text);
}

/* NULL for a reserved name, and then past the user's allowance the job becomes _other. */
static struct run *open_run(struct ledger *ledger, struct event_owner *owner, uint64_t since_s,
                            const struct source *device) {
    struct run *run = runs_find(&ledger->runs, owner->job);
    if (run || name_is_reserved(owner->job))
        return run;
    if (runs_spend(&ledger->runs, owner->user, 1, device->time_ns / SECOND_NS) <= RECORDS_A_DAY)
        run = runs_add(&ledger->runs, owner->job, since_s);
    if (!run)
        text_copy(owner->job, NAME_SIZE, NAME_OTHER);
    return run;
}

static void open_accounts(struct party *party, struct ledger *ledger, struct run *run,
                          const struct source *device) {
    const char *job = run && run->unnamed ? NAME_OTHER : party->owner.job;
    const char *project = run && *run->account ? run->account : NAME_NONE;
    if (name_is_reserved(party->owner.user) && !run)
        project = party->owner.user;
    struct account *accounts[CHARGED_KINDS] = {
        ledger_open(ledger, ACCOUNT_USER, party->owner.user, NULL, device->time_ns)};
    accounts[ACCOUNT_JOB] =
        ledger_open(ledger, ACCOUNT_JOB, job, accounts[ACCOUNT_USER], device->time_ns);
    accounts[ACCOUNT_PROJECT] =
        ledger_open(ledger, ACCOUNT_PROJECT, project, NULL, device->time_ns);
    for (enum account_kind kind = 0; kind < CHARGED_KINDS; kind++)
        text_copy(party->accounts[kind], NAME_SIZE, accounts[kind] ? accounts[kind]->name : "");
    if (!run)
        return;
    /* Its series would otherwise show its tail as the whole. */
    run->unnamed |= accounts[ACCOUNT_JOB] && accounts[ACCOUNT_JOB]->reserved;
    run->absent_ns = 0;
    if (accounts[ACCOUNT_USER])
        ledger_add_info(accounts[ACCOUNT_JOB], JOB_USER_PREFIX, accounts[ACCOUNT_USER]->name);
    ledger_add_info(accounts[ACCOUNT_JOB], JOB_DEVICE_PREFIX, device->instance);
}

struct party party_reserved(struct ledger *ledger, const char *name, const struct source *device) {
    struct party party;
    text_copy(party.owner.user, NAME_SIZE, name);
    text_copy(party.owner.job, NAME_SIZE, name);
    open_accounts(&party, ledger, NULL, device);
    return party;
}

struct party party_of_process(struct ledger *ledger, const struct process *process,
                              const struct source *device, uint64_t since_s) {
    struct party party;
    if (!process->identified)
        return party_reserved(ledger, NAME_UNKNOWN, device);
    name_user(party.owner.user, process->user, process->uid, ledger);
    name_field(party.owner.job, "", *process->job ? process->job : NAME_NONE);
    struct run *run = open_run(ledger, &party.owner, since_s, device);
    if (run)
        text_copy(run->user, NAME_SIZE, party.owner.user);
    open_accounts(&party, ledger, run, device);
    struct account *user = party_account(&party, ledger, ACCOUNT_USER);
    if (user && !user->reserved && *process->user) {
        user->has_uid = true;
        user->uid = process->uid;
    }
    return party;
}

static struct run *run_of_allocation(struct ledger *ledger, const struct allocation *allocation,
                                     struct event_owner *owner, const struct source *device,
                                     uint64_t since_s) {
    *owner = (struct event_owner){.user = NAME_UNKNOWN};
    name_unreserved(owner->job, allocation->job);
    if (allocation->has_uid)
        name_user(owner->user, allocation->user, allocation->uid, ledger);
    else if (*allocation->user)
        name_unreserved(owner->user, allocation->user);
    return open_run(ledger, owner, since_s, device);
}

void party_note_allocation(struct ledger *ledger, const struct allocation *allocation,
                           const struct source *device, uint64_t since_s) {
    struct event_owner owner;
    struct run *run = run_of_allocation(ledger, allocation, &owner, device, since_s);
    ledger->allocating = true;
    if (!run)
        return;
    if (run->allocated_s && run->allocated_s != allocation->since_s) { /* a requeue */
        run->first_s = max_u64(since_s, run->first_s + 1);
        *run->user = '\0';
    }
    run->allocated_s = allocation->since_s;
    name_unreserved(run->account, allocation->account);
    run->details.length = 0;
    line_text(&run->details, "account", run->account);
    line_text(&run->details, "cluster", allocation->cluster);
    line_text(&run->details, "partition", allocation->partition);
    line_text(&run->details, "name", allocation->name);
}

struct party party_of_allocation(struct ledger *ledger, const struct allocation *allocation,
                                 const struct source *device, uint64_t since_s) {
    struct party party;
    struct run *run = run_of_allocation(ledger, allocation, &party.owner, device, since_s);
    if (run && *run->user && name_is_reserved(party.owner.user)) /* a pod has no user of its own */
        text_copy(party.owner.user, NAME_SIZE, run->user);
    open_accounts(&party, ledger, run, device);
    return party;
}

struct account *party_account(const struct party *party, const struct ledger *ledger,
                              enum account_kind kind) {
    return accounts_find(&ledger->tables[kind], party->accounts[kind]);
}

void party_is_present(const struct party *party, struct ledger *ledger) {
    struct run *run = runs_find(&ledger->runs, party->owner.job);
    if (run)
        run->absent_ns = 0;
}
