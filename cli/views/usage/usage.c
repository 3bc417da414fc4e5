/* Who used the energy and the devices' time. */
#include "cli/views/usage/columns.h"
#include "cli/views/views.h"

#include <stdlib.h>

/* A smaller share of the total is not worth a word, nor is less than the table would show. */
#define NOTABLE_SHARE 0.01
#define NOTABLE_MJ (KWH_MJ / 1000)
/* Rows of this length or less are as fine as the readings. */
#define FINE_STEP_S 60
#define ROWS_HELD 64

/* A month has very many jobs, so the table holds only the next few rows. False if none is left. */
static bool next_rows(struct usage_table *it, struct usage_rows *rows, size_t *next) {
    table_free(&it->table);
    while (*next < rows->count && table_rows(&it->table) < ROWS_HELD) {
        struct usage_row row = usage_row_at(rows, (*next)++);
        usage_table_add(it, *row.names == '_' ? STYLE_DIM : STYLE_PLAIN, &row);
    }
    return it->table.field_count;
}

static void print_csv(struct usage_table *it, struct usage_rows *rows) {
    table_csv(&it->table);
    for (size_t next = 0; next_rows(it, rows, &next);)
        table_csv_rows(&it->table);
}

static void print_json(struct usage_table *it, struct usage_rows *rows) {
    struct json json = {0};
    json_open(&json, NULL, '{');
    json_number(&json, "from", (double)it->arguments->from);
    json_number(&json, "to", (double)it->arguments->to);
    json_open(&json, "usage", '[');
    for (size_t next = 0; next_rows(it, rows, &next);)
        table_json_rows(&it->table, &json);
    puts("]}");
}

static void print_drawn(struct usage_table *it, struct usage_rows *rows,
                        const struct usage_row *total) {
    const struct arguments *arguments = it->arguments;
    const struct use_amounts *amounts = &total->amounts;
    if (amounts->of[USED_BUSY] > 0 && isnan(amount_known(amounts, USED_BUSY)))
        warn_once("the load is unknown for %s of these hours; the rest have %s busy hours",
                  label_value(amount_shown(amounts, USED_UNMEASURED), "h").text,
                  label_value(amounts->of[USED_BUSY] / HOUR_MS, "h").text);
    for (size_t next = 0; next_rows(it, rows, &next);)
        table_measure(&it->table, arguments->look);
    usage_table_add(it, STYLE_ACCENT, total);
    table_measure(&it->table, arguments->look);
    if (arguments->width)
        usage_table_fit(it);
    print_heading(arguments, is_by_whole_jobs(arguments) ? "whole jobs that ran" : "usage",
                  label_window(arguments->from, arguments->to).text);
    table_print(&it->table, arguments->look, arguments->width);
    for (size_t next = 0; next_rows(it, rows, &next);)
        table_print_rows(&it->table, arguments->look, arguments->width);
    usage_table_add(it, STYLE_ACCENT, total);
    table_print_rows(&it->table, arguments->look, arguments->width);
    table_free(&it->table);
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
        total.cost += row.cost;
        amounts_add(&all.window, row.job ? &row.job->window : &row.amounts, 1);
    }
    warn_of_doubts(arguments, &rows->doubts, all.window.of[USED_ENERGY]);

    struct usage_table table;
    usage_table_init(&table, arguments, &total);
    if (arguments->output == OUTPUT_CSV)
        print_csv(&table, rows);
    else if (arguments->output == OUTPUT_JSON)
        print_json(&table, rows);
    else
        print_drawn(&table, rows, &total);
}

static void warn_of_no_usage(const struct tree *tree, const struct arguments *arguments) {
    bool jobs = groups_by(&arguments->by, BY_JOB) || arguments->job;
    const char *owner = arguments->job ? arguments->job : arguments->user;
    if (!owner)
        owner = arguments->account;
    warn_once("no data: no %s%s%s from %s; check --since",
              is_by_whole_jobs(arguments) ? "job" : "usage", owner ? " of " : "",
              owner ? owner : "", label_window(arguments->from, arguments->to).text);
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
