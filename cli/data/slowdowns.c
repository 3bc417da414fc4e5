/* A busy device that is slower than it should be: a narrowed PCIe link, or a lagging clock. */
#include "cli/data/episodes.h"
#include "cli/data/flags.h"

#include <stdlib.h>
#include <string.h>

#define NARROW_FOR_S 60
#define STRAGGLING_FOR_S 300
#define STRAGGLER_SHARE 0.8

static bool is_busy(struct device_tracks *device, enum rrd_function function, int64_t time) {
    return track_at(device, SERIES_UTILIZATION, function, time) >= BUSY_PERCENT;
}

/* For how long in this row the series was under `limit` rather than at `usual`, on a busy device.
 * An idle device is slow by right. So the row must be low throughout, or else busy throughout. */
static double seconds_low(struct device_tracks *device, enum series_id id, struct stretch row,
                          double usual, double limit) {
    double seconds = (double)(row.to - row.from);
    if (!is_busy(device, RRD_AVERAGE, row.from))
        return 0;
    if (track_at(device, id, RRD_MAX, row.from) < limit)
        return seconds;
    double least = track_at(device, id, RRD_MIN, row.from);
    if (!(least < limit) || !is_busy(device, RRD_MIN, row.from))
        return 0;
    return seconds * (usual - track_at(device, id, RRD_AVERAGE, row.from)) / (usual - least);
}

/* Rows that may become an episode. */
struct slow_rows {
    struct stretch span;
    double seconds;
    double value, usual; /* in the slowest row */
};

static void add_slow_row(struct slow_rows *slow, struct stretch row, double seconds, double value,
                         double usual) {
    if (!slow->seconds || value / usual < slow->value / slow->usual) {
        slow->value = value;
        slow->usual = usual;
    }
    if (!slow->seconds)
        slow->span = row;
    slow->span.to = row.to;
    slow->span.step_s = later(slow->span.step_s, row.step_s);
    slow->seconds += seconds;
}

static void end_narrowing(struct incidents *all, const char *device, struct slow_rows *slow) {
    if (slow->seconds >= NARROW_FOR_S) {
        struct incident *it =
            episode_extend(all, device, TYPE_PCIE_WIDTH, slow->span, SAME_EPISODE_S);
        it->code = fmin(it->code, round(slow->value));
        text_format(it->text, sizeof it->text, "x%.0f to x%.0f", slow->usual, it->code);
    }
    slow->seconds = 0;
}

void episodes_of_pcie_width(struct incidents *all, struct device_tracks *device) {
    struct stretches widths = track_rows(device, SERIES_PCIE_WIDTH, RRD_MIN);
    bool ever_narrow = false;
    for (size_t i = 0; i < widths.count; i++)
        ever_narrow |= widths.items[i].value < WIDEST_PCIE;
    if (!ever_narrow)
        return;
    struct slow_rows slow = {0};
    double widest = pcie_width_before(&device->folder, device->from);
    for (const struct stretch *it = widths.items; it < widths.items + widths.count; it++)
        for (struct stretch row = row_at(*it, it->from); row.from < it->to;
             row = row_at(*it, row.to)) {
            double most = track_at(device, SERIES_PCIE_WIDTH, RRD_MAX, row.from);
            widest = fmax(widest, most);
            double usual = fmin(widest, track_at(device, SERIES_PCIE_WIDTH_MAX, RRD_MAX, row.from));
            double limit = usual - 0.5;
            double seconds = seconds_low(device, SERIES_PCIE_WIDTH, row, usual, limit);
            /* A link that stays narrow between two jobs is one episode. */
            if (seconds > 0)
                add_slow_row(&slow, row, seconds, most < limit ? most : row.value, usual);
            else if (!(most < limit))
                end_narrowing(all, device->name, &slow);
        }
    end_narrowing(all, device->name, &slow);
}

struct sibling {
    struct device_tracks *device;
    char model[NAME_SIZE];
    double clock; /* in the row at hand; NaN unless it is busy */
    struct slow_rows slow;
    struct incidents found;
};

