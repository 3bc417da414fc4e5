/* Who holds or was given devices that do nothing, and since when. */
#include "cli/model/idle.h"
#include "cli/draw/format.h"
#include "cli/draw/table.h"
#include "cli/match.h"
#include "cli/views/views.h"

#include <stdlib.h>
#include <string.h>

static const struct column columns[] = {
    {"HOST", "host", NULL, 8}, {"DEVICE", "device", NULL, 0}, {"JOB", "job", NULL, 12},
    {"USER", "user", NULL, 8}, {NULL, "since", "#", 0},       {"ACCOUNT", "account", NULL, 7},
    {"HOW", "how", NULL, 0},   {"IDLE", NULL, "#", 0},        {"SINCE", NULL, NULL, 0}};

static int longest_first(const void *left, const void *right) {
    const struct idle_holder *a = left, *b = right;
    int order = (a->since > b->since) - (a->since < b->since);
    if (!order)
        order = strverscmp(a->host, b->host);
    if (!order)
        order = strverscmp(a->device, b->device);
    return order ? order : strcmp(a->job, b->job);
}

static void add_row(struct table *table, const struct idle_holder *holder, int64_t time) {
    table_text(table, STYLE_BOLD, holder->host);
    table_text(table, STYLE_PLAIN, holder->device);
    table_text(table, STYLE_PLAIN, holder->job_title);
    table_text(table, STYLE_PLAIN, holder->user);
    table_number(table, STYLE_PLAIN, (double)holder->since);
    table_text(table, STYLE_PLAIN, holder->account);
    table_text(table, STYLE_DIM, holder->allocated ? "allocated" : "held");
    table_text(table, STYLE_IDLE, label_duration(time - holder->since).text);
    table_text(table, STYLE_DIM, label_time(holder->since, "%F %R").text);
}

static void print_idle(const struct table *table, const struct arguments *arguments) {
    if (arguments->output == OUTPUT_JSON) {
        struct json json = {0};
        json_open(&json, NULL, '{');
        json_number(&json, "time", (double)arguments->to);
        table_json(table, &json, "idle");
        puts("}");
    } else if (arguments->output == OUTPUT_CSV) {
        table_csv(table);
    } else {
        print_heading(arguments, "idle devices", label_time(arguments->to, "%F %T").text);
        if (table_rows(table))
            table_print(table, arguments->look, arguments->width);
        else
            puts("No device that is held or allocated is idle.");
    }
}

static void list_holders(const struct idle_holders *holders, const struct arguments *arguments) {
    struct table table = TABLE_OF(columns);
    for (size_t i = 0; i < holders->count; i++) {
        const struct idle_holder *it = &holders->items[i];
        if (!*it->user && !*it->job)
            warn_once("some idle devices have no known owner; that takes the journal, or RRD files "
                      "of their processes or jobs (ReportJobs)");
        bool is_jobs =
            job_matches(arguments->job, it->job) || !strcmp(arguments->job, it->job_title);
        if (is_jobs && user_matches(arguments->user, it->user))
            add_row(&table, it, arguments->to);
    }
    warn_of_lag(arguments, holders->lag_s);
    print_idle(&table, arguments);
    table_free(&table);
}

int view_idle(const struct tree *tree, const struct arguments *arguments, struct hosts hosts) {
    struct idle_holders holders = {0};
    struct name_list silent = {0};
    flush_first(tree, arguments, hosts,
                "@(@(" PLUGIN_DEVICE "|" PLUGIN_PART
                ")-*/@(gauge-state|bool-idle|count-processes|count-allocations)|" PLUGIN_PROCESS
                "-*/count-*|" PLUGIN_JOB "-*/@(gauge-info-*|*-allocated))");
    for (size_t i = 0; i < hosts.count; i++)
        if (!holders_find(&holders, tree, &hosts.items[i], arguments->until))
            name_list_add(&silent, hosts.items[i].name);
    if (!holders.fresh_hosts) {
        warn_once("no data: no host has values for %s; %s", label_time(arguments->to, "%F %T").text,
                  arguments->until ? "a past moment needs the RRD files of bool-idle"
                                   : "check that collectd runs");
        free(holders.items);
        return EXIT_NO_DATA;
    }
    if (silent.count)
        warn_once("left out %zu of %zu hosts, which have no values for that time: %s", silent.count,
                  hosts.count, name_list_end(&silent));
    if (holders.count)
        qsort(holders.items, holders.count, sizeof *holders.items, longest_first);
    list_holders(&holders, arguments);
    free(holders.items);
    return EXIT_SUCCESS;
}
