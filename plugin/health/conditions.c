#include "plugin/health/conditions.h"

#include <string.h>

/* A condition is taken to have lasted through a time without readings, such as a restart, that is
 * no longer than this or than three intervals. */
#define LONGEST_GAP_NS (60 * SECOND_NS)

#define AS_RULE(name, ...) judge_##name,
static condition_rule *const rules[CONDITION_COUNT] = {CONDITIONS(AS_RULE)};

static void advance(struct condition_timer *timer, enum holding holding,
                    const struct device_read *read) {
    uint64_t now = read->sample->time_ns, step_ns = now - timer->seen_ns;
    if (holding == HOLDS_UNKNOWN)
        return;
    bool goes_on =
        timer->seen_ns && step_ns <= max_u64(LONGEST_GAP_NS, 3 * read->source.interval_ns);
    if (holding == HOLDS_NO || !goes_on)
        timer->lasted_ns = 0;
    else if (holding != HOLDS_SUSPENDED)
        timer->lasted_ns += step_ns;
    timer->seen_ns = holding == HOLDS_NO ? 0 : now;
}

/* Reads come a little early or late, so six of ten seconds may fall just short of a minute. */
static bool has_lasted(uint64_t lasted_ns, enum condition_id id) {
    return lasted_ns + SECOND_NS / 2 >= conditions[id].onset_s * SECOND_NS;
}

/* Gives whether the condition holds, and has lasted its time. */
static bool judge(enum condition_id id, const struct subject *subject,
                  struct condition_timer *timer, struct observation *observed) {
    enum series_id series = conditions[id].series[0];
    if (!(subject->backend->context.groups & GROUP_BIT(device_series[series].group)))
        return false;
    *observed = rules[id](subject);
    advance(timer, observed->holding, subject->read);
    bool holds = observed->holding == HOLDS_YES && has_lasted(timer->lasted_ns, id);
    if (observed->holding != HOLDS_UNKNOWN && device_series[series].kind == KIND_COMPUTED)
        history_set(subject->values, series, holds);
    return holds;
}

/* The clock may have been set either way. */
static bool is_over(const struct episode *episode, const struct device_read *read) {
    uint64_t now_s = read_time_s(read, 0);
    uint64_t patience_s = max_u64(SAME_EPISODE_S, 2 * read->source.interval_ns / SECOND_NS);
    return now_s > episode->to_s + patience_s || now_s + patience_s < episode->to_s;
}

static void extend(struct episode *episode, const struct observation *observed, uint64_t since_s,
                   uint64_t now_s) {
    if (!episode->from_s || observed->gravity > episode->worst.gravity)
        episode->worst = *observed;
    if (!episode->from_s)
        episode->from_s = since_s;
    episode->to_s = max_u64(episode->to_s, now_s);
}

static void judge_device(struct condition_history *history, enum condition_id id,
                         const struct subject *subject) {
    const struct device_read *read = subject->read;
    struct condition_timer *timer = &history->timers[id];
    struct episode *episode = &history->episodes[id];
    struct observation observed = {.holding = HOLDS_UNKNOWN};
    if (episode->from_s && is_over(episode, read))
        *episode = (struct episode){0};
    bool had_lasted = has_lasted(timer->lasted_ns, id);
    episode->holds = read->answered && judge(id, subject, timer, &observed);
    episode->judged = observed.holding != HOLDS_UNKNOWN;
    if (episode->holds && conditions[id].type != NO_EPISODES)
        extend(episode, &observed, read_time_s(read, had_lasted ? 0 : timer->lasted_ns),
               read_time_s(read, 0));
}

struct condition_timer *conditions_part_timer(struct condition_history *history, const char *part) {
    struct part_timer *oldest = history->parts;
    for (struct part_timer *it = history->parts; it < history->parts + MAX_PARTS; it++) {
        if (strcmp(it->name, part) == 0)
            return &it->idle;
        if (it->idle.seen_ns < oldest->idle.seen_ns)
            oldest = it;
    }
    *oldest = (struct part_timer){0};
    text_copy(oldest->name, sizeof oldest->name, part);
    return &oldest->idle;
}

static void judge_part(struct condition_history *history, const struct backend_read *backend,
                       struct device_read *read, int32_t index) {
    const char *name = read->sample->parts[index].part;
    struct part *part = parts_get(&read->device->parts, name);
    struct condition_timer *timer = conditions_part_timer(history, name);
    if (part && judge(CONDITION_idle, &(struct subject){backend, read, index, &part->history, NULL},
                      timer, &(struct observation){0}))
        read->idle_since_s[index - NO_PART] = read_time_s(read, timer->lasted_ns);
}

void conditions_judge(struct condition_history *history, const struct backend_read *backend,
                      struct device_read *read) {
    struct subject device = {backend, read, NO_PART, &read->device->history, &history->widest};
    for (enum condition_id id = 0; id < CONDITION_COUNT; id++)
        judge_device(history, id, &device);
    if (history->episodes[CONDITION_idle].holds)
        read->idle_since_s[0] = read_time_s(read, history->timers[CONDITION_idle].lasted_ns);
    for (size_t i = 0; read->answered && i < read->sample->part_count; i++)
        judge_part(history, backend, read, (int32_t)i);
}

void episode_note_owner(struct episode *episode, const struct event_owner *owner) {
    struct event_owner *known = &episode->owner;
    if (!episode->from_s || !episode->holds || (!*owner->user && !*owner->job))
        return;
    if (*known->user || *known->job)
        episode->shared |=
            strcmp(known->user, owner->user) != 0 || strcmp(known->job, owner->job) != 0;
    *known = *owner;
}
