#include "cli/data/track.h"

#include <stdlib.h>

struct stretches track_rows(struct device_tracks *device, enum series_id id,
                            enum rrd_function function) {
    struct track *track = &device->tracks[id][function];
    if (!track->loaded) {
        struct rrd rrd;
        track->loaded = true;
        if (folder_rrd(&device->folder, "", device_series[id].name, &rrd)) {
            track->rows = rrd_stretches(&rrd, function, device->from, device->to);
            rrd_release(&rrd);
        }
    }
    return track->rows;
}

/* The first stretch that ends after `time`, or NULL. */
static const struct stretch *seek(struct device_tracks *device, enum series_id id,
                                  enum rrd_function function, int64_t time) {
    struct stretches rows = track_rows(device, id, function);
    size_t *at = &device->tracks[id][function].cursor;
    while (*at && rows.items[*at - 1].to > time)
        --*at;
    while (*at < rows.count && rows.items[*at].to <= time)
        ++*at;
    return *at < rows.count ? &rows.items[*at] : NULL;
}

double track_at(struct device_tracks *device, enum series_id id, enum rrd_function function,
                int64_t time) {
    const struct stretch *rows = seek(device, id, function, time);
    return rows && rows->from <= time ? rows->value : UNKNOWN;
}

struct stretch track_next(struct device_tracks *device, enum series_id id,
                          enum rrd_function function, int64_t time) {
    const struct stretch *rows = seek(device, id, function, time);
    if (!rows)
        return (struct stretch){.from = INT64_MAX, .to = INT64_MAX};
    return row_at(*rows, later(time, rows->from));
}

double track_peak(struct device_tracks *device, enum series_id id, int64_t from, int64_t to) {
    struct stretches rows = track_rows(device, id, RRD_MAX);
    double peak = UNKNOWN;
    for (size_t i = 0; i < rows.count; i++)
        if (rows.items[i].to > from && rows.items[i].from < to)
            peak = fmax(peak, rows.items[i].value);
    return peak;
}

void tracks_free(struct device_tracks *device) {
    for (enum series_id id = 0; id < SERIES_COUNT; id++)
        for (enum rrd_function function = 0; function < RRD_OTHER; function++)
            free(device->tracks[id][function].rows.items);
    folder_close(&device->folder);
}
