#include "plugin/usage/ledger.h"

#include "plugin/output.h"

#include <math.h>
#include <string.h>

#define JOB_LINGERS_S 600
/* So long after its use, and before, a total is sent unchanged. That leaves a known RRD row without
 * use on each side, if rows are of an hour at most and need nine tenths of their time. */
#define USER_LINGERS_S (UINT64_C(115) * 60)
#define TIDY_EVERY_NS (600 * SECOND_NS)
#define USER_LASTS_S (30 * DAY_S)
#define MAX_INFO_BYTES 8192

static const struct {
    const char *plugin, *plural;
} kinds[ROW_KINDS] = {{PLUGIN_USER, "users"},
                      {PLUGIN_JOB, "jobs"},
                      {PLUGIN_ACCOUNT, "accounts"},
                      {PLUGIN_PROCESS, "process names"}};

static const struct {
    enum owner_series_id series;
    uint64_t divisor;
} amounts[AMOUNT_COUNT] = {
    {OWNER_ENERGY, 1}, {OWNER_HELD, 1000}, {OWNER_BUSY, 1000}, {OWNER_ALLOCATED, 1000}};

void ledger_init(struct ledger *ledger, const struct config *config, uint64_t interval_ns) {
    *ledger = (struct ledger){.config = config, .interval_ns = interval_ns};
    for (enum row_kind kind = 0; kind < ROW_KINDS; kind++)
        ledger->tables[kind].kind = kind;
}

void ledger_free(struct ledger *ledger) {
    for (enum row_kind kind = ROW_KINDS; kind--;) /* owners last */
        rows_free(&ledger->tables[kind]);
    runs_free(&ledger->runs);
    allowances_free(&ledger->records);
}

static size_t cap_of(const struct ledger *ledger) {
    return ledger->config->max_names ? ledger->config->max_names : MOST_NAMES;
}

/* One user's churn must leave names for the others. Jobs are rationed only near the cap, since on
 * many hosts they all have one owner. */
static bool has_room(const struct ledger *ledger, enum row_kind kind, const char *name,
                     const struct ledger_row *owner) {
    size_t cap = cap_of(ledger), counted = ledger->tables[kind].counted;
    /* Root in a container can run as any number of nameless uids. */
    if (kind == ROW_USER && text_starts(name, "uid") && text_made_of(name + 3, DIGITS))
        return counted < cap - cap / 4;
    bool had_a_quarter =
        owner && ledger->config->max_names && owner->owned[kind] >= max_u64(cap / 4, 1);
    if (had_a_quarter)
        return kind == ROW_JOB && counted < cap - cap / 10;
    return counted < cap;
}

static void tell_of_cap(struct ledger *ledger, enum row_kind kind, bool reached) {
    complain(&ledger->full[kind], LOG_WARNING, kinds[kind].plural,
             reached ? "MaxNames, or one user's part of it, is used up, so new ones are summed as "
                       "_other. Raise it if the disk has room for their files"
                     : "",
             "old ones have expired, which makes room under MaxNames");
}

struct ledger_row *ledger_open(struct ledger *ledger, enum row_kind kind, const char *name,
                               struct ledger_row *owner, uint64_t unix_ns) {
    struct row_table *table = &ledger->tables[kind];
    bool has_accounts = ledger->allocating || ledger->tables[ROW_ACCOUNT].size;
    if ((kind == ROW_JOB && !ledger->config->report_jobs) ||
        (kind == ROW_ACCOUNT && !has_accounts && name_is_reserved(name)))
        return NULL;
    struct ledger_row *row = rows_find(table, name);
    if (!row && !name_is_reserved(name) && !has_room(ledger, kind, name, owner)) {
        tell_of_cap(ledger, kind, true);
        if (kind == ROW_PROCESS)
            return NULL;
        name = NAME_OTHER;
        row = rows_find(table, name);
    }
    if (!row)
        row = rows_add(table, name, owner);
    if (!row)
        return NULL;
    rows_wake(table, row);
    row->used_s = unix_ns / SECOND_NS;
    return row;
}

static bool belongs_to(const struct ledger_row *row, const char *true_name) {
    return row && row->true_name && strcmp(row->true_name, true_name) == 0;
}

/* Gives the row that it has under such a name, or NULL if the name is free. */
static const struct ledger_row *name_apart(char apart[NAME_SIZE], const struct row_table *table,
                                           const char *name, const char *true_name) {
    for (uint32_t hash = text_hash(true_name);; hash++) {
        char text[2 * NAME_SIZE];
        text_format(text, sizeof text, "%s_%08x", name, hash);
        name_field(apart, "", text);
        const struct ledger_row *row = rows_find(table, apart);
        if (!row || belongs_to(row, true_name))
            return row;
    }
}

