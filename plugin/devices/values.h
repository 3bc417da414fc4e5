/* Turns the sample of a device or a part into checked values, and sends them. */
#pragma once

#include "plugin/devices/total.h"
#include "plugin/output.h"
#include "plugin/schema/event.h"

/* What is remembered from one sample to the next. Times are monotonic. */
struct history {
    struct total totals[SERIES_COUNT];
    bool has_total[SERIES_COUNT];
    bool gauge_open[SERIES_COUNT]; /* its last value was a number */
    bool denied[SERIES_COUNT];     /* when it was last awake */
    /* Of the latest read. */
    bool has[SERIES_COUNT]; /* there is something to send */
    double gauges[SERIES_COUNT];
    uint64_t gained[SERIES_COUNT]; /* by each total but the energy */

    uint64_t sample_ns;          /* of the last sample; 0 after a gap */
    uint64_t seen_ns, energy_ns; /* of the last sample, and the last with energy, gap or not */
    uint64_t sent_ns, stamp_ns;  /* of the last values sent; the stamp is their Unix time */
    uint32_t last_xid;           /* 0 for none */
    double limit_w;              /* 0 if unknown */
};

/* The gauge of the latest read; NaN if that had none. */
double history_gauge(const struct history *history, enum series_id id);

/* The core's, or for a device without that sensor the hotspot's. */
double history_temperature(const struct history *history);
/* For a gauge that the plugin works out, between values_check and values_send. */
void history_set(struct history *history, enum series_id id, double value);

/* For another card: its totals go on from those of `from`, which may be `history`, or NULL for 0.
 */
void values_take_totals(struct history *history, const struct history *from);

/* Xids and resets have totals. One that is expected is sent as 0 before its first event. */
void values_expect_events(struct history *history, enum event_type type);
void values_count_event(struct history *history, const struct event *event);
/* When the device's counters last started again; 0 if never. */
uint64_t values_restarted_ns(const struct history *history);

/* Sets the time of `source` for values read at `time_ns`, which is the Unix time `unix_ns`. False
 * if that is too soon after the last ones; totals then catch up at the next read. */
bool values_date(struct history *history, uint64_t time_ns, uint64_t unix_ns,
                 struct source *source);

/* What the devices of one read share. */
struct read_context {
    uint32_t groups;
    uint64_t longest_step_ns; /* samples further apart than this have a gap between them */
    bool allocating;          /* this host has had an allocation */
    /* Added to by each device. */
    uint64_t rejected;
    bool denied[SERIES_COUNT];
};

/* What one sample added. */
struct gain {
    uint64_t span_ns;        /* since the last sample */
    uint64_t step_ns;        /* the same, but after a gap only one interval */
    uint64_t energy_span_ns; /* since the last sample with energy */
    bool has_energy;
    uint64_t energy_mj, unseen_mj; /* the second is the part that was used in a gap */
    double watts, sampled_w;       /* NaN if unknown */
};

/* The time that a read covers, if the last one was so long ago. */
uint64_t values_step_ns(uint64_t span_ns, uint64_t interval_ns);

/* Takes the sample's readings into the history. `sample` is NULL if there is no answer. */
struct gain values_check(struct history *history, const struct sample *sample, uint64_t interval_ns,
                         struct read_context *context);
/* Sends them, with `state` and that sample's texts. A gauge that has stopped gets one NaN, or RRD
 * would fill the hole with its next value and keep showing its last. */
void values_send(struct history *history, enum state state, const struct sample *sample,
                 const struct source *source, const struct read_context *context);
