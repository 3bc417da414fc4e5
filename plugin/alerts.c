#include "plugin/alerts.h"

#include "plugin/output.h"
#include "plugin/schema/text.h"

#include <inttypes.h>
#include <string.h>

/* So many notifications of one kind at once, then one each period. */
#define BURST 5
#define PERIOD_NS (60 * SECOND_NS)

void complain(struct complaint *complaint, int level, const char *who, const char *problem,
              const char *relief) {
    uint32_t said = *problem ? text_hash(problem) | 1 : 0;
    if (said != complaint->said)
        output_log(said ? level : LOG_NOTICE, "%s: %s", who, said ? problem : relief);
    complaint->said = said;
}

void notices_log(struct notices *notices, const char *who, char *lines) {
    while (lines && *lines && notices->count < COUNT_OF(notices->said)) {
        const char *line = text_cut(&lines, '\n');
        size_t at = 0;
        notices->said[notices->count] = text_hash(line);
        while (notices->said[at] != notices->said[notices->count])
            at++;
        if (at == notices->count) {
            notices->count++;
            output_log(LOG_WARNING, "%s: %s%s", who, line,
                       notices->count == COUNT_OF(notices->said)
                           ? ". This is the limit: no further notice is logged"
                           : "");
        }
    }
}

static bool is_spent(uint64_t spent_ns, uint64_t now) {
    return spent_ns > now + (BURST - 1) * PERIOD_NS;
}

/* Takes one notification out of the allowance. False if none is left. */
static bool spend(uint64_t *spent_ns, uint64_t now) {
    if (is_spent(*spent_ns, now))
        return false;
    *spent_ns = max_u64(*spent_ns, now) + PERIOD_NS;
    return true;
}

void alert_of_state(struct alert_state *told, const char *plugin, const char *name,
                    enum state state, const char *reason, uint64_t now) {
    if (state == told->state || state == STATE_UNKNOWN || !spend(&told->state_spent_ns, now))
        return;
    int level = LOG_NOTICE;
    if (state >= STATE_WARNING)
        level = state == STATE_WARNING ? LOG_WARNING : LOG_ERR;
    char text[256];
    text_format(text, sizeof text, "%s is %s%s%s%s", name,
                state == STATE_WARNING ? "in state " : "", state_names[state], *reason ? ": " : "",
                reason);
    /* A backend's troubles are logged in full as complaints, and sleep is not worth a line. */
    if (strcmp(plugin, PLUGIN_DEVICE) == 0 &&
        (state >= STATE_WARNING || told->state >= STATE_WARNING))
        output_log(level, "%s", text);
    output_notify(level, plugin, name, text);
    told->state = state;
}

/* Most Xids are a program's own fault. These mean that the device needs attention. */
static const char *grave_xid(unsigned code) {
    static const char *const causes[] = {
        [48] = "double-bit ECC error", [64] = "memory repair failed",  [74] = "NVLink error",
        [79] = "fallen off the bus",   [95] = "uncontained ECC error", [119] = "GSP timeout",
        [120] = "GSP error",           [140] = "unrecovered ECC error"};
    return code < COUNT_OF(causes) ? causes[code] : NULL;
}

/* One each, oldest first. The last that the limit allows also counts all that are left. */
static void alert_of_xids(struct alert_state *told, const char *name, uint64_t now) {
    while (told->untold_xids && spend(&told->xids_spent_ns, now)) {
        uint64_t untold = told->untold_xids;
        uint64_t count = untold > RECENT_XIDS || is_spent(told->xids_spent_ns, now) ? untold : 1;
        unsigned code = told->xids[untold - count];
        for (size_t at = untold - count; at < min_u64(untold, RECENT_XIDS) && !grave_xid(code);
             at++)
            if (grave_xid(told->xids[at]))
                code = told->xids[at];
        char cause[48] = "", others[48] = "", text[256];
        if (grave_xid(code))
            text_format(cause, sizeof cause, " (%s)", grave_xid(code));
        if (count > 1)
            text_format(others, sizeof others, ", and %" PRIu64 " more", count - 1);
        text_format(text, sizeof text, "%s had Xid %u%s%s. The kernel log has the details", name,
                    code, cause, others);
        output_notify(*cause ? LOG_ERR : LOG_WARNING, PLUGIN_DEVICE, name, text);
        told->untold_xids -= count;
    }
}

void alert_of_errors(struct alert_state *told, const char *name, uint64_t uncorrected,
                     uint64_t xids, const struct sample *sample, uint64_t now) {
    told->untold_errors += uncorrected;
    told->untold_xids += xids;
    if (sample && xids)
        memcpy(told->xids, sample->xids, sizeof told->xids);
    alert_of_xids(told, name, now);
    if (!told->untold_errors || !spend(&told->errors_spent_ns, now))
        return;
    char text[256];
    text_format(text, sizeof text,
                "%s has %" PRIu64
                " new uncorrected ECC error%s. Results computed on it may be wrong",
                name, told->untold_errors, told->untold_errors == 1 ? "" : "s");
    output_notify(LOG_ERR, PLUGIN_DEVICE, name, text);
    told->untold_errors = 0;
}
