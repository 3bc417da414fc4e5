/* One row per host, worst first. */
#include "cli/draw/rows.h"
#include "cli/model/snapshot/from_rrd.h"
#include "cli/views/dashboard/status.h"

#include <stdlib.h>
#include <string.h>

struct summary {
    const struct host *host; /* NULL for the totals */
    enum state state;        /* the worst */
    struct label culprit;
    enum flag fault; /* the gravest */
    struct label faulty;
    int devices, unwell, flagged, idle, measured;
    bool stale;
    double age_s, free, load_sum, used, total, power, heat;
};

static const struct summary nothing = {.fault = FLAG_COUNT,
                                       .age_s = UNKNOWN,
                                       .free = UNKNOWN,
                                       .load_sum = UNKNOWN,
                                       .used = UNKNOWN,
                                       .total = UNKNOWN,
                                       .power = UNKNOWN,
                                       .heat = UNKNOWN};

static void blame(struct summary *sum, enum state state, const char *kind, const char *name) {
    if (state_gravity(state) > state_gravity(sum->state)) {
        sum->state = state;
        sum->culprit = label("%s%s %s", kind, name, state_names[state]);
    }
}

static void note_faults(struct summary *sum, const struct accelerator *device) {
    enum flag fault = gravest_fault(device);
    sum->flagged += fault != FLAG_COUNT;
    if (fault < sum->fault) {
        sum->fault = fault;
        sum->faulty = label("%s %s", device->name, flags_label(device, false).words.text);
    }
}

static void add_device(struct summary *sum, const struct accelerator *device) {
    const double *values = device->values;
    /* One silent device's old values must not pass as part of a current sum. */
    bool left_behind = device->stale && !sum->stale;
    enum state state = left_behind && !device->state_is_fresh ? STATE_UNKNOWN : device->state;
    blame(sum, state, "", device->name);
    sum->unwell += state_gravity(state) > 0;
    if (left_behind)
        return;
    note_faults(sum, device);
    if (!sum->stale)
        sum->free = add_known(sum->free, accelerator_free(device));
    sum->idle += device->flags[FLAG_IDLE] && !sum->stale;
    sum->age_s = fmax(sum->age_s, (double)device->age_s);
    sum->measured += !isnan(values[SERIES_UTILIZATION]);
    sum->load_sum = add_known(sum->load_sum, values[SERIES_UTILIZATION]);
    sum->power = add_known(sum->power, values[SERIES_POWER]);
    sum->heat = fmax(sum->heat, accelerator_temperature(device));
    if (!isnan(values[SERIES_MEMORY_USED] + values[SERIES_MEMORY_TOTAL])) {
        sum->used = add_known(sum->used, values[SERIES_MEMORY_USED]);
        sum->total = add_known(sum->total, values[SERIES_MEMORY_TOTAL]);
    }
}

static struct summary summarise(const struct snapshot *host) {
    struct summary sum = nothing;
    sum.host = host->of;
    sum.devices = (int)host->device_count;
    sum.stale = host->device_count > 0;
    for (size_t i = 0; i < host->device_count; i++)
        sum.stale &= host->devices[i].stale;
    for (size_t i = 0; i < host->device_count; i++)
        add_device(&sum, &host->devices[i]);
    for (size_t i = 0; i < host->backend_count; i++)
        if (host->backends[i].state != STATE_UNKNOWN)
            blame(&sum, host->backends[i].state, "backend ", host->backends[i].name);
    if (!host->device_count)
        blame(&sum, STATE_UNKNOWN, "", "devices");
    if (!host->of->source_count)
        sum.culprit = label("no data");
    return sum;
}

/* A host with old data adds only its number of devices. */
static struct summary total_of(const struct summary *sums, size_t count) {
    struct summary total = nothing;
    for (const struct summary *it = sums; it < sums + count; it++) {
        total.devices += it->devices;
        total.unwell += it->stale ? it->devices : it->unwell;
        if (it->stale)
            continue;
        total.idle += it->idle;
        total.measured += it->measured;
        total.free = add_known(total.free, it->free);
        total.load_sum = add_known(total.load_sum, it->load_sum);
        total.used = add_known(total.used, it->used);
        total.total = add_known(total.total, it->total);
        total.power = add_known(total.power, it->power);
        total.heat = fmax(total.heat, it->heat);
    }
    return total;
}

/* Old data, or none, ranks just above a warning, and a fault just below. */
static int rank_of(const struct summary *sum) {
    int warning = 3 * state_gravity(STATE_WARNING), rank = 3 * state_gravity(sum->state);
    if (sum->stale || !sum->host->source_count)
        return max_int(rank, warning + 1);
    return sum->flagged ? max_int(rank, warning - 1) : rank;
}

static int worst_first(const void *left, const void *right) {
    const struct summary *a = left, *b = right;
    const int orders[] = {rank_of(b) - rank_of(a), b->unwell - a->unwell,
                          (int)a->fault - (int)b->fault, b->flagged - a->flagged};
    for (size_t i = 0; i < COUNT_OF(orders); i++)
        if (orders[i])
            return orders[i];
    return strverscmp(a->host->name, b->host->name);
}

static struct label trouble_of(const struct summary *sum) {
    struct label trouble = sum->culprit;
    size_t name_length = strcspn(sum->faulty.text, " ") + 1;
    bool same_device = strncmp(trouble.text, sum->faulty.text, name_length) == 0;
    if (sum->flagged)
        text_list_add(trouble.text, sizeof trouble.text,
                      sum->faulty.text + (same_device ? name_length : 0));
    return sum->flagged > 1 ? label("%s; %d more", trouble.text, sum->flagged - 1) : trouble;
}

