/* Mean loads, from the sums that the firmware adds a load to at each of its ticks. */
#include "backends/amd/card.h"

#include <math.h>

/* Of share number `index` among `shares` equal ones of a metric's elements. NaN if unknown. */
static double mean_load(const struct amd_card *card, enum amd_metric metric, size_t index,
                        size_t shares) {
    const struct metric_value *before = &card->previous.metrics[metric];
    const struct metric_value *now = &card->table.metrics[metric];
    const struct metric_value *ticks_before = &card->previous.metrics[METRIC_TICKS];
    const struct metric_value *ticks_now = &card->table.metrics[METRIC_TICKS];
    /* A sum that is still 0 may be one that this firmware does not keep. */
    bool comparable = now->sum && now->count == before->count && now->count <= KEPT_ELEMENTS;
    if (!comparable || now->count % shares || !ticks_before->count || !ticks_now->count)
        return NAN;
    double ticks = gpu_metrics_gain(ticks_before->sum, ticks_now->sum), gained = 0;
    size_t each = now->count / shares;
    for (size_t i = index * each; i < (index + 1) * each; i++)
        gained += gpu_metrics_gain(before->elements[i], now->elements[i]);
    gained /= (double)each;
    /* The sums are rounded, and may be a tick ahead of the count of ticks. */
    if (ticks < 1 || isinf(ticks) || gained > 100 * (ticks + 1) + 1)
        return NAN;
    return gained < 100 * ticks ? gained / ticks : 100;
}

static void report_load(struct sample *sample, enum series_id id, double load) {
    if (!isnan(load))
        report_value(sample, id, load);
}

void card_report_loads(const struct amd_card *card, struct sample *sample) {
    if (card->table_status != STATUS_VALUE)
        return;
    report_load(sample, SERIES_UTILIZATION, mean_load(card, METRIC_GFX_SUM, 0, 1));
    report_load(sample, SERIES_MEMORY_BANDWIDTH, mean_load(card, METRIC_MEMORY_SUM, 0, 1));
    for (size_t i = 0; i < sample->part_count; i++)
        report_load(&sample->parts[i], SERIES_UTILIZATION,
                    mean_load(card, METRIC_XCC_SUM, i, sample->part_count));
}
