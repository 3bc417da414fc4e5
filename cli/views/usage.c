/* Who used the energy and the devices' time. */
#include "cli/draw/format.h"
#include "cli/draw/table.h"
#include "cli/views/views.h"

#include <stdlib.h>
#include <string.h>

#define HOUR_MS 3.6e6
#define KWH_MJ 3.6e9

enum { KWH, HELD_HOURS, BUSY_HOURS, AMOUNT_COUNT };

/* One user or job: on one host, and after `merge` on all. */
struct usage_row {
    char name[FILE_NAME_SIZE], user[NAME_SIZE];
    double amounts[AMOUNT_COUNT];
    double coverage; /* summed over `hosts` */
    int hosts;
    int64_t lag_s; /* if it was summed from rows */
};

struct usage_rows {
    struct usage_row *accounts;
    size_t count;
};

static const struct {
    enum owner_series_id id;
    double per_unit;
} totals[AMOUNT_COUNT] = {{OWNER_ENERGY, KWH_MJ}, {OWNER_HELD, HOUR_MS}, {OWNER_BUSY, HOUR_MS}};

/* False if no row of the window is known. */
static bool sum_rows(const struct folder *folder, const struct arguments *arguments,
                     struct usage_row *account) {
    account->coverage = UNKNOWN;
    for (size_t i = 0; i < AMOUNT_COUNT; i++) {
        struct rrd rrd;
        account->amounts[i] = UNKNOWN;
        if (!folder_rrd(folder, "", owner_series[totals[i].id].name, &rrd))
            continue;
        struct bucket rate = rrd_span(&rrd, RRD_AVERAGE, arguments->from, arguments->to);
        account->lag_s = rrd_lag_s(&rrd, arguments->to);
        rrd_release(&rrd);
        account->amounts[i] = rate.value * rate.known_s / totals[i].per_unit;
        if (rate.known_s > 0)
            account->coverage =
                fmin(account->coverage, rate.known_s / (double)(arguments->to - arguments->from));
    }
    return !isnan(account->coverage);
}

static double last_value(const struct folder *folder, enum owner_series_id id, int64_t *updated) {
    struct rrd rrd;
    if (!folder_rrd(folder, "", owner_series[id].name, &rrd))
        return UNKNOWN;
    rrd_release(&rrd);
    *updated = (int64_t)max_u64(*updated, rrd.updated);
    return rrd.last;
}

/* The whole totals, of a job that ran at some time in the window. */
static bool read_job(const struct folder *folder, const struct arguments *arguments,
                     struct usage_row *account) {
    int64_t updated = 0;
    double *amounts = account->amounts;
    amounts[KWH] = last_value(folder, OWNER_ENERGY_WH, &updated) / 1000;
    for (size_t i = 0; i < AMOUNT_COUNT; i++)
        if (i != KWH || isnan(amounts[KWH]))
            amounts[i] = last_value(folder, totals[i].id, &updated) / totals[i].per_unit;
    account->coverage = UNKNOWN;
    struct usage_row rows;
    if (updated <= arguments->from)
        return false;
    if (!sum_rows(folder, arguments, &rows)) /* too young or too short for a row */
        return !arguments->until || updated <= arguments->until;
    if (rows.amounts[KWH] > 0 || rows.amounts[HELD_HOURS] > 0)
        return true;
    /* Its totals are sent for a while after its end. It ended earlier only if rows there say so. */
    struct arguments before = {.from = arguments->from - 3600, .to = arguments->from};
    return !sum_rows(folder, &before, &rows);
}

/* Names the job's users, and says whether `wanted` is among them or NULL. */
static bool read_users(const struct folder *folder, const char *wanted, struct usage_row *account) {
    struct names users = folder_list(folder, "gauge-" JOB_USER_PREFIX, ".rrd");
    bool found = !wanted;
    for (size_t i = 0; i < users.count; i++) {
        found |= wanted && strcmp(users.items[i], wanted) == 0;
        text_list_add(account->user, sizeof account->user, users.items[i]);
    }
    text_printable(account->user, sizeof account->user, account->user);
    free(users.items);
    return found;
}

static void read_host(struct usage_rows *usage, const struct folder *host,
                      const struct arguments *arguments) {
    const char *prefix = (arguments->by == BY_JOB) ? PLUGIN_JOB "-" : PLUGIN_USER "-";
    struct names names = folder_list(host, prefix, "");
    for (size_t i = 0; i < names.count; i++) {
        struct usage_row account = {.hosts = 1};
        struct folder folder;
        if (!folder_open(&folder, host, prefix, names.items[i]))
            continue;
        text_printable(account.name, sizeof account.name, names.items[i]);
        /* _idle and the like never end, so only the window's share of them means anything. */
        bool is_job = (arguments->by == BY_JOB) && *account.name != '_';
        if ((is_job ? read_job : sum_rows)(&folder, arguments, &account) &&
            ((arguments->by == BY_JOB)
                 ? read_users(&folder, arguments->user, &account)
                 : !arguments->user || strcmp(arguments->user, account.name) == 0))
            *APPEND(usage->accounts, usage->count) = account;
        folder_close(&folder);
    }
    free(names.items);
}