static void add_row(struct table *table, const struct summary *sum, bool wide) {
    enum style plain = sum->host ? unless_stale(sum->stale, STYLE_PLAIN) : STYLE_ACCENT;
    struct state_label shown =
        state_label_for(sum->state, sum->stale, sum->stale ? (int64_t)sum->age_s : 0);
    double idle = sum->stale || (sum->host && !sum->host->source_count) ? UNKNOWN : sum->idle;
    if (sum->flagged && shown.style != STYLE_BAD)
        shown.style = STYLE_WARN;
    table_text(table, sum->host ? STYLE_BOLD : plain, sum->host ? sum->host->name : "total");
    table_text(table, shown.style, sum->host ? label("● %s", shown.words.text).text : "");
    table_text(table, plain, state_names[sum->state]);
    table_number(table, plain, sum->age_s);
    table_number(table, plain, sum->stale);
    table_text(table, plain, label("%d/%d", sum->devices - sum->unwell, sum->devices).text);
    table_number(table, plain, sum->devices);
    table_number(table, plain, sum->devices - sum->unwell);
    table_number(table, sum->free > 0 ? STYLE_GOOD : plain, sum->free);
    table_number(table, idle > 0 ? STYLE_IDLE : plain, idle);
    table_number(table, unless_stale(sum->stale, STYLE_LINE),
                 sum->load_sum / max_int(1, sum->measured));
    table_text(table, plain, wide ? label_memory(sum->used, sum->total).text : "");
    table_number(table, plain, sum->used);
    table_number(table, plain, sum->total);
    table_text(table, plain, wide ? label_value(sum->power, "W").text : "");
    table_number(table, plain, sum->power);
    table_number(table, unless_stale(sum->stale, heat_style(sum->heat)), sum->heat);
    table_text(table, shown.style, trouble_of(sum).text);
    table_text(table, plain, sum->culprit.text);
    table_number(table, plain, sum->free);
    table_number(table, plain, idle);
    table_number(table, plain, sum->flagged);
    table_text(table, plain, sum->faulty.text);
}

static void print_rows(const struct arguments *arguments, const struct summary *sums,
                       size_t count) {
    static const struct column columns[] = {
        {"HOST", "host", NULL, 12},      {"STATE", NULL, NULL, 0},
        {NULL, "state", NULL, 0},        {NULL, "age", "s", 0},
        {NULL, "stale", "#", 0},         {"OK", NULL, "#", 0},
        {NULL, "devices", "#", 0},       {NULL, "devices_ok", "#", 0},
        {"FREE", NULL, "#", 0},          {"IDLE", NULL, "#", 0},
        {"UTIL", "utilization", "%", 0}, {"MEMORY", NULL, "B", 0},
        {NULL, "memory_used", "B", 0},   {NULL, "memory_total", "B", 0},
        {"POWER", NULL, "W", 0},         {NULL, "power", "W", 0},
        {"TEMP", "temperature", "C", 0}, {"WORST", NULL, NULL, 20},
        {NULL, "worst", NULL, 0},        {NULL, "devices_free", "#", 0},
        {NULL, "devices_idle", "#", 0},  {NULL, "devices_flagged", "#", 0},
        {NULL, "flags", NULL, 0}};
    struct table table = TABLE_OF(columns);
    bool wide = !arguments->width || arguments->width >= 100;
    double lag_s = UNKNOWN;
    for (size_t i = 0; i < count; i++) {
        add_row(&table, &sums[i], wide);
        if (sums[i].host->source_count)
            lag_s = fmin(lag_s, sums[i].stale ? sums[i].age_s : 0);
    }
    if (arguments->output == OUTPUT_CSV) {
        table_csv(&table);
    } else {
        struct summary total = total_of(sums, count);
        if (count > 1)
            add_row(&table, &total, wide);
        print_heading(arguments, label("%zu host%s", count, count == 1 ? "" : "s").text,
                      label_time(arguments->to, "%F %T").text);
        table_print(&table, arguments->look, arguments->width);
    }
    table_free(&table);
    warn_of_lag(arguments, (int64_t)fmax(lag_s, 0));
}

int view_fleet(const struct tree *tree, const struct arguments *arguments, struct hosts hosts) {
    flush_first(tree, arguments, hosts, arguments->output == OUTPUT_JSON ? "*" : SUMMARY_FILES);
    struct summary *sums = allocate(hosts.count, sizeof *sums);
    bool any = false;
    for (size_t i = 0; i < hosts.count; i++) {
        struct snapshot host;
        snapshot_load(&host, tree, &hosts.items[i],
                      (struct snapshot_scope){.until = arguments->until, .depth = DEPTH_SUMMARY});
        sums[i] = summarise(&host);
        any |= snapshot_has_data(&host) || (host.backend_count && !host.past);
        if (!any && i + 1 == tree->hosts.count)
            warn_of_no_data(&host);
        snapshot_free(&host);
    }
    qsort(sums, hosts.count, sizeof *sums, worst_first);
    bool shown = any || tree->absent_count;
    if (shown && arguments->output == OUTPUT_JSON) {
        struct hosts sorted = {allocate(hosts.count, sizeof *hosts.items), hosts.count};
        for (size_t i = 0; i < hosts.count; i++)
            sorted.items[i] = *sums[i].host;
        status_print(tree, arguments, sorted, true);
        free(sorted.items);
    } else if (shown) {
        print_rows(arguments, sums, hosts.count);
    }
    free(sums);
    return any ? EXIT_SUCCESS : EXIT_NO_DATA;
}
