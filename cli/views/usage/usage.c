/* Who used the energy and the devices' time. */
#include "cli/draw/format.h"
#include "cli/draw/table.h"
#include "cli/views/usage/sums.h"
#include "cli/views/views.h"

#include <stdlib.h>

/* A smaller share of the total is not worth a word, nor is less than the table would show. */
#define NOTABLE_SHARE 0.01
#define NOTABLE_MJ (KWH_MJ / 1000)
/* Rows of this length or less are as fine as the readings. */
#define FINE_STEP_S 60
#define ROWS_HELD 64

enum usage_field {
    USAGE_END,
    USAGE_NAME,
    USAGE_KWH,
    USAGE_HELD,
    USAGE_BUSY,
    USAGE_ALLOCATED,
    USAGE_COVERAGE,
    USAGE_HOSTS,
    USAGE_DEVICE_HOURS,
    USAGE_ALLOCATED_SHARE,
    USAGE_HELD_SHARE,
    USAGE_BUSY_SHARE,
    USAGE_WINDOW_KWH,
    USAGE_WINDOW_ALLOCATED,
    USAGE_WINDOW_HELD,
    USAGE_WINDOW_BUSY,
    USAGE_USER,
    USAGE_ACCOUNT,
    USAGE_CLUSTER,
    USAGE_START,
    USAGE_FROM,
    USAGE_TO,
    USAGE_FIELD_COUNT
};

enum usage_source { OF_ITS_OWN, OF_AMOUNTS, OF_WINDOW, OF_DEVICES, OF_SHARES };

static const struct {
    struct column column;
    enum usage_source source;
    enum use_amount amount;
} fields[USAGE_FIELD_COUNT] = {
    [USAGE_NAME] = {.column = {NULL, "name", NULL, 20}},
    [USAGE_KWH] = {{"kWh", "kwh", "kWh", 0}, OF_AMOUNTS, USED_ENERGY},
    [USAGE_HELD] = {{"HELD h", "held_hours", "h", 0}, OF_AMOUNTS, USED_HELD},
    [USAGE_BUSY] = {{"BUSY h", "busy_hours", "h", 0}, OF_AMOUNTS, USED_BUSY},
    [USAGE_ALLOCATED] = {{"ALLOC h", "allocated_hours", "h", 0}, OF_AMOUNTS, USED_ALLOCATED},
    [USAGE_COVERAGE] = {.column = {"COVERAGE", "coverage", "share", 0}},
    [USAGE_HOSTS] = {.column = {"HOSTS", "hosts", "#", 0}},
    [USAGE_DEVICE_HOURS] = {{NULL, "device_hours", "h", 0}, OF_DEVICES, USED_SEEN},
    [USAGE_ALLOCATED_SHARE] = {{"ALLOC", "allocated_share", "share", 0}, OF_SHARES, USED_ALLOCATED},
    [USAGE_HELD_SHARE] = {{"HELD", "held_share", "share", 0}, OF_SHARES, USED_HELD},
    [USAGE_BUSY_SHARE] = {{"BUSY", "busy_share", "share", 0}, OF_SHARES, USED_BUSY},
    [USAGE_WINDOW_KWH] = {{"WINDOW kWh", "window_kwh", "kWh", 0}, OF_WINDOW, USED_ENERGY},
    [USAGE_WINDOW_ALLOCATED] = {{NULL, "window_allocated_hours", "h", 0},
                                OF_WINDOW,
                                USED_ALLOCATED},
    [USAGE_WINDOW_HELD] = {{NULL, "window_held_hours", "h", 0}, OF_WINDOW, USED_HELD},
    [USAGE_WINDOW_BUSY] = {{NULL, "window_busy_hours", "h", 0}, OF_WINDOW, USED_BUSY},
    [USAGE_USER] = {.column = {"USER", "user", NULL, 8}},
    [USAGE_ACCOUNT] = {.column = {"ACCOUNT", "account", NULL, 8}},
    [USAGE_CLUSTER] = {.column = {NULL, "cluster", NULL, 0}},
    [USAGE_START] = {.column = {"START", NULL, NULL, 0}},
    [USAGE_FROM] = {.column = {NULL, "from", "#", 0}},
    [USAGE_TO] = {.column = {NULL, "to", "#", 0}}};

