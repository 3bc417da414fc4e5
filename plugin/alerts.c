#include "plugin/alerts.h"

#include "plugin/output.h"
#include "plugin/schema/text.h"

#include <inttypes.h>
#include <stdlib.h>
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

static bool is_spent(const struct alerts *alerts, uint64_t spent_ns) {
    return spent_ns > alerts->now_ns + (BURST - 1) * PERIOD_NS;
}

/* NULL if the limit says not yet. */
static struct alert *add(struct alerts *alerts, uint64_t *spent_ns, int level, const char *plugin,
                         const char *name) {
    if (is_spent(alerts, *spent_ns))
        return NULL;
    struct alert *grown = array_grow(alerts->at, alerts->count, sizeof *grown);
    if (!grown)
        return NULL;
    *spent_ns = max_u64(*spent_ns, alerts->now_ns) + PERIOD_NS;
    alerts->at = grown;
    struct alert *alert = &grown[alerts->count++];
    *alert = (struct alert){.level = level, .plugin = plugin};
    text_copy(alert->instance, sizeof alert->instance, name);
    return alert;
}

void alert_of_state(struct alerts *alerts, struct alert_state *alerts_sent, const char *plugin,
                    const char *name, enum state state, const char *reason) {
    if (state == alerts_sent->state || state == STATE_UNKNOWN)
        return;
    int level = state >= STATE_CRITICAL  ? LOG_ERR
                : state == STATE_WARNING ? LOG_WARNING
                                         : LOG_NOTICE;
    struct alert *alert = add(alerts, &alerts_sent->state_spent_ns, level, plugin, name);
    if (!alert)
        return;
    text_format(alert->message, sizeof alert->message, "%s is %s%s%s%s", name,
                state == STATE_WARNING ? "in state " : "", state_names[state], *reason ? ": " : "",
                reason);
    /* A backend's troubles are logged in full as complaints. Dozing is no news. */
    if (strcmp(plugin, PLUGIN_DEVICE) == 0 &&
        (state >= STATE_WARNING || alerts_sent->state >= STATE_WARNING))
        output_log(level, "%s", alert->message);
    alerts_sent->state = state;
}

/* Most Xids are a program's own fault. These mean that the device needs attention. */
static const char *grave_xid(unsigned code) {
    static const char *const causes[] = {
        [48] = "double-bit ECC error", [64] = "memory repair failed",  [74] = "NVLink error",
        [79] = "fallen off the bus",   [95] = "uncontained ECC error", [119] = "GSP timeout",
        [120] = "GSP error",           [140] = "unrecovered ECC error"};
    return code < COUNT_OF(causes) ? causes[code] : NULL;
}

/* One each, oldest first. The last that the limit allows speaks for all that are left. */
static void alert_xids(struct alerts *alerts, struct alert_state *alerts_sent, const char *name) {
    for (struct alert *alert;
         alerts_sent->untold_xids &&
         (alert = add(alerts, &alerts_sent->xids_spent_ns, LOG_WARNING, PLUGIN_DEVICE, name));) {
        uint64_t untold = alerts_sent->untold_xids;
        uint64_t told =
            untold > RECENT_XIDS || is_spent(alerts, alerts_sent->xids_spent_ns) ? untold : 1;
        unsigned code = alerts_sent->xids[untold - told];
        for (size_t at = untold - told; at < min_u64(untold, RECENT_XIDS) && !grave_xid(code); at++)
            if (grave_xid(alerts_sent->xids[at]))
                code = alerts_sent->xids[at];
        const char *cause = grave_xid(code);
        char others[48] = "";
        if (told > 1)
            text_format(others, sizeof others, ", and %" PRIu64 " more", told - 1);
        if (cause)
            alert->level = LOG_ERR;
        text_format(alert->message, sizeof alert->message,
                    "%s had Xid %u%s%s%s%s. The kernel log has the details", name, code,
                    cause ? " (" : "", cause ? cause : "", cause ? ")" : "", others);
        alerts_sent->untold_xids -= told;
    }
}

void alert_errors(struct alerts *alerts, struct alert_state *alerts_sent, const char *name) {
    alert_xids(alerts, alerts_sent, name);
    struct alert *alert = alerts_sent->untold_errors ? add(alerts, &alerts_sent->errors_spent_ns,
                                                           LOG_ERR, PLUGIN_DEVICE, name)
                                                     : NULL;
    if (!alert)
        return;
    text_format(alert->message, sizeof alert->message,
                "%s has %" PRIu64
                " new uncorrected ECC error%s. Results computed on it may be wrong",
                name, alerts_sent->untold_errors, alerts_sent->untold_errors == 1 ? "" : "s");
    alerts_sent->untold_errors = 0;
}

void alerts_deliver(struct alerts *alerts) {
    for (size_t i = 0; i < alerts->count; i++) {
        const struct alert *alert = &alerts->at[i];
        output_notify(alert->level, alert->plugin, alert->instance, alert->message);
    }
    free(alerts->at);
    *alerts = (struct alerts){0};
}
