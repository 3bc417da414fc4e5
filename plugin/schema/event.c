#include "plugin/schema/event.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#define RECORD "event "

const char *const event_type_names[EVENT_TYPES] = {"state",     "xid",   "ecc",      "reset",
                                                   "link",      "error", "throttle", "pcie_width",
                                                   "straggler", "sxid",  "clear"};
const char *const severity_names[SEVERITIES] = {"okay", "warning", "failure"};

const char *event_type_word(enum event_type type) {
    if (type == EVENT_XID)
        return "Xid";
    return type == EVENT_SXID ? "SXid" : event_type_names[type];
}

bool events_add(struct events *events, const struct event *event) {
    struct event *grown =
        events->count < MAX_EVENTS ? array_grow(events->at, events->count, sizeof *grown) : NULL;
    if (!grown)
        return false;
    events->at = grown;
    grown[events->count++] = *event;
    return true;
}

void events_free(struct events *events) {
    free(events->at);
    *events = (struct events){0};
}

void events_move(struct events *to, struct events *from) {
    for (size_t i = 0; i < from->count; i++)
        events_add(to, &from->at[i]);
    events_free(from);
}

void event_encode(const struct event *event, struct buffer *out) {
    char text[REASON_SIZE];
    text_printable(text, sizeof text, event->text);
    buffer_format(out, RECORD "%s %u %u %u %d %d %u %" PRIu64 " %s\n", event->key, event->type,
                  event->code, event->severity, event->needs_reset, event->standing, event->pid,
                  event->time_ns, text);
}

static bool decode_event(char *line, struct events *events) {
    const uint64_t limits[] = {EVENT_THROTTLE - 1, UINT32_MAX, SEVERITIES - 1, 1, 1,
                               UINT32_MAX,         now_ns()};
    uint64_t fields[COUNT_OF(limits)];
    const char *key = text_cut(&line, ' ');
    for (size_t i = 0; i < COUNT_OF(limits); i++)
        if (!text_u64(text_cut(&line, ' '), limits[i], &fields[i]))
            return false;
    struct event event = {.type = (enum event_type)fields[0],
                          .code = (uint32_t)fields[1],
                          .severity = (enum severity)fields[2],
                          .needs_reset = fields[3],
                          .standing = fields[4],
                          .pid = (uint32_t)fields[5],
                          .time_ns = fields[6]};
    text_copy(event.key, KEY_SIZE, key);
    text_printable(event.text, REASON_SIZE, line);
    return event.type != EVENT_STATE && sample_key_is_valid(key, "0") && events_add(events, &event);
}

size_t events_decode(struct buffer *bytes, struct events *events) {
    size_t used = 0, unusable = 0;
    while (bytes->length - used > strlen(RECORD) && text_starts(bytes->bytes + used, RECORD)) {
        char *line = bytes->bytes + used, *end = memchr(line, '\n', bytes->length - used);
        if (!end)
            break;
        *end = '\0';
        used += (size_t)(end - line) + 1;
        unusable += !decode_event(line + strlen(RECORD), events);
    }
    bytes->length -= used;
    if (used)
        memmove(bytes->bytes, bytes->bytes + used, bytes->length);
    return unusable;
}