/* Scripts count the columns of CSV, so a new one goes last there. */
struct usage_layout {
    enum usage_field drawn[MAX_COLUMNS], printed[MAX_COLUMNS];
};

#define AMOUNTS_DRAWN USAGE_KWH, USAGE_ALLOCATED, USAGE_HELD, USAGE_BUSY
#define FIRST_PRINTED USAGE_NAME, USAGE_KWH, USAGE_HELD, USAGE_BUSY, USAGE_COVERAGE, USAGE_HOSTS
#define SHARES USAGE_ALLOCATED_SHARE, USAGE_HELD_SHARE, USAGE_BUSY_SHARE

static const struct usage_layout of_owners = {
    {USAGE_NAME, AMOUNTS_DRAWN, USAGE_COVERAGE, USAGE_HOSTS}, {FIRST_PRINTED, USAGE_ALLOCATED}};
static const struct usage_layout of_devices = {
    {USAGE_NAME, AMOUNTS_DRAWN, SHARES, USAGE_COVERAGE},
    {FIRST_PRINTED, USAGE_ALLOCATED, USAGE_DEVICE_HOURS, SHARES}};
static const struct usage_layout of_jobs = {
    {USAGE_NAME, AMOUNTS_DRAWN, USAGE_WINDOW_KWH, USAGE_HOSTS, USAGE_USER, USAGE_ACCOUNT,
     USAGE_START},
    {FIRST_PRINTED, USAGE_USER, USAGE_ALLOCATED, USAGE_WINDOW_KWH, USAGE_WINDOW_ALLOCATED,
     USAGE_WINDOW_HELD, USAGE_WINDOW_BUSY, USAGE_ACCOUNT, USAGE_CLUSTER, USAGE_FROM, USAGE_TO}};

static const struct {
    const char *title, *heading;
    const struct usage_layout *layout;
} groupings[GROUPING_COUNT] = {[BY_USER] = {"USER", "usage", &of_owners},
                               [BY_JOB] = {"JOB", "whole jobs that ran", &of_jobs},
                               [BY_ACCOUNT] = {"ACCOUNT", "usage", &of_owners},
                               [BY_HOST] = {"HOST", "usage", &of_devices},
                               [BY_DAY] = {"DAY", "usage", &of_devices}};

/* The total has no hosts, and _idle and the like no times. */
static bool is_blank(const struct usage_row *row, enum usage_field field) {
    if (field == USAGE_START || field == USAGE_FROM || field == USAGE_TO)
        return !row->hosts || *row->name == '_';
    return !row->hosts && (field == USAGE_COVERAGE || field == USAGE_HOSTS);
}

static double number_of(const struct usage_row *row, enum usage_field field) {
    enum use_amount amount = fields[field].amount;
    double share = amount_known(&row->devices, amount) / row->devices.of[USED_SEEN];
    switch (fields[field].source) {
    case OF_AMOUNTS:
        return amount_shown(&row->amounts, amount);
    case OF_WINDOW:
        return amount_shown(&row->job->window, amount);
    case OF_DEVICES:
        return amount_shown(&row->devices, amount);
    case OF_SHARES: /* Owners' time counts a shared device once for each. */
        return isfinite(share) ? fmin(share, 1) : UNKNOWN;
    default:
        break;
    }
    if (field == USAGE_FROM || field == USAGE_TO)
        return (double)(field == USAGE_FROM ? row->job->figures.time.from
                                            : row->job->figures.time.to);
    return field == USAGE_HOSTS ? (double)row->hosts : row->coverage;
}

