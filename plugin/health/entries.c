#include "plugin/health/entries.h"

#include "plugin/schema/flag.h"

#include <math.h>

/* Of one type and severity, for one user or else one device. The rest are summed by the hour. */
#define EVENTS_A_DAY 1000

void entries_of_card(struct journal *journal, struct device_health *health,
                     const struct device_read *read) {
    static const struct {
        enum journal_key key;
        enum info info;
    } texts[] = {{KEY_uuid, INFO_UUID}, {KEY_model, INFO_MODEL},       {KEY_serial, INFO_SERIAL},
                 {KEY_bus, INFO_BUS},   {KEY_firmware, INFO_FIRMWARE}, {KEY_driver, INFO_DRIVER}};
    if (!*journal->host || !read->answered || read->sample->state == STATE_ASLEEP)
        return;
    struct record record = {JOURNAL_CARD, .from_s = read_time_s(read, 0)};
    uint32_t hash = (uint32_t)(record.from_s / DAY_S) + text_hash(read->device->id.name);
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        hash = hash * 31 + text_hash(read->sample->info[texts[i].info]);
    if (hash == health->card_hash)
        return;
    health->card_hash = hash;
    name_field(health->uuid, "", read->sample->info[INFO_UUID]);
    line_text(&record.names, KEY_device, read->device->id.name);
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        line_text(&record.names, texts[i].key, read->sample->info[texts[i].info]);
    journal_write(journal, &record);
    record_free(&record);
}

/* Only a change that enters or leaves the states from warning on is recorded. */
static bool take_state(enum state *entered, enum state state, const char *reason,
                       struct event *event) {
    enum state before = *entered;
    if (state == STATE_UNKNOWN)
        return false;
    *entered = state;
    if (state == before || (state < STATE_WARNING && before < STATE_WARNING))
        return false;
    *event =
        (struct event){.type = EVENT_STATE, .code = state, .severity = severity_of_state(state)};
    text_copy(event->text, REASON_SIZE, *reason ? reason : state_names[state]);
    return true;
}

void entries_add_state_event(struct device_health *health, struct device_read *read, uint64_t now) {
    struct event event;
    if (!take_state(&health->journal_state, read->state, read->reason, &event))
        return;
    event.time_ns = now;
    events_add(&read->events, &event);
}

static void name_event(struct record *record, const struct event *event) {
    line_text(&record->names, KEY_type, event_type_names[event->type]);
    line_number(&record->names, KEY_code, event->code);
    line_text(&record->names, KEY_severity, severity_names[event->severity]);
}

void entries_of_lone_event(struct journal *journal, enum journal_key whose, const char *name,
                           const char *uuid, const struct event *event, uint64_t time_s) {
    if (!*journal->host)
        return;
    struct record record = {JOURNAL_EVENT, .from_s = time_s};
    line_text(&record.names, whose, name);
    line_text(&record.names, KEY_uuid, uuid);
    name_event(&record, event);
    line_text(&record.details, KEY_text, event->text);
    journal_write(journal, &record);
    record_free(&record);
}

static uint64_t time_of(const struct event *event, const struct backend_read *backend) {
    uint64_t age_ns = backend->now_ns - min_u64(event->time_ns, backend->now_ns);
    return (backend->unix_ns - min_u64(age_ns, backend->unix_ns)) / SECOND_NS;
}

void entries_of_event(const struct judgement *judgement, struct device_health *health,
                      const char *device, const struct event *event,
                      const struct event_owner *owner) {
    const struct backend_read *backend = judgement->backend;
    struct journal *journal = judgement->journal;
    if (!*journal->host)
        return;
    uint64_t time_s = time_of(event, backend);
    struct record record = {JOURNAL_EVENT, .lasts_the_hour = true, .from_s = time_s,
                            .to_s = time_s};
    char who[WHO_SIZE];
    text_format(who, sizeof who, "%s %u %u", *owner->user ? owner->user : device, event->type,
                event->severity);
    bool flood =
        allowances_spend(&journal->events, who, 1, backend->unix_ns / SECOND_NS) > EVENTS_A_DAY;
    line_text(&record.names, KEY_device, device);
    line_text(&record.names, KEY_uuid, health->uuid);
    name_event(&record, event);
    line_text(&record.names, KEY_job, flood ? "" : owner->job);
    line_text(&record.names, KEY_user, owner->user);
    if (event->pid && !flood && judgement->config->processes != PROCESSES_OFF)
        line_number(&record.details, KEY_pid, event->pid);
    line_text(&record.details, KEY_text, event->text);
    if (flood) {
        figures_add(&record.figures, FIGURE_EVENTS, 1);
        journal_add(journal, &health->page, &record);
    } else {
        journal_write(journal, &record);
    }
    record_free(&record);
}

