/* Whether two sources of one figure agree. Figures are in their series' units, and NaN for none. */
#pragma once

#include "plugin/schema/sample.h"

#define ROUNDS 3

enum agreement {
    AGREEMENT_AGREES,
    AGREEMENT_DIFFERS,
    AGREEMENT_UNSTEADY, /* it moved so much that the sources could both be right */
    AGREEMENT_ONLY_THEIRS,
    AGREEMENT_NONE, /* there is nothing to compare ours with */
};

struct comparison {
    enum agreement agreement;
    double ours, theirs, tolerance;
};

/* A number that the plugin would accept, or NaN. A counter gives its count. */
double compare_figure(const struct sample *sample, enum series_id id);

/* The tool gave theirs[i] between ours[i] and ours[i + 1]. They agree if they do in most rounds. */
struct comparison compare_rounds(enum series_id id, const double ours[ROUNDS + 1],
                                 const double theirs[ROUNDS]);

/* A device's energy counter and its sampled watts, over the same time. Starts zeroed. */
struct energy_watch {
    bool started;
    struct reading counter;
    uint64_t time_ns;
    double watts, least_w, most_w;
    double seconds, counted_j, sampled_j;
};

/* False if the sample lacks the counter or the watts. */
bool energy_watch_add(struct energy_watch *watch, const struct sample *sample);
/* In mean watts: ours by the counter, and theirs by the samples. */
struct comparison energy_watch_compare(const struct energy_watch *watch);