static void add_field(struct table *table, enum style style, const struct usage_row *row,
                      enum usage_field field) {
    if (is_blank(row, field))
        table_text(table, style, "");
    else if (field == USAGE_NAME)
        table_text(table, style == STYLE_PLAIN ? STYLE_BOLD : style, row->name);
    else if (field == USAGE_USER)
        table_text(table, style, row->job->user);
    else if (field == USAGE_ACCOUNT)
        table_text(table, style, row->job->account);
    else if (field == USAGE_CLUSTER)
        table_text(table, style, row->job->cluster);
    else if (field == USAGE_START)
        table_text(table, style, label_time(row->job->figures.time.from, "%F %R").text);
    else if (field == USAGE_COVERAGE && row->coverage < 0.9)
        table_number(table, STYLE_WARN, row->coverage);
    else
        table_number(table, style, number_of(row, field));
}

/* Gives how many. People are spared the allocated time on a site that has no allocations. */
static size_t choose_fields(const struct arguments *arguments, const struct usage_row *total,
                            enum usage_field chosen[MAX_COLUMNS]) {
    const struct usage_layout *layout = groupings[arguments->by].layout;
    const enum usage_field *all = arguments->output ? layout->printed : layout->drawn;
    bool allocates = total->amounts.of[USED_ALLOCATED] > 0;
    size_t count = 0;
    for (size_t i = 0; i < MAX_COLUMNS && all[i]; i++) {
        bool says_nothing = !allocates && fields[all[i]].amount == USED_ALLOCATED;
        if (arguments->output || !says_nothing)
            chosen[count++] = all[i];
    }
    return count;
}

/* A narrow terminal does without the columns that matter least. */
static void make_room(const struct table *table, const struct arguments *arguments,
                      const enum usage_field *chosen, struct column *columns) {
    static const enum usage_field spare[] = {USAGE_START, USAGE_ACCOUNT, USAGE_HOSTS, USAGE_BUSY,
                                             USAGE_HELD};
    for (size_t i = 0; i < COUNT_OF(spare) && !table_fits(table, arguments->look, arguments->width);
         i++)
        for (size_t c = 0; c < table->column_count; c++)
            if (chosen[c] == spare[i])
                columns[c].title = NULL;
}

/* A month has very many jobs, so the table holds only the next few rows. False if none is left. */
static bool next_rows(struct table *table, struct usage_rows *rows, size_t *next,
                      const enum usage_field *chosen) {
    table_free(table);
    while (*next < rows->count && table_rows(table) < ROWS_HELD) {
        struct usage_row row = usage_row_at(rows, (*next)++);
        for (size_t c = 0; c < table->column_count; c++)
            add_field(table, *row.name == '_' ? STYLE_DIM : STYLE_PLAIN, &row, chosen[c]);
    }
    return table->field_count;
}

static void add_total(struct table *table, const struct usage_row *total,
                      const enum usage_field *chosen) {
    for (size_t c = 0; c < table->column_count; c++)
        add_field(table, STYLE_ACCENT, total, chosen[c]);
}

static void print_for_scripts(struct table *table, struct usage_rows *rows,
                              const struct arguments *arguments, const enum usage_field *chosen) {
    struct json json = {0};
    bool is_json = arguments->output == OUTPUT_JSON;
    if (is_json) {
        json_open(&json, NULL, '{');
        json_number(&json, "from", (double)arguments->from);
        json_number(&json, "to", (double)arguments->to);
        json_open(&json, "usage", '[');
    } else {
        table_csv(table);
    }
    for (size_t next = 0; next_rows(table, rows, &next, chosen);)
        if (is_json)
            table_json_rows(table, &json);
        else
            table_csv_rows(table);
    if (is_json)
        puts("]}");
}

/* Says what makes figures from RRD files uncertain, if it matters beside the total. */
static void warn_of_doubts(const struct arguments *arguments, const struct rrd_doubts *doubts,
                           double total_mj) {
    double notable_mj = fmax(total_mj * NOTABLE_SHARE, NOTABLE_MJ);
    warn_of_lag(arguments, doubts->lag_s);
    if (doubts->cut_step_s > FINE_STEP_S && doubts->cut_mj > notable_mj)
        warn_once("the RRD rows are too coarse for this window: it cuts rows of up to %s, and "
                  "their %s kWh count in proportion",
                  label_duration(doubts->cut_step_s).text,
                  label_value(doubts->cut_mj / KWH_MJ, "kWh").text);
    if (doubts->recovered_mj > notable_mj)
        warn_once("%s kWh of this is in no RRD row; it comes from the files' last values, and its "
                  "time is an estimate",
                  label_value(doubts->recovered_mj / KWH_MJ, "kWh").text);
    if (doubts->unrecovered)
        warn_once("some RRD files have gaps in this window, and totals that are older than their "
                  "rows; what was used in those gaps is left out");
}

