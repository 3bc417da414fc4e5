#include "cli/views/dashboard/banner.h"

#include "cli/draw/plot.h"
#include "cli/views/dashboard/card.h"
#include "cli/views/views.h"

#include <string.h>

struct label banner_notice(const struct frame *frame) {
    const struct snapshot *host = frame->host;
    int64_t age_s = 0;
    size_t stale = 0;
    for (size_t i = 0; i < host->device_count; i++)
        if (host->devices[i].stale) {
            age_s = stale++ ? later(age_s, host->devices[i].age_s) : host->devices[i].age_s;
        }
    if (stale && stale == host->device_count && age_s < 0)
        return label("Data is %s: a clock is or was wrong", label_age(age_s).text);
    if (stale && stale == host->device_count && !host->past)
        return label("Data is %s old: collectd has stopped%s", label_duration(age_s).text,
                     frame->arguments->flush ? ", or no longer hears from this host"
                                             : ", or a cache delays it (see --flush)");
    for (size_t i = 0; i < host->backend_count; i++)
        if (host->backends[i].state >= STATE_PAUSED && host->backends[i].state != STATE_UNKNOWN)
            return label("Backend %s is %s: collectd's log says why", host->backends[i].name,
                         state_names[host->backends[i].state]);
    if (!snapshot_has_data(host))
        return label(host->past ? "No values at this time"
                                : "No values yet: check accel-probe, or try --flush");
    if (frame->arguments->live && *warning_latest()) {
        /* The end of a path says more than its start. */
        const char *text = warning_latest();
        size_t length = strlen(text);
        return length > 78 ? label("…%s", text + length - 77) : label("%s", text);
    }
    return (struct label){""};
}

static struct label summary_of(const struct snapshot *host) {
    double power = UNKNOWN;
    struct label lag = {""};
    for (size_t i = 0; i < host->device_count; i++) {
        const struct accelerator *it = &host->devices[i];
        if (!it->stale)
            power = add_known(power, it->values[SERIES_POWER]);
        if (!it->stale && it->age_s > patience_for(it->step_s))
            lag = label("  RRD files %s behind", label_duration(it->age_s).text);
    }
    return label("  %zu device%s  %s%s", host->device_count, host->device_count == 1 ? "" : "s",
                 isnan(power) ? "" : label_value(power, "W").text, lag.text);
}

void banner_header(const struct frame *frame, struct grid *grid) {
    const struct snapshot *host = frame->host;
    const char *mode = frame->paused ? " PAUSED " : "";
    if (host->past)
        mode = " HISTORY ";
    struct label time = label_time(host->time, host->past || grid->width >= 100 ? " %F %T" : " %T");
    int stop = max_int(0, grid->width - (int)(strlen(mode) + strlen(time.text)));
    grid_text(grid, grid_text(grid, stop, 0, grid->width, STYLE_ALERT, mode), 0, grid->width,
              STYLE_PLAIN, time.text);
    int x = draw_title(frame->arguments->title, grid, stop);
    x = grid_text(grid, x, 0, stop, STYLE_BOLD, host->name);
    struct label summary = summary_of(host);
    if (x + (int)strlen(summary.text) < stop)
        x = grid_text(grid, x, 0, stop, STYLE_DIM, summary.text);
    const char *hint = "  h: next host";
    bool has_others = frame->tree->hosts.count > 1 ||
                      (frame->tree->has_unopened && !frame->arguments->hosts.count);
    if (frame->arguments->live && has_others && x + (int)strlen(hint) < stop)
        grid_text(grid, x, 0, stop, STYLE_DIM, hint);
    grid_text(grid, 1, 1, grid->width, STYLE_WARN, banner_notice(frame).text);
}

void banner_footer(const struct frame *frame, struct grid *grid) {
    static const char *const keys[][2] = {{"?", "keys"},   {"q", "quit"},   {"Enter", "enlarge"},
                                          {"c", "series"}, {"+ -", "zoom"}, {"s", "sort"}};
    const struct preset *preset = &presets[frame->preset];
    int x = 1, y = grid->height - 1, stop = grid->width;
    for (size_t i = 0; frame->shown_span_s && i < CARD_LINES && preset->names[i]; i++)
        x = grid_text(grid, x, y, stop, pen_style(i),
                      label("%s %s  ", pen_sample(grid->look, i), preset->names[i]).text);
    if (frame->shown_span_s)
        x = grid_text(grid, x, y, stop, STYLE_DIM,
                      label("over %s", label_duration(frame->shown_span_s).text).text);
    for (size_t i = 0; frame->arguments->live && i < COUNT_OF(keys); i++) {
        int at = stop - (int)(strlen(keys[i][0]) + strlen(keys[i][1])) - 2;
        if (at <= x)
            break;
        grid_text(grid, grid_text(grid, at, y, stop, STYLE_ACCENT, keys[i][0]) + 1, y, stop,
                  STYLE_DIM, keys[i][1]);
        stop = at - 1;
    }
}