/* Cards get replaced, so it is the model whose file has rows in the window. */
static void read_model(struct sibling *it) {
    char prefix[NAME_SIZE];
    text_format(prefix, sizeof prefix, "gauge-%s", info_prefixes[INFO_MODEL]);
    struct names models = folder_list(&it->device->folder, prefix, ".rrd");
    double longest_s = -1;
    for (size_t i = 0; i < models.count; i++) {
        struct rrd rrd;
        double known_s = 0;
        if (models.count > 1 && folder_rrd(&it->device->folder, prefix, models.items[i], &rrd)) {
            known_s = rrd_span(&rrd, RRD_AVERAGE, it->device->from, it->device->to).known_s;
            rrd_release(&rrd);
        }
        if (known_s > longest_s)
            text_copy(it->model, sizeof it->model, models.items[i]);
        longest_s = fmax(longest_s, known_s);
    }
    free(models.items);
}

static int greater_first(const void *a, const void *b) {
    return descending(*(const double *)a, *(const double *)b);
}

/* The median, so that one sibling which boosts makes no stragglers of the rest. */
static double clock_of_siblings(const struct sibling *all, size_t count,
                                const struct sibling *own) {
    double *clocks = allocate(count, sizeof *clocks);
    size_t busy = 0;
    for (const struct sibling *it = all; it < all + count; it++)
        if (it != own && !isnan(it->clock) && strcmp(it->model, own->model) == 0)
            clocks[busy++] = it->clock;
    qsort(clocks, busy, sizeof *clocks, greater_first);
    double median = busy ? clocks[busy / 2] : UNKNOWN;
    free(clocks);
    return median;
}

static void end_straggling(struct sibling *it) {
    if (it->slow.seconds >= STRAGGLING_FOR_S) {
        struct incident *episode = episode_extend(&it->found, it->device->name, TYPE_STRAGGLER,
                                                  it->slow.span, SAME_EPISODE_S);
        text_format(episode->text, sizeof episode->text, "%.0f MHz, its siblings %.0f",
                    it->slow.value / 1e6, it->slow.usual / 1e6);
    }
    it->slow.seconds = 0;
}

static void compare_clocks(struct sibling *all, size_t count, struct stretch row) {
    double fastest = 0;
    for (struct sibling *it = all; it < all + count; it++) {
        it->clock = track_at(it->device, SERIES_CLOCK_CORE, RRD_AVERAGE, row.from);
        fastest = it->clock > fastest ? it->clock : fastest;
    }
    /* The loads are read only for a host whose clocks ever differ. */
    bool differ = false;
    for (struct sibling *it = all; it < all + count; it++)
        differ |= it->clock < STRAGGLER_SHARE * fastest;
    for (struct sibling *it = all; differ && it < all + count; it++)
        if (!is_busy(it->device, RRD_AVERAGE, row.from))
            it->clock = UNKNOWN;
    for (struct sibling *it = all; it < all + count; it++) {
        double usual =
            it->clock < STRAGGLER_SHARE * fastest ? clock_of_siblings(all, count, it) : 0;
        double limit = STRAGGLER_SHARE * usual, seconds = 0;
        if (it->clock < limit)
            seconds = seconds_low(it->device, SERIES_CLOCK_CORE, row, usual, limit);
        if (seconds > 0)
            add_slow_row(&it->slow, row, seconds, it->clock, usual);
        else
            end_straggling(it);
    }
}

/* The first row after `time` that any of them has; empty if there is none. */
static struct stretch next_row(const struct sibling *all, size_t count, int64_t time) {
    struct stretch next = {.from = INT64_MAX, .to = INT64_MAX};
    for (const struct sibling *it = all; it < all + count; it++) {
        struct stretch row = track_next(it->device, SERIES_CLOCK_CORE, RRD_AVERAGE, time);
        if (row.from < next.from)
            next = row;
        if (next.from == time)
            break;
    }
    return next;
}

void episodes_of_stragglers(struct incidents *all, struct device_tracks *devices, size_t count) {
    struct sibling *siblings = allocate(count, sizeof *siblings);
    size_t known = 0;
    for (size_t i = 0; i < count; i++) {
        siblings[known].device = &devices[i];
        read_model(&siblings[known]);
        known += *siblings[known].model != '\0';
    }
    for (int64_t time = known > 1 ? devices->from : INT64_MAX; time < INT64_MAX;) {
        struct stretch row = next_row(siblings, known, time);
        for (size_t i = 0; row.from > time && i < known; i++)
            end_straggling(&siblings[i]);
        if (row.from < row.to)
            compare_clocks(siblings, known, row);
        time = row.to;
    }
    for (struct sibling *it = siblings; it < siblings + known; it++) {
        for (size_t i = 0; i < it->found.count; i++)
            *APPEND(all->items, all->count) = it->found.items[i];
        free(it->found.items);
    }
    free(siblings);
}
