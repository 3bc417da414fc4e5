/* The rows of a device's series in a window. Each file is read when it is first asked for. */
#pragma once

#include "cli/data/tree.h"
#include "plugin/schema/name.h"
#include "plugin/schema/series.h"

struct track {
    struct stretches rows;
    size_t cursor;
    bool loaded;
};

struct device_tracks {
    char name[NAME_SIZE + 8];
    struct folder folder;
    int64_t from, to;
    struct track tracks[SERIES_COUNT][RRD_OTHER];
};

struct stretches track_rows(struct device_tracks *device, enum series_id id,
                            enum rrd_function function);
/* The value of the row that goes on after `time`. Quick for times in their order. */
double track_at(struct device_tracks *device, enum series_id id, enum rrd_function function,
                int64_t time);
/* The first known row after `time`. Without one, both its times are INT64_MAX. */
struct stretch track_next(struct device_tracks *device, enum series_id id,
                          enum rrd_function function, int64_t time);
/* The greatest value between these times. */
double track_peak(struct device_tracks *device, enum series_id id, int64_t from, int64_t to);
/* Closes the folder too. */
void tracks_free(struct device_tracks *device);

/* The one row of a stretch that goes on after `time`. */
static inline struct stretch row_at(struct stretch rows, int64_t time) {
    rows.from = time;
    rows.to = earlier(rows.to, time - time % rows.step_s + rows.step_s);
    return rows;
}