static int by_name(const void *a, const void *b) {
    return strcmp(((const struct usage_row *)a)->name, ((const struct usage_row *)b)->name);
}

static int largest_first(const void *left, const void *right) {
    const struct usage_row *a = left, *b = right;
    int order = descending(a->amounts[KWH], b->amounts[KWH]);
    return order ? order : by_name(a, b);
}

static void add_account(struct usage_row *sum, const struct usage_row *term) {
    for (size_t i = 0; i < AMOUNT_COUNT; i++)
        sum->amounts[i] = add_known(sum->amounts[i], term->amounts[i]);
    sum->coverage += term->coverage;
    sum->hosts += term->hosts;
}

static void merge(struct usage_rows *usage) {
    struct usage_row *accounts = usage->accounts;
    size_t kept = 0;
    qsort(accounts, usage->count, sizeof *accounts, by_name);
    for (size_t i = 0; i < usage->count; i++)
        if (kept && by_name(&accounts[kept - 1], &accounts[i]) == 0)
            add_account(&accounts[kept - 1], &accounts[i]);
        else
            accounts[kept++] = accounts[i];
    usage->count = kept;
    qsort(accounts, usage->count, sizeof *accounts, largest_first);
}

static void add_amounts(struct table *table, enum style style, const struct usage_row *account) {
    table_text(table, style == STYLE_PLAIN ? STYLE_BOLD : style, account->name);
    for (size_t i = 0; i < AMOUNT_COUNT; i++)
        table_number(table, style, account->amounts[i]);
}

static void print_usage(const struct usage_rows *usage, const struct arguments *arguments) {
    bool jobs = (arguments->by == BY_JOB);
    const struct column columns[] = {
        {jobs ? "JOB" : "USER", "name", NULL, 12}, {"kWh", "kwh", "kWh", 0},
        {"HELD h", "held_hours", "h", 0},          {"BUSY h", "busy_hours", "h", 0},
        {"COVERAGE", "coverage", "share", 0},      {"HOSTS", "hosts", "#", 0},
        {"USER", jobs ? "user" : NULL, NULL, 8}};
    struct table table = TABLE_OF(columns);
    struct usage_row total = {"total", .amounts = {UNKNOWN, UNKNOWN, UNKNOWN}};
    for (const struct usage_row *it = usage->accounts; it < usage->accounts + usage->count; it++) {
        enum style style = *it->name == '_' ? STYLE_DIM : STYLE_PLAIN;
        double coverage = it->coverage / it->hosts;
        add_amounts(&table, style, it);
        table_number(&table, coverage < 0.9 ? STYLE_WARN : style, coverage);
        table_number(&table, style, it->hosts);
        table_text(&table, style, it->user);
        add_account(&total, it);
    }
    if (arguments->output == OUTPUT_JSON) {
        struct json json = {0};
        json_open(&json, NULL, '{');
        json_number(&json, "from", (double)arguments->from);
        json_number(&json, "to", (double)arguments->to);
        table_json(&table, &json, "usage");
        puts("}");
    } else if (arguments->output == OUTPUT_CSV) {
        table_csv(&table);
    } else {
        add_amounts(&table, STYLE_ACCENT, &total);
        while (table.field_count % table.column_count)
            table_text(&table, STYLE_PLAIN, "");
        print_heading(arguments, jobs ? "whole jobs that ran" : "usage",
                      label_window(arguments->from, arguments->to).text);
        table_print(&table, arguments->look, arguments->width);
    }
    table_free(&table);
}

int view_usage(const struct tree *tree, const struct arguments *arguments, struct names hosts) {
    struct usage_rows usage = {0};
    flush_first(tree, arguments, hosts, "@(" PLUGIN_USER "|" PLUGIN_JOB ")-*");
    for (size_t i = 0; i < hosts.count; i++) {
        struct folder host;
        if (folder_open(&host, &tree->root, "", hosts.items[i])) {
            read_host(&usage, &host, arguments);
            folder_close(&host);
        }
    }
    if (!usage.count) {
        warn_once("no data: no %s%s%s from %s; check --since, that the plugin has %s true, and if "
                  "collectd caches its writes, use --flush",
                  (arguments->by == BY_JOB) ? "job" : "usage", arguments->user ? " of " : "",
                  arguments->user ? arguments->user : "",
                  label_window(arguments->from, arguments->to).text,
                  (arguments->by == BY_JOB) ? "ReportJobs" : "ReportUsers");
        return EXIT_NO_DATA;
    }
    int64_t lag_s = INT64_MAX;
    for (size_t i = 0; i < usage.count; i++)
        if (!isnan(usage.accounts[i].coverage))
            lag_s = (int64_t)min_u64(lag_s, usage.accounts[i].lag_s);
    warn_of_lag(arguments, lag_s < INT64_MAX ? lag_s : 0);
    merge(&usage);
    print_usage(&usage, arguments);
    free(usage.accounts);
    return EXIT_SUCCESS;
}
