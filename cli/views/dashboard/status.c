#include "cli/views/dashboard/status.h"

#include "cli/draw/format.h"
#include "cli/draw/table.h"
#include "cli/views/dashboard/screen.h"

#include <stdlib.h>

/* Leaves the object open. */
static void json_device(struct json *json, const struct accelerator *device, int indent) {
    json_break(json, indent);
    json_open(json, NULL, '{');
    json_text(json, "name", device->name);
    json_text(json, "state", state_names[device->state]);
    json_number(json, "age", (double)device->age_s);
    json_bool(json, "stale", device->stale);
    json_bool(json, "held_idle", device->held_idle);
    json_bool(json, "idle", device->flags[FLAG_IDLE]);
    json_bool(json, "free", accelerator_free(device) == 1);
    if (*device->reason)
        json_text(json, "reason", device->reason);
    json_open(json, "flags", '[');
    for (enum flag flag = 0; flag < FLAG_IDLE; flag++)
        if (device->flags[flag])
            json_text(json, NULL, flag_name(device, flag).text);
    json_close(json, ']');
    json_open(json, "info", '{');
    for (enum info kind = 0; kind < INFO_SERIES_COUNT; kind++)
        if (*device->info[kind])
            json_text(json, info_names[kind], device->info[kind]);
    json_close(json, '}');
    json_open(json, "values", '{');
    for (enum series_id id = 0; id < SERIES_COUNT; id++)
        if (device->has[id])
            json_number(json, device_series[id].name, device->values[id]);
    for (size_t i = 0; i < device->counter_count; i++)
        json_number(json, device->counters[i].series, device->counters[i].value);
    json_close(json, '}');
}

static void json_host(const struct snapshot *host) {
    struct json json = {0};
    json_open(&json, NULL, '{');
    json_text(&json, "name", host->name);
    json_number(&json, "time", (double)host->time);
    json_open(&json, "backends", '{');
    for (size_t i = 0; i < host->backend_count; i++)
        json_text(&json, host->backends[i].name, state_names[host->backends[i].state]);
    json_close(&json, '}');
    json_break(&json, 1);
    json_open(&json, "devices", '[');
    for (size_t i = 0; i < host->device_count; i++) {
        json_device(&json, &host->devices[i], 2);
        json_open(&json, "parts", '[');
        for (size_t part = 0; part < host->devices[i].part_count; part++) {
            json_device(&json, &host->devices[i].parts[part], 3);
            json_close(&json, '}');
        }
        json_close(&json, ']');
        json_close(&json, '}');
    }
    json_close(&json, ']');
    json_break(&json, 1);
    struct table table = process_table(host, SORT_DEVICE, 0, 0);
    table_json(&table, &json, "processes");
    table_free(&table);
    json_close(&json, '}');
}

/* Only parts have a profile, and they have no rows here. */
static void csv_heading(void) {
    fputs("host,device,state,age,stale", stdout);
    for (enum info kind = 0; kind <= INFO_DRIVER; kind++)
        printf(",%s", info_names[kind]);
    for (enum series_id id = SERIES_STATE + 1; id < SERIES_COUNT; id++)
        printf(",%s", device_series[id].name);
    putchar('\n');
}

static void csv_host(const struct snapshot *host) {
    for (size_t i = 0; i < host->device_count; i++) {
        const struct accelerator *device = &host->devices[i];
        csv_text(host->name);
        putchar(',');
        csv_text(device->name);
        printf(",%s,%lld,%d", state_names[device->state], (long long)device->age_s, device->stale);
        for (enum info kind = 0; kind <= INFO_DRIVER; kind++) {
            putchar(',');
            csv_text(device->info[kind]);
        }
        for (enum series_id id = SERIES_STATE + 1; id < SERIES_COUNT; id++) {
            putchar(',');
            csv_number(device->values[id]);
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
        struct grid grid = screen_draw(&frame, arguments->width, arguments->height);
        fputs(first ? "" : "\n", stdout);
        grid_print(&grid, stdout);
        grid_free(&grid);
    }
}

int status_print(const struct tree *tree, const struct arguments *arguments, struct hosts hosts,
                 bool every_host) {
    size_t printed = 0;
    for (size_t i = 0; i < hosts.count; i++) {
        struct snapshot host;
        snapshot_load(&host, tree, &hosts.items[i],
                      (struct snapshot_scope){.until = arguments->until,
                                              .user = arguments->user,
                                              .job = arguments->job});
        if (snapshot_has_data(&host) || every_host)
            print_host(tree, arguments, &host, printed++ == 0);
        else
            warn_of_no_data(&host);
        snapshot_free(&host);
    }
    if (printed && arguments->output == OUTPUT_JSON)
        puts("]}");
    return printed ? EXIT_SUCCESS : EXIT_NO_DATA;
}
