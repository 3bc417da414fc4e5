#include "plugin/usage/owner.h"

#include "plugin/journal/line.h"

#include <string.h>

/* The uid keeps a user from getting a reserved name, or another's by being made safe. While the
 * directory gives no name, the one that it gave before holds. */
static void name_user(char name[NAME_SIZE], const char *login, uint32_t uid,
                      struct ledger *ledger) {
    char text[2 * NAME_SIZE];
    const struct ledger_row *known = *login ? NULL : ledger_find_uid(ledger, uid);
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
static struct run *open_run(struct ledger *ledger, struct event_owner *names, uint64_t since_s,
                            const struct source *device) {
    struct run *run = runs_find(&ledger->runs, names->job);
    if (run || name_is_reserved(names->job))
        return run;
    if (allowances_spend(&ledger->records, names->user, 1, device->time_ns / SECOND_NS) <=
        RECORDS_A_DAY)
        run = runs_add(&ledger->runs, names->job, since_s);
    if (!run)
        text_copy(names->job, NAME_SIZE, NAME_OTHER);
    return run;
}

static void open_rows(struct ledger_owner *owner, struct ledger *ledger, struct run *run,
                      const struct source *device) {
    const char *job = run && run->unnamed ? NAME_OTHER : owner->names.job;
    const char *account = run && *run->account ? run->account : NAME_NONE;
    if (name_is_reserved(owner->names.user) && !run)
        account = owner->names.user;
    struct ledger_row *rows[CHARGED_KINDS] = {
        ledger_open(ledger, ROW_USER, owner->names.user, NULL, device->time_ns)};
    rows[ROW_JOB] = ledger_open(ledger, ROW_JOB, job, rows[ROW_USER], device->time_ns);
    rows[ROW_ACCOUNT] = ledger_open(ledger, ROW_ACCOUNT, account, NULL, device->time_ns);
    for (enum row_kind kind = 0; kind < CHARGED_KINDS; kind++)
        text_copy(owner->rows[kind], NAME_SIZE, rows[kind] ? rows[kind]->name : "");
    if (!run)
        return;
    /* Its series would otherwise show its tail as the whole. */
    run->unnamed |= rows[ROW_JOB] && rows[ROW_JOB]->reserved;
    run->absent_ns = 0;
    if (rows[ROW_USER])
        ledger_add_info(rows[ROW_JOB], JOB_USER_PREFIX, rows[ROW_USER]->name);
    ledger_add_info(rows[ROW_JOB], JOB_DEVICE_PREFIX, device->instance);
}

struct ledger_owner owner_reserved(struct ledger *ledger, const char *name,
                                   const struct source *device) {
    struct ledger_owner owner;
    text_copy(owner.names.user, NAME_SIZE, name);
    text_copy(owner.names.job, NAME_SIZE, name);
    open_rows(&owner, ledger, NULL, device);
    return owner;
}

struct ledger_owner owner_of_process(struct ledger *ledger, const struct process *process,
                                     const struct source *device, uint64_t since_s) {
    struct ledger_owner owner;
    if (!process->identified)
        return owner_reserved(ledger, NAME_UNKNOWN, device);
    name_user(owner.names.user, process->user, process->uid, ledger);
    name_field(owner.names.job, "", *process->job ? process->job : NAME_NONE);
    struct run *run = open_run(ledger, &owner.names, since_s, device);
    if (run)
        text_copy(run->user, NAME_SIZE, owner.names.user);
    open_rows(&owner, ledger, run, device);
    struct ledger_row *user = owner_row(&owner, ledger, ROW_USER);
    if (user && !user->reserved && *process->user) {
        user->has_uid = true;
        user->uid = process->uid;
    }
    return owner;
}

static struct run *run_of_allocation(struct ledger *ledger, const struct allocation *allocation,
                                     struct event_owner *names, const struct source *device,
                                     uint64_t since_s) {
    *names = (struct event_owner){.user = NAME_UNKNOWN};
    name_unreserved(names->job, allocation->job);
    if (allocation->has_uid)
        name_user(names->user, allocation->user, allocation->uid, ledger);
    else if (*allocation->user)
        name_unreserved(names->user, allocation->user);
    return open_run(ledger, names, since_s, device);
}

void owner_note_allocation(struct ledger *ledger, const struct allocation *allocation,
                           const struct source *device, uint64_t since_s) {
    struct event_owner names;
    struct run *run = run_of_allocation(ledger, allocation, &names, device, since_s);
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
    line_text(&run->details, KEY_account, run->account);
    line_text(&run->details, KEY_cluster, allocation->cluster);
    line_text(&run->details, KEY_partition, allocation->partition);
    line_text(&run->details, KEY_name, allocation->name);
}

struct ledger_owner owner_of_allocation(struct ledger *ledger, const struct allocation *allocation,
                                        const struct source *device, uint64_t since_s) {
    struct ledger_owner owner;
    struct run *run = run_of_allocation(ledger, allocation, &owner.names, device, since_s);
    if (run && *run->user && name_is_reserved(owner.names.user)) /* a pod has no user of its own */
        text_copy(owner.names.user, NAME_SIZE, run->user);
    open_rows(&owner, ledger, run, device);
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