struct ledger_row *ledger_open_for(struct ledger *ledger, enum row_kind kind, const char *name,
                                   const char *true_name, uint64_t unix_ns) {
    const struct row_table *table = &ledger->tables[kind];
    const struct ledger_row *usual = rows_find(table, name);
    char apart[NAME_SIZE];
    if (!belongs_to(usual, true_name)) {
        bool is_taken = name_is_reserved(name) || (usual && usual->true_name);
        if (name_apart(apart, table, name, true_name) || is_taken)
            name = apart;
    }
    struct ledger_row *row = ledger_open(ledger, kind, name, NULL, unix_ns);
    if (row && !row->reserved && !row->true_name)
        row->true_name = strdup(true_name);
    return row;
}

static bool is_reported(const struct ledger *ledger, enum row_kind kind) {
    const struct config *config = ledger->config;
    const bool wanted[ROW_KINDS] = {config->report_users, config->report_jobs,
                                    config->report_users || config->report_jobs};
    return wanted[kind] && config_groups(config) & GROUP_BIT(GROUP_PROCESSES);
}

static void send_amounts(const struct ledger_row *row, uint32_t chosen,
                         const struct source *source) {
    for (enum amount which = 0; which < AMOUNT_COUNT; which++) {
        const struct series *series = &owner_series[amounts[which].series];
        if (chosen >> which & 1)
            output_derive(source, series->type, series->instance,
                          row->amounts[which] / amounts[which].divisor);
    }
}

static void send_lead_ins(const struct ledger_row *row, const struct source *source) {
    uint64_t after_ns = source->time_ns - min_u64(USER_LINGERS_S * SECOND_NS, source->time_ns);
    after_ns = max_u64(after_ns, row->sent_ns);
    for (enum amount which = 0; which < AMOUNT_COUNT; which++) {
        const struct series *series = &owner_series[amounts[which].series];
        if (row->known >> which & 1)
            output_derive_again(source, series->type, series->instance,
                                row->amounts[which] / amounts[which].divisor, after_ns);
    }
}

void ledger_charge(struct ledger *ledger, enum row_kind kind, struct ledger_row *row,
                   enum amount which, uint64_t amount) {
    if (!row)
        return;
    rows_wake(&ledger->tables[kind], row);
    /* A store that keeps rates needs the value before this gain, one interval before the next. */
    uint32_t known = row->known | UINT32_C(1) << which;
    if ((!row->sent || known != row->known) && is_reported(ledger, kind)) {
        struct source source = {kinds[kind].plugin, row->name, ledger->sent_ns,
                                ledger->interval_ns};
        if (!row->sent && kind == ROW_JOB)
            send_amounts(row, row->known, &source);
        else if (!row->sent)
            send_lead_ins(row, &source);
        send_amounts(row, known & ~row->known, &source);
    }
    row->sent = row->gained = true;
    row->known = known;
    row->amounts[which] += amount;
}

struct user_search {
    const char *true_name;
    uint32_t uid;
    const struct ledger_row *found;
};

static bool match_user(struct ledger_row *row, void *context) {
    struct user_search *search = context;
    bool matches =
        *search->true_name ? belongs_to(row, search->true_name) : row->uid == search->uid;
    if (row->has_uid && matches && (!search->found || row->used_s > search->found->used_s))
        search->found = row;
    return true;
}

const struct ledger_row *ledger_find_user(struct ledger *ledger, const char *true_name,
                                          uint32_t uid) {
    struct user_search search = {true_name, uid, NULL};
    rows_sweep_awake(&ledger->tables[ROW_USER], match_user, &search);
    if (!search.found)
        rows_sweep_asleep(&ledger->tables[ROW_USER], match_user, &search);
    return search.found;
}

void ledger_add_info(struct ledger_row *job, const char *prefix, const char *text) {
    char name[NAME_SIZE], line[NAME_SIZE + 2];
    if (!job || job->reserved || job->info_series.length > MAX_INFO_BYTES)
        return;
    name_field(name, prefix, text);
    text_format(line, sizeof line, "%s\n", name);
    for (const char *at = job->info_series.bytes; at && (at = strstr(at, line)); at++)
        if (at == job->info_series.bytes || at[-1] == '\n')
            return;
    buffer_add(&job->info_series, line);
}

void ledger_add_memory(struct ledger_row *row, double memory, uint64_t used_ns) {
    if (!row || row->asleep)
        return;
    row->memory += memory;
    row->used_s = max_u64(row->used_s, used_ns / SECOND_NS);
}

static void send_row(const struct ledger *ledger, enum row_kind kind,
                     const struct ledger_row *row) {
    struct source source = {kinds[kind].plugin, row->name, ledger->sent_ns, ledger->interval_ns};
    send_amounts(row, row->known, &source);
    const struct series *memory = &owner_series[OWNER_MEMORY],
                        *sum = &owner_series[OWNER_ENERGY_WH];
    output_gauge(&source, memory->type, memory->instance, row->memory);
    if (kind == ROW_JOB && row->known >> AMOUNT_ENERGY_MJ & 1)
        output_sum(&source, sum->type, sum->instance,
                   (double)row->amounts[AMOUNT_ENERGY_MJ] / 3.6e6);
    for (const char *line = row->info_series.bytes, *end; line && (end = strchr(line, '\n'));
         line = end + 1) {
        char name[NAME_SIZE];
        text_copy(name, (size_t)(end - line) + 1, line);
        output_gauge(&source, "gauge", name, 1);
    }
}

