/* The state of hosts at one moment, printed once. */
#include "cli/draw/format.h"
#include "cli/draw/table.h"
#include "cli/views/dashboard/banner.h"
#include "cli/views/views.h"

#include <stdlib.h>

static void json_key(const char **separator, const char *key) {
    fputs(*separator, stdout);
    json_text(key, stdout);
    fputs(": ", stdout);
    *separator = ", ";
}

/* Leaves the object open. */
static void json_device(const struct accelerator *device) {
    fputs("{\"name\": ", stdout);
    json_text(device->name, stdout);
    printf(", \"state\": \"%s\", \"age\": %lld, \"stale\": %s, \"held_idle\": %s, \"info\": {",
           state_names[device->state], (long long)device->age_s, device->stale ? "true" : "false",
           device->held_idle ? "true" : "false");
    const char *separator = "";
    for (enum info kind = 0; kind < INFO_COUNT; kind++)
        if (*device->info[kind]) {
            json_key(&separator, info_names[kind]);
            json_text(device->info[kind], stdout);
        }
    fputs("}, \"values\": {", stdout);
    separator = "";
    for (enum series_id id = 0; id < SERIES_COUNT; id++)
        if (device->has[id]) {
            json_key(&separator, device_series[id].name);
            plain_number(device->values[id], "null", stdout);
        }
    for (size_t i = 0; i < device->counter_count; i++) {
        json_key(&separator, device->counters[i].series);
        plain_number(device->counters[i].value, "null", stdout);
    }
    putchar('}');
}

static void json_host(const struct snapshot *host) {
    fputs("{\"name\": ", stdout);
    json_text(host->name, stdout);
    printf(", \"time\": %lld, \"backends\": {", (long long)host->time);
    const char *separator = "";
    for (size_t i = 0; i < host->backend_count; i++) {
        json_key(&separator, host->backends[i].name);
        json_text(state_names[host->backends[i].state], stdout);
    }
    fputs("},\n \"devices\": [", stdout);
    for (size_t i = 0; i < host->device_count; i++) {
        fputs(i ? ",\n  " : "\n  ", stdout);
        json_device(&host->devices[i]);
        fputs(", \"parts\": [", stdout);
        for (size_t part = 0; part < host->devices[i].part_count; part++) {
            fputs(part ? ",\n   " : "\n   ", stdout);
            json_device(&host->devices[i].parts[part]);
            putchar('}');
        }
        fputs("]}", stdout);
    }
    fputs("],\n \"processes\": ", stdout);
    struct table table = process_table(host, SORT_DEVICE, 0, 0);
    table_json(&table, stdout);
    table_free(&table);
    putchar('}');
}

static void csv_heading(void) {
    fputs("host,device,state,age,stale", stdout);
    for (enum info kind = 0; kind < INFO_COUNT; kind++)
        printf(",%s", info_names[kind]);
    for (enum series_id id = SERIES_STATE + 1; id < SERIES_COUNT; id++)
        printf(",%s", device_series[id].name);
    putchar('\n');
}

static void csv_host(const struct snapshot *host) {
    for (size_t i = 0; i < host->device_count; i++) {
        const struct accelerator *device = &host->devices[i];
        csv_text(host->name, stdout);
        putchar(',');
        csv_text(device->name, stdout);
        printf(",%s,%lld,%d", state_names[device->state], (long long)device->age_s, device->stale);
        for (enum info kind = 0; kind < INFO_COUNT; kind++) {
            putchar(',');
            csv_text(device->info[kind], stdout);
        }
        for (enum series_id id = SERIES_STATE + 1; id < SERIES_COUNT; id++) {
            putchar(',');
            plain_number(device->values[id], "", stdout);
        }
        putchar('\n');
    }
}

static void print_host(const struct tree *tree, const struct arguments *arguments,
                       const struct snapshot *host, bool first) {
    if (arguments->output == OUTPUT_JSON) {
        fputs(first ? "{\"hosts\": [\n" : ",\n", stdout);
        json_host(host);
    } else if (arguments->output == OUTPUT_CSV) {
        if (first)
            csv_heading();
        csv_host(host);
    } else {
        struct frame frame = frame_new(tree, arguments, host);
        struct grid grid = frame_draw(&frame, arguments->width, arguments->height);
        fputs(first ? "" : "\n", stdout);
        grid_print(&grid, stdout);
        grid_free(&grid);
    }
}

void warn_of_no_data(const struct snapshot *host) {
    if (host->past && host->device_count)
        warn_once("no data: %s has no values for %s", host->name,
                  label_time(host->time, "%F %T").text);
    else
        warn_once(
            "no data: no device of %s has a value yet; check what accel-probe sees there, and "
            "if collectd caches its writes (CacheTimeout, rrdcached), use --flush",
            host->name);
    for (size_t i = 0; i < host->backend_count; i++)
        if (host->backends[i].state != STATE_OK)
            warn_once("%s: backend %s is %s; collectd's log says why", host->name,
                      host->backends[i].name, state_names[host->backends[i].state]);
}

void warn_of_lag(const struct arguments *arguments, int64_t lag_s) {
    if (lag_s > 0 && !arguments->until)
        warn_once("the newest of these values is %s old%s", label_duration(lag_s).text,
                  arguments->flush ? "" : "; if a write cache delays them, use --flush");
}

void print_heading(const struct arguments *arguments, const char *what) {
    struct label when = arguments->view == VIEW_FLEET
                            ? label_time(arguments->to, "%F %T")
                            : label_window(arguments->from, arguments->to);
    struct grid grid = grid_new(arguments->width ? arguments->width : 400, 1, arguments->look);
    int x = banner_title(arguments->title, &grid, grid.width);
    x = grid_text(&grid, x, 0, grid.width, STYLE_BOLD, what);
    grid_text(&grid, x + 2, 0, grid.width, STYLE_DIM, when.text);
    grid_print(&grid, stdout);
    grid_free(&grid);
}

int view_status(const struct tree *tree, const struct arguments *arguments, struct names hosts) {
    size_t printed = 0;
    for (size_t i = 0; i < hosts.count; i++) {
        struct snapshot host;
        snapshot_load(&host, &tree->root, hosts.items[i],
                      (struct snapshot_scope){.until = arguments->until, .user = arguments->user});
        if (snapshot_has_data(&host) || (arguments->view == VIEW_FLEET && host.backend_count))
            print_host(tree, arguments, &host, printed++ == 0);
        else
            warn_of_no_data(&host);
        snapshot_free(&host);
    }
    if (printed && arguments->output == OUTPUT_JSON)
        puts("]}");
    return printed ? EXIT_SUCCESS : EXIT_NO_DATA;
}