static void print_usage(struct usage_rows *rows, const struct arguments *arguments) {
    struct whole_job all = {.user = "", .account = "", .cluster = "", .window = NO_AMOUNTS};
    struct usage_row total = {"total", NO_AMOUNTS, NO_AMOUNTS, .job = &all};
    for (size_t i = 0; i < rows->count; i++) {
        struct usage_row row = usage_row_at(rows, i);
        amounts_add(&total.amounts, &row.amounts, 1);
        amounts_add(&total.devices, &row.devices, 1);
        amounts_add(&all.window, row.job ? &row.job->window : &row.amounts, 1);
    }
    warn_of_doubts(arguments, &rows->doubts, all.window.of[USED_ENERGY]);

    enum usage_field chosen[MAX_COLUMNS] = {USAGE_END};
    struct column columns[MAX_COLUMNS];
    struct table table = {.columns = columns,
                          .column_count = choose_fields(arguments, &total, chosen),
                          .undrawn = arguments->output};
    for (size_t c = 0; c < table.column_count; c++)
        columns[c] = fields[chosen[c]].column;
    columns[0].title = groupings[arguments->by].title;
    if (arguments->output) {
        print_for_scripts(&table, rows, arguments, chosen);
        return;
    }
    for (size_t next = 0; next_rows(&table, rows, &next, chosen);)
        table_measure(&table, arguments->look);
    add_total(&table, &total, chosen);
    table_measure(&table, arguments->look);
    if (total.amounts.of[USED_BUSY] > 0 && isnan(amount_known(&total.amounts, USED_BUSY)))
        warn_once("the load is unknown for %s of these hours; the rest have %s busy hours",
                  label_value(amount_shown(&total.amounts, USED_UNMEASURED), "h").text,
                  label_value(total.amounts.of[USED_BUSY] / HOUR_MS, "h").text);
    if (arguments->width)
        make_room(&table, arguments, chosen, columns);
    print_heading(arguments, groupings[arguments->by].heading,
                  label_window(arguments->from, arguments->to).text);
    table_print(&table, arguments->look, arguments->width);
    for (size_t next = 0; next_rows(&table, rows, &next, chosen);)
        table_print_rows(&table, arguments->look, arguments->width);
    add_total(&table, &total, chosen);
    table_print_rows(&table, arguments->look, arguments->width);
    table_free(&table);
}

static void warn_of_no_usage(const struct tree *tree, const struct arguments *arguments) {
    bool jobs = arguments->by == BY_JOB || arguments->job;
    const char *owner = arguments->job ? arguments->job : arguments->user;
    warn_once("no data: no %s%s%s from %s; check --since",
              arguments->by == BY_JOB ? "job" : "usage", owner ? " of " : "", owner ? owner : "",
              label_window(arguments->from, arguments->to).text);
    if (tree->journal->folder.fd < 0)
        warn_once("without a journal, check that the plugin has %s true, and if collectd caches "
                  "its writes, use --flush",
                  jobs ? "ReportJobs" : "ReportUsers");
}

int view_usage(const struct tree *tree, const struct arguments *arguments, struct hosts hosts) {
    flush_first(tree, arguments, hosts,
                "@(@(" PLUGIN_USER "|" PLUGIN_JOB "|" PLUGIN_ACCOUNT ")-*|" PLUGIN_DEVICE
                "-*/gauge-state)");
    struct usage_rows rows = usage_sum(tree, arguments, hosts);
    int status = rows.count ? EXIT_SUCCESS : EXIT_NO_DATA;
    if (tree_is_outdated(tree))
        status = VIEW_AGAIN;
    else if (rows.count)
        print_usage(&rows, arguments);
    else
        warn_of_no_usage(tree, arguments);
    usage_rows_free(&rows);
    return status;
}
