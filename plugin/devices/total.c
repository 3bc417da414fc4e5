#include "plugin/devices/total.h"

#include <math.h>

/* Counters move in steps of about 100 ms, so a shorter time gives no usable rate. */
#define SHORTEST_NS (500 * MILLISECOND_NS)

static bool follows(const struct mark *mark, uint64_t raw, uint64_t time_ns, double max_rate) {
    return mark->time_ns && time_ns >= mark->time_ns && raw >= mark->raw &&
           (double)(raw - mark->raw) <=
               max_rate * to_seconds(max_u64(time_ns - mark->time_ns, SHORTEST_NS));
}

static uint64_t sum_by(const struct mark *mark, uint64_t raw) {
    return mark->sum + (raw - mark->raw);
}

/* When the counter was 0, had it always run at its present rate. */
static uint64_t date_restart(const struct mark *last, uint64_t fell_after_ns, uint64_t raw,
                             uint64_t time_ns) {
    double age_ns =
        (double)last->raw / (double)max_u64(raw - last->raw, 1) * (double)(time_ns - last->time_ns);
    return age_ns < (double)(last->time_ns - fell_after_ns) ? last->time_ns - (uint64_t)age_ns
                                                            : fell_after_ns;
}

static enum counter_step advance(struct total *total, uint64_t raw, uint64_t time_ns,
                                 double max_rate) {
    uint64_t fell_after_ns = total->fell_after_ns;
    total->fell_after_ns = 0;
    if (total->before_left) {
        total->before_left--;
        if (follows(&total->before, raw, time_ns, max_rate) &&
            sum_by(&total->before, raw) >= total->sum) {
            total->last = total->before;
            total->before_left = 0;
            fell_after_ns = 0;
        }
    }
    if (!total->last.time_ns)
        return STEP_FIRST;
    if (follows(&total->last, raw, time_ns, max_rate)) {
        if (sum_by(&total->last, raw) < total->sum)
            return STEP_BEHIND;
        total->sum = sum_by(&total->last, raw);
        if (fell_after_ns)
            total->restarted_ns = date_restart(&total->last, fell_after_ns, raw, time_ns);
        return STEP_STEADY;
    }
    if (!total->before_left) {
        total->before = total->last;
        total->before_left = DIP_READINGS;
    }
    if (raw >= total->last.raw)
        return STEP_LEAPT;
    total->fell_after_ns = total->last.time_ns;
    return STEP_FELL;
}

/* The sum stays, but no reading of another source is compared with an earlier one. */
static void adopt_basis(struct total *total, uint32_t basis) {
    if (basis == total->basis)
        return;
    total->basis = basis;
    total->last = (struct mark){0};
    total->fell_after_ns = 0;
    total->before_left = 0;
}

enum counter_step total_count(struct total *total, const struct reading *counter, uint64_t time_ns,
                              double max_rate) {
    adopt_basis(total, counter->basis);
    enum counter_step step = advance(total, counter->count, time_ns, max_rate);
    total->last = (struct mark){time_ns, counter->count, total->sum};
    return step;
}

void total_integrate(struct total *total, double rate, uint64_t duration_ns) {
    double gain = rate * to_seconds(duration_ns) + total->fraction;
    total->sum += (uint64_t)gain;
    total->fraction = gain - (double)(uint64_t)gain;
}

struct energy_result total_energy(struct total *total, const struct energy_input *input) {
    const struct reading *counter = input->counter;
    bool sampled = !isnan(input->sampled_w);
    struct energy_result result = {.watts = input->sampled_w, .total_known = sampled};
    if (counter)
        adopt_basis(total, counter->basis);
    /* A device that is on always uses some energy, so a counter that stands still is frozen. It
     * keeps its old mark, so that its next gain is judged against the whole time. */
    bool moved = counter && !(total->last.time_ns && counter->count == total->last.raw);
    bool counted = false;
    if (moved) {
        enum counter_step step = advance(total, counter->count, input->time_ns, input->max_w * 1e6);
        uint64_t duration_ns = input->time_ns - total->last.time_ns;
        counted = step == STEP_STEADY || (step == STEP_FIRST && !input->previous_ns);
        if (step == STEP_STEADY && total->last.time_ns == input->previous_ns &&
            (duration_ns >= SHORTEST_NS || !sampled) && duration_ns)
            result.watts =
                (double)(counter->count - total->last.raw) / 1e6 / to_seconds(duration_ns);
        result.rejected = step == STEP_LEAPT;
        result.total_known |= counted || step == STEP_FIRST;
    }
    result.estimated = !counted && sampled;
    if (result.estimated && input->previous_ns)
        total_integrate(total, input->sampled_w * 1e6, input->time_ns - input->previous_ns);
    if (moved)
        total->last = (struct mark){input->time_ns, counter->count, total->sum};
    if (result.watts > input->max_w)
        result.watts = NAN;
    return result;
}
