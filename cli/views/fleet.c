/* One row per host, worst first. */
#include "cli/draw/rows.h"
#include "cli/views/dashboard/status.h"

#include <stdlib.h>
#include <string.h>

enum { SEVERITY_STALE = 4 };

struct summary {
    char name[FILE_NAME_SIZE], folder[FILE_NAME_SIZE];
    enum state state; /* the worst */
    struct label culprit;
    int devices, unwell;
    bool stale;
    double age_s, utilization, used, total, power, heat;
};

static int severity_of(enum state state) {
    static const int severities[] = {
        [STATE_ASLEEP] = 0,  [STATE_OK] = 0,       [STATE_PAUSED] = 1,       [STATE_UNKNOWN] = 2,
        [STATE_WARNING] = 3, [STATE_CRITICAL] = 5, [STATE_UNRESPONSIVE] = 6, [STATE_LOST] = 7};
    return severities[state];
}

static void blame(struct summary *sum, enum state state, const char *kind, const char *name) {
    if (severity_of(state) > severity_of(sum->state)) {
        sum->state = state;
        sum->culprit = label("%s%s %s", kind, name, state_names[state]);
    }
}

static struct summary summarise(const struct snapshot *host) {
    struct summary sum = {.devices = (int)host->device_count};
    sum.age_s = sum.utilization = sum.used = sum.total = sum.power = sum.heat = UNKNOWN;
    text_copy(sum.name, sizeof sum.name, host->name);
    text_copy(sum.folder, sizeof sum.folder, host->folder);
    sum.stale = host->device_count > 0;
    for (size_t i = 0; i < host->device_count; i++)
        sum.stale &= host->devices[i].stale;
    int measured = 0;
    for (size_t i = 0; i < host->device_count; i++) {
        const struct accelerator *device = &host->devices[i];
        const double *values = device->values;
        /* One silent device's old values must not pass as part of a current sum. */
        bool left_behind = device->stale && !sum.stale;
        enum state state = left_behind ? STATE_UNKNOWN : device->state;
        blame(&sum, state, "", device->name);
        sum.unwell += severity_of(state) > 0;
        if (left_behind)
            continue;
        sum.age_s = fmax(sum.age_s, (double)device->age_s);
        measured += !isnan(values[SERIES_UTILIZATION]);
        sum.utilization = add_known(sum.utilization, values[SERIES_UTILIZATION]);
        sum.power = add_known(sum.power, values[SERIES_POWER]);
        sum.heat = fmax(sum.heat, accelerator_temperature(device));
        if (!isnan(values[SERIES_MEMORY_USED] + values[SERIES_MEMORY_TOTAL])) {
            sum.used = add_known(sum.used, values[SERIES_MEMORY_USED]);
            sum.total = add_known(sum.total, values[SERIES_MEMORY_TOTAL]);
        }
    }
    sum.utilization /= max_int(1, measured);
    for (size_t i = 0; i < host->backend_count; i++)
        blame(&sum, host->backends[i].state, "backend ", host->backends[i].name);
    if (!host->device_count)
        blame(&sum, STATE_UNKNOWN, "", "devices");
    return sum;
}

static int worst_first(const void *left, const void *right) {
    const struct summary *a = left, *b = right;
    int order = max_int(severity_of(b->state), b->stale * SEVERITY_STALE) -
                max_int(severity_of(a->state), a->stale * SEVERITY_STALE);
    order = order ? order : b->unwell - a->unwell;
    return order ? order : strverscmp(a->name, b->name);
}

static void add_row(struct table *table, const struct summary *sum) {
    enum style plain = unless_stale(sum->stale, STYLE_PLAIN);
    struct state_label shown =
        state_label_for(sum->state, sum->stale, sum->stale ? (int64_t)sum->age_s : 0);
    table_text(table, STYLE_BOLD, sum->name);
    table_text(table, shown.style, label("● %s", shown.words.text).text);
    table_text(table, plain, state_names[sum->state]);
    table_number(table, plain, sum->age_s);
    table_number(table, plain, sum->stale);
    table_text(table, plain, label("%d/%d", sum->devices - sum->unwell, sum->devices).text);
    table_number(table, plain, sum->devices);
    table_number(table, plain, sum->devices - sum->unwell);
    table_number(table, unless_stale(sum->stale, STYLE_LINE), sum->utilization);
    table_text(table, plain, label_memory(sum->used, sum->total).text);
    table_number(table, plain, sum->used);
    table_number(table, plain, sum->total);
    table_number(table, plain, sum->power);
    table_number(table, unless_stale(sum->stale, heat_style(sum->heat)), sum->heat);
    table_text(table, shown.style, sum->culprit.text);
}

static void print_rows(const struct arguments *arguments, const struct summary *sums,
                       size_t count) {
    static const struct column columns[] = {
        {"HOST", "host", NULL, 12},      {"STATE", NULL, NULL, 0},
        {NULL, "state", NULL, 0},        {NULL, "age", "s", 0},
        {NULL, "stale", "#", 0},         {"OK", NULL, "#", 0},
        {NULL, "devices", "#", 0},       {NULL, "devices_ok", "#", 0},
        {"UTIL", "utilization", "%", 0}, {"MEMORY", NULL, "B", 0},
        {NULL, "memory_used", "B", 0},   {NULL, "memory_total", "B", 0},
        {"POWER", "power", "W", 0},      {"TEMP", "temperature", "C", 0},
        {"WORST", "worst", NULL, 8}};
    struct table table = TABLE_OF(columns);
    double lag_s = UNKNOWN;
    for (size_t i = 0; i < count; i++) {
        add_row(&table, &sums[i]);
        lag_s = fmin(lag_s, sums[i].stale ? sums[i].age_s : 0);
    }
    if (arguments->output == OUTPUT_CSV) {
        table_csv(&table);
    } else {
        print_heading(arguments, label("%zu host%s", count, count == 1 ? "" : "s").text,
                      label_time(arguments->to, "%F %T").text);
        table_print(&table, arguments->look, arguments->width);
    }
    table_free(&table);
    warn_of_lag(arguments, (int64_t)lag_s);
}

int view_fleet(const struct tree *tree, const struct arguments *arguments, struct names hosts) {
    flush_first(tree, arguments, hosts,
                arguments->output == OUTPUT_JSON ? "*" : snapshot_summary_files());
    struct summary *sums = allocate(hosts.count, sizeof *sums);
    bool any = false;
    for (size_t i = 0; i < hosts.count; i++) {
        struct snapshot host;
        snapshot_load(&host, &tree->root, hosts.items[i],
                      (struct snapshot_scope){.until = arguments->until, .summary = true});
        sums[i] = summarise(&host);
        any |= snapshot_has_data(&host) || (host.backend_count && !host.past);
        if (!any && i + 1 == hosts.count)
            warn_of_no_data(&host);
        snapshot_free(&host);
    }
    qsort(sums, hosts.count, sizeof *sums, worst_first);
    int status = any ? EXIT_SUCCESS : EXIT_NO_DATA;
    if (any && arguments->output == OUTPUT_JSON) {
        struct names sorted = {allocate(hosts.count, FILE_NAME_SIZE), hosts.count};
        for (size_t i = 0; i < hosts.count; i++)
            text_copy(sorted.items[i], FILE_NAME_SIZE, sums[i].folder);
        status = status_print(tree, arguments, sorted, true);
        free(sorted.items);
    } else if (any) {
        print_rows(arguments, sums, hosts.count);
    }
    free(sums);
    return status;
}
