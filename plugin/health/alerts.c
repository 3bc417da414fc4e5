#include "plugin/health/alerts.h"

#include "plugin/output.h"
#include "plugin/schema/text.h"

#include <inttypes.h>
#include <string.h>

/* So many notifications of one kind at once, then one each period. */
#define BURST 5
#define PERIOD_NS (60 * SECOND_NS)
/* Of one severity in one read, so that a flood does not crowd out the news of its end. */
#define MOST_LINES 50

static const int levels[SEVERITIES] = {LOG_NOTICE, LOG_WARNING, LOG_ERR};

/* Takes one notification out of the allowance. False if none is left. */
static bool spend(struct alert_limit *limit, uint64_t now) {
    if (limit->spent_ns > now + (BURST - 1) * PERIOD_NS)
        return false;
    limit->spent_ns = max_u64(limit->spent_ns, now) + PERIOD_NS;
    return true;
}

void alert_of_state(struct alert_state *told, const char *plugin, const char *name,
                    enum state state, const char *reason, uint64_t now) {
    if (state == told->state || state == STATE_UNKNOWN || !spend(&told->limits[EVENT_STATE], now))
        return;
    int level = levels[severity_of_state(state)];
    char text[WHY_SIZE];
    text_format(text, sizeof text, "%s is %s%s%s%s", name,
                state == STATE_WARNING ? "in state " : "", state_names[state], *reason ? ": " : "",
                reason);
    /* A backend's troubles are logged in full as complaints. */
    if (strcmp(plugin, PLUGIN_DEVICE) == 0)
        output_log(state >= STATE_WARNING || told->state >= STATE_WARNING ? level : LOG_INFO, "%s",
                   text);
    output_notify(level, plugin, name, EVENT_STATE, state, text);
    told->state = state;
}

void alert_of_condition(struct alert_state *told, const char *name, enum condition_id id,
                        bool holds, uint32_t code, const char *text, uint64_t now) {
    const struct condition *condition = &conditions[id];
    struct told_condition *last = &told->conditions[id];
    if (holds == last->holds || !spend(&told->limits[condition->type], now))
        return;
    char line[WHY_SIZE];
    last->holds = holds;
    if (holds) {
        last->code = code;
        text_format(line, sizeof line, "%s %s: %s", name, condition->begins, text);
    } else {
        text_format(line, sizeof line, "%s %s", name, condition->ends);
    }
    int level = holds ? LOG_WARNING : LOG_NOTICE;
    output_log(level, "%s", line);
    output_notify(level, PLUGIN_DEVICE, name, condition->type, last->code, line);
}

/* "nvidia0 had Xid 48 (double-bit ECC error)", or "amd0 had error 2 (a job hung)". */
static void describe(struct buffer *out, const char *name, enum event_type type, uint32_t code,
                     const char *text) {
    if (type == EVENT_XID || type == EVENT_SXID || type == EVENT_ERROR) {
        buffer_format(out, "%s had %s %u", name, event_type_word(type), code);
        if (*text)
            buffer_format(out, " (%s)", text);
    } else
        buffer_format(out, "%s%s %s", name, type == EVENT_ECC ? " has" : ":", text);
}

static void finish(struct buffer *out, enum event_type type) {
    if (type == EVENT_XID || type == EVENT_SXID || type == EVENT_RESET)
        buffer_add(out, ". The kernel log has the details");
    if (type == EVENT_ECC)
        buffer_add(out, ". Results computed on it may be wrong");
}

static void log_event(struct alert_state *told, const struct event *event, const char *text,
                      uint64_t now) {
    if (told->logged_ns != now)
        memset(told->logged, 0, sizeof told->logged);
    told->logged_ns = now;
    unsigned lines = ++told->logged[event->severity];
    if (lines <= MOST_LINES)
        output_log(event->backlog ? LOG_INFO : levels[event->severity], "%s%s", text,
                   lines == MOST_LINES ? ". More such events of this read are only journalled"
                                       : "");
}

void alert_of_event(struct alert_state *told, const char *plugin, const char *name,
                    const struct event *event, const struct event_owner *owner, uint64_t now) {
    struct alert_limit *limit = &told->limits[event->type];
    struct buffer out = {0};
    describe(&out, name, event->type, event->code, event->text);
    if (event->backlog)
        buffer_add(&out, " before the plugin first read the kernel log");
    if (event->pid)
        buffer_format(&out, ", in process %u", event->pid);
    if (*owner->user)
        buffer_format(&out, ", user %s", owner->user);
    if (*owner->job)
        buffer_format(&out, ", job %s", owner->job);
    finish(&out, event->type);
    const char *text = out.bytes ? out.bytes : name;
    log_event(told, event, text, now);
    if (!event->backlog && !limit->held_count && spend(limit, now))
        output_notify(levels[event->severity], plugin, name, event->type, event->code, text);
    else if (!event->backlog && (!limit->held_count++ || event->severity > limit->held_severity)) {
        limit->held_code = event->code;
        limit->held_severity = event->severity;
        text_copy(limit->held_text, REASON_SIZE, event->text);
    }
    buffer_free(&out);
}

void alert_of_held(struct alert_state *told, const char *plugin, const char *name, uint64_t now) {
    for (enum event_type type = 0; type < EVENT_TYPES; type++) {
        struct alert_limit *limit = &told->limits[type];
        struct buffer out = {0};
        if (!limit->held_count || !spend(limit, now))
            continue;
        describe(&out, name, type, limit->held_code, limit->held_text);
        if (limit->held_count > 1)
            buffer_format(&out, ", and %" PRIu64 " more", limit->held_count - 1);
        finish(&out, type);
        output_notify(levels[limit->held_severity], plugin, name, type, limit->held_code,
                      out.bytes ? out.bytes : name);
        limit->held_count = 0;
        buffer_free(&out);
    }
}