struct sweep {
    struct ledger *ledger;
    enum row_kind kind;
    bool full, memory_known, tidies;
};

static bool has_expired(const struct sweep *sweep, const struct ledger_row *row,
                        uint64_t unused_s) {
    bool capped = sweep->ledger->config->max_names;
    if (row->reserved || row->owned[ROW_JOB] || row->owned[ROW_PROCESS])
        return false;
    /* A user's totals are worth keeping for as long as nobody needs the place. */
    if (sweep->kind == ROW_USER || sweep->kind == ROW_ACCOUNT)
        return sweep->full && unused_s >= USER_LASTS_S;
    uint64_t name_lasts_s = max_u64(sweep->ledger->config->name_days * DAY_S, JOB_LINGERS_S);
    bool holds_no_place = !capped && (sweep->full || sweep->kind == ROW_PROCESS);
    return unused_s > (holds_no_place ? JOB_LINGERS_S : name_lasts_s);
}

static uint64_t unused_for_s(const struct ledger *ledger, const struct ledger_row *row) {
    uint64_t now_s = ledger->sent_ns / SECOND_NS, unused_s = now_s - min_u64(row->used_s, now_s);
    /* However long the interval, a job's last total goes out. */
    return unused_s <= 2 * ledger->interval_ns / SECOND_NS ? 0 : unused_s;
}

/* The latest that an earlier collectd can have sent it. Version 0.1.0, which kept no true name,
 * never stopped. */
static uint64_t sent_before_start_ns(const struct ledger *ledger, const struct ledger_row *row) {
    uint64_t lingered_ns = (row->used_s + USER_LINGERS_S) * SECOND_NS + 3 * ledger->interval_ns;
    return row->true_name ? min_u64(lingered_ns, ledger->sent_ns) : ledger->sent_ns;
}

static bool send_or_expire(struct ledger_row *row, void *context) {
    const struct sweep *sweep = context;
    struct ledger *ledger = sweep->ledger;
    row->used_s =
        min_u64(row->used_s, ledger->sent_ns / SECOND_NS); /* the clock may have gone back */
    uint64_t unused_s = unused_for_s(ledger, row);
    if (has_expired(sweep, row, unused_s))
        return false;
    bool lasts = sweep->kind == ROW_USER || sweep->kind == ROW_ACCOUNT;
    bool is_present =
        row->reserved || row->gained || unused_s <= (lasts ? USER_LINGERS_S : JOB_LINGERS_S);
    row->sent = is_present && is_reported(ledger, sweep->kind);
    if (!sweep->memory_known)
        row->memory = (double)NAN;
    if (row->sent) {
        send_row(ledger, sweep->kind, row);
        row->sent_ns = ledger->sent_ns;
    } else {
        buffer_free(&row->info_series);
    }
    if (!row->sent_ns)
        row->sent_ns = sent_before_start_ns(ledger, row);
    row->memory = 0;
    row->gained = false;
    /* Rows fall asleep together, since the state file must then be synced. */
    row->asleep = !is_present && sweep->tidies;
    ledger->sleeps += row->asleep;
    return true;
}

static bool has_not_expired(struct ledger_row *row, void *context) {
    const struct sweep *sweep = context;
    return !has_expired(sweep, row, unused_for_s(sweep->ledger, row));
}

static void sweep_table(struct ledger *ledger, enum row_kind kind, bool memory_known, bool tidies) {
    struct row_table *table = &ledger->tables[kind];
    size_t before = table->counted;
    struct sweep sweep = {ledger, kind, before >= cap_of(ledger), memory_known, tidies};
    if (tidies || sweep.full != ledger->was_full[kind])
        rows_sweep_asleep(table, has_not_expired, &sweep);
    ledger->was_full[kind] = sweep.full;
    rows_sweep_awake(table, send_or_expire, &sweep);
    /* Not at each expiry, or a full table would log for every name that it takes in turn. */
    if (table->counted < before && table->counted <= cap_of(ledger) / 8)
        tell_of_cap(ledger, kind, false);
}

bool ledger_is_due(const struct ledger *ledger, uint64_t unix_ns) {
    return unix_ns - ledger->sent_ns >= least_step_ns(ledger->interval_ns);
}

void ledger_send(struct ledger *ledger, uint64_t unix_ns, bool memory_known) {
    bool goes_on = ledger->sent_ns && unix_ns > ledger->sent_ns;
    runs_age(&ledger->runs, goes_on ? unix_ns - ledger->sent_ns : 0);
    ledger->sent_ns = unix_ns;
    bool tidies = !goes_on || unix_ns - ledger->tidied_ns >= TIDY_EVERY_NS;
    if (tidies)
        ledger->tidied_ns = unix_ns;
    for (enum row_kind kind = ROW_KINDS; kind--;)
        sweep_table(ledger, kind, memory_known, tidies);
}