/* A day's file has all of that day, so an episode is cut at midnight. */
static void enter_episode(struct device_health *health, enum condition_id id, const char *device) {
    struct episode *episode = &health->conditions.episodes[id];
    struct record record = {JOURNAL_EPISODE, .from_s = episode->from_s};
    line_text(&record.names, KEY_device, device);
    line_text(&record.names, KEY_uuid, health->uuid);
    line_text(&record.names, KEY_type, event_type_names[conditions[id].type]);
    if (episode->worst.code)
        line_number(&record.details, KEY_code, episode->worst.code);
    if (!episode->shared) {
        line_text(&record.details, KEY_job, episode->owner.job);
        line_text(&record.details, KEY_user, episode->owner.user);
    }
    line_text(&record.details, KEY_text, episode->worst.text);
    do {
        episode->from_s = record.from_s;
        record.to_s = min_u64(episode->to_s, (record.from_s / DAY_S + 1) * DAY_S);
        journal_put(&health->page, &record);
        record.from_s = record.to_s;
    } while (record.to_s < episode->to_s);
    record_free(&record);
}

static void add_health_figures(struct figures *figures, const struct device_health *health,
                               const struct device_read *read, uint64_t step_us) {
    static const struct {
        enum record_figure figure;
        enum series_id total;
    } errors[] = {{FIGURE_ECC_CORRECTED, SERIES_ECC_CORRECTED},
                  {FIGURE_ECC_UNCORRECTED, SERIES_ECC_UNCORRECTED}};
    const struct history *values = &read->device->history;
    const struct episode *throttle = &health->conditions.episodes[CONDITION_throttle];
    double heat = history_temperature(values);
    figures_add(figures, FIGURE_STATE, read->state);
    figures_add(figures, FIGURE_UNFIT_US, read->state >= STATE_CRITICAL ? step_us : 0);
    if (throttle->judged)
        figures_add(figures, FIGURE_THROTTLED_US, throttle->holds ? step_us : 0);
    if (heat >= 0)
        figures_add(figures, FIGURE_PEAK_TEMPERATURE, (uint64_t)(heat + 0.5));
    for (size_t i = 0; i < COUNT_OF(errors); i++)
        if (values->has[errors[i].total])
            figures_add(figures, errors[i].figure, values->gained[errors[i].total]);
}

/* A device that is paused, or of which nothing is known, leaves a hole. */
static void enter_span(struct journal *journal, struct device_health *health,
                       const struct device_read *read) {
    uint64_t now = read->device->history.sent_ns, step_ns = read->gain.step_ns;
    if (!read->answered && health->entered_ns)
        step_ns = values_step_ns(now - health->entered_ns, read->source.interval_ns);
    health->entered_ns = now;
    if (read->state == STATE_UNKNOWN || (!read->answered && read->state < STATE_WARNING))
        return;
    struct record record = {JOURNAL_DEVICE,
                            .from_s = read_time_s(read, max_u64(step_ns, read->gain.span_ns)),
                            .to_s = read_time_s(read, 0), .figures = read->figures};
    add_health_figures(&record.figures, health, read, step_ns / 1000);
    line_text(&record.names, KEY_device, read->device->id.name);
    line_text(&record.details, KEY_uuid, health->uuid);
    journal_add(journal, &health->page, &record);
    record_free(&record);
}

/* `whose` is KEY_device or KEY_backend. */
static void begin_state(struct buffer *out, const struct journal *journal, enum journal_key whose,
                        const struct source *source, enum state state, const char *reason) {
    out->length = 0;
    journal_start_line(journal, JOURNAL_STATE, source->time_ns / SECOND_NS, out);
    line_number(out, KEY_interval, (source->interval_ns + SECOND_NS - 1) / SECOND_NS);
    line_text(out, whose, source->instance);
    if (state != STATE_UNKNOWN)
        line_number(out, KEY_state, state);
    line_text(out, KEY_reason, reason);
}

/* The event of the last hour that the series counts, or NULL. */
static const struct past_event *recent_event(const struct device_health *health,
                                             enum series_id total, uint64_t now) {
    return events_latest(&health->events, total == SERIES_XID ? EVENT_XID : EVENT_RESET,
                         now - min_u64(now, FLAGGED_FOR_S * SECOND_NS));
}

