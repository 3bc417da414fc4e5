#include "cli/views/views.h"

#include "cli/draw/format.h"
#include "cli/rrd/flush.h"

#include <stdlib.h>

struct names rrd_folders_of(const struct tree *tree, struct hosts hosts, int64_t since) {
    struct names folders = {0};
    for (const struct host *it = hosts.items; it < hosts.items + hosts.count; it++) {
        if (*it->old_rrd && host_folder_life(&tree->root, it->old_rrd).to > since)
            text_copy(*APPEND(folders.items, folders.count), FILE_NAME_SIZE, it->old_rrd);
        if (*it->rrd)
            text_copy(*APPEND(folders.items, folders.count), FILE_NAME_SIZE, it->rrd);
    }
    return folders;
}

void flush_first(const struct tree *tree, const struct arguments *arguments, struct hosts hosts,
                 const char *files) {
    if (!arguments->flush)
        return;
    struct names folders = rrd_folders_of(tree, hosts, FAR_FUTURE);
    flush_hosts(arguments->flush, &tree->root, folders, files, true);
    free(folders.items);
}

void warn_of_no_rrd(const char *what) {
    warn_once("no data: %s needs RRD files, and there is only a journal. Load collectd's rrdtool "
              "plugin (on RHEL, install collectd-rrdtool), or give its DataDir as --dir",
              what);
}

struct period window_or_last(const struct arguments *arguments, int64_t usual_s) {
    int64_t from = arguments->since ? arguments->from : later(1, arguments->to - usual_s);
    return (struct period){from, arguments->to};
}

void warn_of_no_data(const struct snapshot *host) {
    if (host->past && !host->device_count && !*host->folder && host->of->source_count)
        warn_of_no_rrd("this view of the past");
    else if (host->past && host->device_count)
        warn_once("no data: %s has no values for %s", host->name,
                  label_time(host->time, "%F %T").text);
    else
        warn_once(
            "no data: no device of %s has a value yet; check what accel-probe sees there, and "
            "if collectd caches its writes (CacheTimeout, rrdcached), use --flush",
            host->name);
    for (size_t i = 0; i < host->backend_count; i++)
        if (host->backends[i].state != STATE_OK && host->backends[i].state != STATE_UNKNOWN)
            warn_once("%s: backend %s is %s; collectd's log says why", host->name,
                      host->backends[i].name, state_names[host->backends[i].state]);
}

void warn_of_lag(const struct arguments *arguments, int64_t lag_s) {
    if (lag_s > 0 && !arguments->until)
        warn_once("the newest of these values is %s old%s", label_duration(lag_s).text,
                  arguments->flush ? "" : "; if a write cache delays them, use --flush");
}

int draw_title(const char *title, struct grid *grid, int stop) {
    bool colour = grid->look.colour;
    int x = grid_text(grid, 0, 0, stop, STYLE_BADGE, colour ? " accel-top " : "accel-top");
    if (title && *title)
        x = grid_text(grid, x + !colour, 0, stop, STYLE_ALERT,
                      label(colour ? " %s " : "[%s]", title).text);
    return x + 1;
}

void print_heading(const struct arguments *arguments, const char *what, const char *when) {
    struct grid grid = grid_new(arguments->width ? arguments->width : 400, 1, arguments->look);
    int x = draw_title(arguments->title, &grid, grid.width);
    x = grid_text(&grid, x, 0, grid.width, STYLE_BOLD, what);
    grid_text(&grid, x + 2, 0, grid.width, STYLE_DIM, when);
    grid_print(&grid, stdout);
    grid_free(&grid);
}
