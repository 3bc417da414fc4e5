#include "plugin/usage/owner.h"

#include "plugin/journal/line.h"
#include "plugin/usage/logins.h"

#include <string.h>

/* A name from a file must not pass for a reserved one. */
static void name_job(char name[NAME_SIZE], const char *job) {
    name_field(name, "", job);
    if (name_is_reserved(name))
        name_field(name, "x", job);
}

static void take_login(struct ledger_owner *owner, const struct login *login) {
    login_name(owner->names.user, login);
    owner->has_uid = login->has_uid;
    owner->uid = login->uid;
}

static struct ledger_row *open_account(struct ledger *ledger, const struct ledger_owner *owner,
                                       const struct run *run, uint64_t unix_ns) {
    if (run && *run->account)
        return account_open_row(ledger, run->account, unix_ns);
    bool is_nobodys = !run && name_is_reserved(owner->names.user);
    return ledger_open(ledger, ROW_ACCOUNT, is_nobodys ? owner->names.user : NAME_NONE, NULL,
                       unix_ns);
}

static void open_rows(struct ledger_owner *owner, struct ledger *ledger, struct ledger_row *user,
                      struct run *run, const struct source *device) {
    const char *job = run && run->unnamed ? NAME_OTHER : owner->names.job;
    struct ledger_row *rows[CHARGED_KINDS] = {
        user, ledger_open(ledger, ROW_JOB, job, user, device->time_ns),
        open_account(ledger, owner, run, device->time_ns)};
    for (enum row_kind kind = 0; kind < CHARGED_KINDS; kind++)
        text_copy(owner->rows[kind], NAME_SIZE, rows[kind] ? rows[kind]->name : "");
    if (!run)
        return;
    owner->run = run;
    owner->run_s = run->first_s;
    /* Its series would otherwise show its tail as the whole. */
    run->unnamed |= rows[ROW_JOB] && rows[ROW_JOB]->reserved;
    run->absent_ns = 0;
    if (user && !(job_is_pod(job) && strcmp(user->name, NAME_UNKNOWN) == 0))
        ledger_add_info(rows[ROW_JOB], JOB_USER_PREFIX, user->name);
    ledger_add_info(rows[ROW_JOB], JOB_DEVICE_PREFIX, device->instance);
}

struct ledger_owner owner_reserved(struct ledger *ledger, const char *name,
                                   const struct source *device) {
    struct ledger_owner owner = {.has_uid = false};
    text_copy(owner.names.user, NAME_SIZE, name);
    text_copy(owner.names.job, NAME_SIZE, name);
    open_rows(&owner, ledger, ledger_open(ledger, ROW_USER, name, NULL, device->time_ns), NULL,
              device);
    return owner;
}

/* Past the user's allowance the job becomes _other. No user can make up a pod's log folder, so a
 * job in a pod keeps its run, and with that its account. */
static struct run *start_run(struct ledger *ledger, struct event_owner *names,
                             const struct process *process, uint64_t since_s, uint64_t now_s) {
    struct run *run = NULL;
    if (allowances_spend(&ledger->records, names->user, 1, now_s) <= RECORDS_A_DAY ||
        *process->pod_namespace)
        run = runs_add(&ledger->runs, names->job, since_s);
    if (!run)
        text_copy(names->job, NAME_SIZE, NAME_OTHER);
    return run;
}

static void note_process(struct run *run, const struct process *process,
                         const struct login *login) {
    if (!run->user_given || strcmp(run->user.name, login->name) == 0)
        run->user = *login;
    if (!*run->account)
        text_copy(run->account, sizeof run->account, process->pod_namespace);
    if (strcmp(process->job, process->pod) != 0)
        text_copy(run->pod, sizeof run->pod, process->pod);
    else if (!run->details.length)
        line_text(&run->details, KEY_name, process->pod_name);
}

struct ledger_owner owner_of_process(struct ledger *ledger, const struct process *process,
                                     const struct source *device, uint64_t since_s) {
    if (!process->identified)
        return owner_reserved(ledger, NAME_UNKNOWN, device);
    struct ledger_owner owner = {.has_uid = true};
    name_field(owner.names.job, "", *process->job ? process->job : NAME_NONE);
    struct run *run = runs_find(&ledger->runs, owner.names.job);
    struct login login = {.has_uid = true, .uid = process->uid};
    text_copy(login.name, sizeof login.name, process->user);
    login_complete(&login, run, ledger);
    take_login(&owner, &login);
    if (!run && !name_is_reserved(owner.names.job))
        run = start_run(ledger, &owner.names, process, since_s, device->time_ns / SECOND_NS);
    if (run)
        note_process(run, process, &login);
    open_rows(&owner, ledger, login_open_row(ledger, &login, false, device->time_ns), run, device);
    return owner;
}

static struct login login_of(const struct allocation *allocation) {
    struct login login = {.has_uid = allocation->has_uid, .uid = allocation->uid};
    text_copy(login.name, sizeof login.name, allocation->user);
    return login;
}

/* Only the scheduler makes allocations, so each has a run, whatever its user's allowance. */
static struct run *open_run(struct ledger *ledger, const struct allocation *allocation,
                            uint64_t since_s) {
    char job[NAME_SIZE];
    name_job(job, allocation->job);
    return runs_open_allocated(&ledger->runs, job, allocation, since_s);
}

void owner_note_allocation(struct ledger *ledger, const struct allocation *allocation,
                           uint64_t since_s) {
    struct run *run = open_run(ledger, allocation, since_s);
    ledger->allocating = true;
    if (!run)
        return;
    run->user_given = *allocation->user || allocation->has_uid;
    if (run->user_given) {
        struct login login = login_of(allocation);
        login_complete(&login, run, ledger);
        run->user = login;
    }
    if (*allocation->account)
        text_copy(run->account, sizeof run->account, allocation->account);
    run->details.length = 0;
    line_text(&run->details, KEY_cluster, allocation->cluster);
    line_text(&run->details, KEY_partition, allocation->partition);
    line_text(&run->details, KEY_name, allocation->name);
}

struct ledger_owner owner_of_allocation(struct ledger *ledger, const struct allocation *allocation,
                                        const struct source *device, uint64_t since_s) {
    struct ledger_owner owner = {.names.user = NAME_UNKNOWN};
    struct run *run = open_run(ledger, allocation, since_s);
    struct login login = login_of(allocation);
    struct ledger_row *user;
    name_job(owner.names.job, allocation->job);
    login_complete(&login, run, ledger);
    if (*login.name || login.has_uid) {
        take_login(&owner, &login);
        user = login_open_row(ledger, &login, allocation->uid_pending, device->time_ns);
    } else {
        user = ledger_open(ledger, ROW_USER, NAME_UNKNOWN, NULL, device->time_ns);
    }
    open_rows(&owner, ledger, user, run, device);
    return owner;
}

struct ledger_row *owner_row(const struct ledger_owner *owner, const struct ledger *ledger,
                             enum row_kind kind) {
    return rows_find(&ledger->tables[kind], owner->rows[kind]);
}

void owner_is_present(const struct ledger_owner *owner, struct ledger *ledger) {
    struct run *run = runs_find(&ledger->runs, owner->names.job);
    if (run)
        run->absent_ns = 0;
}