static void print_flags(struct buffer *out, const struct device_health *health,
                        const struct history *values) {
    struct buffer flags = {0};
    for (enum flag flag = 0; flag < FLAG_COUNT; flag++) {
        enum series_id id = flag_sources[flag].series;
        bool is_up = history_gauge(values, id) > 0;
        if (device_series[id].kind == KIND_TOTAL)
            is_up = values->has[id] && recent_event(health, id, values->sent_ns);
        if (is_up)
            buffer_format(&flags, "%s%s", flags.length ? "," : "", flag_sources[flag].name);
    }
    line_text(out, KEY_flags, buffer_text(&flags));
    buffer_free(&flags);
}

static double level_of(const struct device_health *health, const struct history *values,
                       enum series_id id) {
    if (id == SERIES_TEMP_CORE)
        return history_temperature(values);
    if (id != SERIES_XID_LAST)
        return history_gauge(values, id);
    const struct past_event *xid = recent_event(health, SERIES_XID, values->sent_ns);
    return xid ? xid->code : (double)NAN;
}

static void enter_state(const struct journal *journal, struct device_health *health,
                        const struct device_read *read) {
#define AS_LEVEL(name, series) {KEY_##name, series},
    static const struct {
        enum journal_key key;
        enum series_id series;
    } levels[] = {JOURNAL_LEVELS(AS_LEVEL)};
    const struct history *values = &read->device->history;
    struct buffer *out = &health->page.present;
    begin_state(out, journal, KEY_device, &read->source, read->state, read->reason);
    for (size_t i = 0; i < COUNT_OF(levels); i++)
        line_level(out, levels[i].key, level_of(health, values, levels[i].series));
    print_flags(out, health, values);
    buffer_add(out, LINE_END);
}

void entries_of_device(struct journal *journal, struct device_health *health,
                       const struct device_read *read) {
    if (!*journal->host)
        return;
    enter_span(journal, health, read);
    for (enum condition_id id = 0; id < CONDITION_COUNT; id++)
        if (health->conditions.episodes[id].from_s)
            enter_episode(health, id, read->device->id.name);
    enter_state(journal, health, read);
    journal_turn(journal, &health->page, read_time_s(read, 0));
}

void entries_of_awaited(const struct journal *journal, struct device_health *health,
                        const struct source *device) {
    if (!*journal->host)
        return;
    begin_state(&health->page.present, journal, KEY_device, device, STATE_UNKNOWN, "");
    buffer_add(&health->page.present, LINE_END);
}

static void enter_backend_events(const struct judgement *judgement, const char *name) {
    for (size_t i = 0; i < judgement->events.count; i++) {
        const struct event *event = &judgement->events.at[i];
        uint64_t time_s = time_of(event, judgement->backend);
        char who[WHO_SIZE];
        text_format(who, sizeof who, "backend %s %u %u", name, event->type, event->severity);
        if (allowances_spend(&judgement->journal->events, who, 1,
                             judgement->backend->unix_ns / SECOND_NS) <= EVENTS_A_DAY)
            entries_of_lone_event(judgement->journal, KEY_backend, name, "", event, time_s);
    }
}

void entries_of_backend(const struct judgement *judgement, const struct diagnosis *diagnosis) {
    const struct backend_read *backend = judgement->backend;
    struct backend_health *health = judgement->health;
    struct source source = {PLUGIN_BACKEND, vendors[backend->registry->vendor].name,
                            backend->unix_ns, backend->interval_ns};
    enum state state = diagnosis->state;
    const char *reason = diagnosis->reason;
    enter_backend_events(judgement, source.instance);
    if (!*judgement->journal->host || state == STATE_UNKNOWN)
        return;
    health->present.length = 0;
    /* A vendor of which this host has nothing is not missed. */
    if (!backend->registry->known) {
        state = STATE_OK;
        reason = "";
    } else {
        begin_state(&health->present, judgement->journal, KEY_backend, &source, state, reason);
        buffer_add(&health->present, LINE_END);
    }
    struct event event;
    if (!take_state(&health->journal_state, state, reason, &event))
        return;
    struct record record = {JOURNAL_EVENT, .from_s = backend->unix_ns / SECOND_NS};
    line_text(&record.names, KEY_backend, source.instance);
    name_event(&record, &event);
    line_text(&record.details, KEY_text, *reason ? reason : event.text);
    journal_write(judgement->journal, &record);
    record_free(&record);
}
