/* What went wrong: a row for each event or episode, oldest first. */
#include "cli/draw/format.h"
#include "cli/draw/table.h"
#include "cli/model/cards/inventory.h"
#include "cli/model/incidents/find.h"
#include "cli/views/views.h"
#include "plugin/schema/vendor.h"

#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

#define USUAL_WINDOW_S DAY_S
/* A time from longer rows than this is marked as rough. */
#define EXACT_ENOUGH_S 120

static const char flushed_files[] =
    "@(" PLUGIN_DEVICE "|" PLUGIN_BACKEND
    ")-*/@(gauge-@(state|xid_last|pcie_width)|errors-@(xid|ecc_uncorrected|resets)|"
    "bool-@(throttle_thermal|throttle_hardware|pcie_narrow|straggler)|count-links_down|"
    "frequency-core|temperature-@(core|hotspot))";

/* Looking for a card takes months of records, which the name of a device need not wait for. */
static bool may_name_a_card(const char *pattern) {
    for (enum vendor_id id = 0; id < VENDOR_COUNT; id++)
        if (strncasecmp(pattern, vendors[id].name, strlen(vendors[id].name)) == 0)
            return false;
    return !strpbrk(pattern, "*?[");
}

/* The cards that --device names. Any time may have the record that tells a card's serial number. */
static struct inventory find_cards(const struct tree *tree, const struct arguments *arguments,
                                   struct hosts hosts) {
    const struct patterns *devices = &arguments->devices;
    bool may_name_any = false;
    for (size_t i = 0; i < devices->count; i++)
        may_name_any |= may_name_a_card(devices->items[i]);
    if (!may_name_any)
        return (struct inventory){0};
    struct period window = {earlier(arguments->from, later(1, arguments->to - INVENTORY_WINDOW_S)),
                            arguments->now};
    struct inventory inventory = inventory_load(tree, hosts, window);
    size_t kept = 0;
    for (size_t i = 0; i < inventory.card_count; i++) {
        bool chosen = false;
        for (size_t j = 0; j < devices->count; j++)
            chosen |= card_is_called(&inventory.cards[i], devices->items[j]);
        if (chosen)
            inventory.cards[kept++] = inventory.cards[i];
    }
    inventory.card_count = kept;
    return inventory;
}

static void keep_devices(struct incidents *all, const struct patterns *devices,
                         const struct inventory *named) {
    size_t kept = 0;
    for (size_t i = 0; i < all->count; i++) {
        bool chosen = !devices->count;
        for (size_t j = 0; j < devices->count; j++)
            chosen |= fnmatch(devices->items[j], all->items[i].device, FNM_CASEFOLD) == 0;
        for (size_t j = 0; j < named->card_count; j++)
            chosen |= card_has_had(&named->cards[j], &all->items[i]);
        if (chosen)
            all->items[kept++] = all->items[i];
    }
    if (all->count && !kept && !named->card_count)
        warn_once("--device leaves out every event, such as one of %s", all->items->device);
    all->count = kept;
}

/* Errors happen in a moment, however long the row is that holds them. */
static struct label length_of(const struct incident *it) {
    bool errors =
        incident_is(it, EVENT_XID) || incident_is(it, EVENT_ECC) || incident_is(it, EVENT_RESET);
    int64_t seconds = it->to - it->from;
    if (seconds <= (errors ? 2 * it->step_s : 0))
        return (struct label){""};
    return label_duration(seconds < 120 ? seconds : (seconds + 30) / 60 * 60);
}

static void add_row(struct table *table, const struct incident *it, const char *pattern,
                    bool owners) {
    static const enum style styles[SEVERITIES] = {STYLE_GOOD, STYLE_WARN, STYLE_BAD};
    char text[sizeof it->text + 40];
    text_format(text, sizeof text, "%s%s",
                strcmp(it->text, label_incident(it).text) != 0 ? it->text : "",
                it->count > 1 && !it->step_s ? label(" (%.0f times)", it->count).text : "");
    table_text(
        table, STYLE_PLAIN,
        label("%s%s", label_time(it->from, pattern).text, it->step_s > EXACT_ENOUGH_S ? "~" : "")
            .text);
    table_text(table, STYLE_PLAIN, length_of(it).text);
    table_text(table, STYLE_BOLD, it->host);
    table_text(table, STYLE_PLAIN, it->device);
    table_text(table, styles[it->severity], label_incident(it).text);
    table_text(table, STYLE_PLAIN, owners ? it->job_title : "");
    table_text(table, STYLE_PLAIN, owners ? it->user : "");
    table_text(table, STYLE_PLAIN, text);
    table_number(table, STYLE_PLAIN, (double)it->from);
    table_number(table, STYLE_PLAIN, (double)it->to);
    table_text(table, STYLE_PLAIN, it->type);
    table_number(table, STYLE_PLAIN, it->code);
    table_text(table, STYLE_PLAIN, severity_names[it->severity]);
    table_text(table, STYLE_PLAIN, it->job_title);
    table_text(table, STYLE_PLAIN, it->user);
    table_text(table, STYLE_PLAIN, it->text);
    table_number(table, STYLE_PLAIN, it->count);
    table_number(table, STYLE_PLAIN, it->pid);
    table_number(table, STYLE_PLAIN, (double)it->step_s);
    table_text(table, STYLE_PLAIN, it->uuid);
}

static void print_incidents(const struct arguments *arguments, const struct incidents *all,
                            struct incident_scope scope, size_t host_count) {
    static const struct column columns[] = {
        {"TIME", NULL, NULL, 0},       {"FOR", NULL, "", 0},        {"HOST", "host", NULL, 12},
        {"DEVICE", "device", NULL, 0}, {"EVENT", NULL, NULL, 0},    {"JOB", NULL, NULL, 12},
        {"USER", NULL, NULL, 8},       {"DETAILS", NULL, NULL, 24}, {NULL, "from", "#", 0},
        {NULL, "to", "#", 0},          {NULL, "type", NULL, 0},     {NULL, "code", "#", 0},
        {NULL, "severity", NULL, 0},   {NULL, "job", NULL, 0},      {NULL, "user", NULL, 0},
        {NULL, "text", NULL, 0},       {NULL, "count", "#", 0},     {NULL, "pid", "#", 0},
        {NULL, "resolution", "#", 0},  {NULL, "uuid", NULL, 0}};
    struct table table = TABLE_OF(columns);
    bool wide = !arguments->width || arguments->width >= 100;
    for (size_t i = 0; i < all->count; i++)
        add_row(&table, &all->items[i], wide ? "%b %d %T" : "%b %d %R", wide);
    if (arguments->output == OUTPUT_JSON) {
        struct json json = {0};
        json_open(&json, NULL, '{');
        json_number(&json, "from", (double)scope.from);
        json_number(&json, "to", (double)scope.to);
        table_json(&table, &json, "events");
        puts("}");
    } else if (arguments->output == OUTPUT_CSV) {
        table_csv(&table);
    } else {
        print_heading(arguments,
                      label("events on %zu host%s", host_count, host_count == 1 ? "" : "s").text,
                      label_window(scope.from, scope.to).text);
        if (all->count)
            table_print(&table, arguments->look, arguments->width);
        else
            puts("No events.");
    }
    table_free(&table);
}

/* So that "no events" does not pass for good health. */
static void warn_of_lacking(struct name_list *hosts, const char *what, const char *effect) {
    if (hosts->count)
        warn_once("%s for %s: %s", what, name_list_end(hosts), effect);
}

int view_events(const struct tree *tree, const struct arguments *arguments, struct hosts hosts) {
    struct inventory named = find_cards(tree, arguments, hosts);
    struct period window =
        window_or_last(arguments, named.card_count ? INVENTORY_WINDOW_S : USUAL_WINDOW_S);
    struct incident_scope scope = {window.from, window.to, arguments->user, arguments->job,
                                   arguments->severity};
    struct incidents all = {0};
    struct name_list unseen = {0}, no_journal = {0}, ended = {0};
    flush_first(tree, arguments, hosts, flushed_files);
    for (size_t i = 0; i < hosts.count; i++) {
        const struct host *host = &hosts.items[i];
        struct incident_sources had = incidents_find(&all, tree, host, scope);
        if (had.journal)
            continue;
        name_list_add(had.series_until ? &no_journal : &unseen, host->name);
        if (had.series_until && had.series_until < scope.to - CACHE_SPREAD_S - had.step_s)
            name_list_add(&ended, host->name);
    }
    if (tree_is_outdated(tree)) {
        free(all.items);
        inventory_free(&named);
        return VIEW_AGAIN;
    }
    bool any = all.count || unseen.count < hosts.count;
    keep_devices(&all, &arguments->devices, &named);
    inventory_free(&named);
    incidents_sort_by_time(&all);
    if (any)
        print_incidents(arguments, &all, scope, hosts.count);
    warn_of_lacking(&unseen, "no data in this window", "check --since and --until");
    warn_of_lacking(&no_journal, "no journal", "reasons, jobs and exact times are missing");
    warn_of_lacking(&ended, "the series end early",
                    "collectd stopped, or a cache delays them (see --flush)");
    free(all.items);
    return any ? EXIT_SUCCESS : EXIT_NO_DATA;
}
