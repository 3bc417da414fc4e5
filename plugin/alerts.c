#include "plugin/alerts.h"

#include "plugin/host.h"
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
        host_log(said ? level : LOG_NOTICE, "%s: %s", who, said ? problem : relief);
    complaint->said = said;
}

/* NULL if the limit says not yet. */
static struct alert *add(struct alerts *alerts, uint64_t *spent_ns, int level, const char *plugin,
                         const char *name) {
    uint64_t now = now_ns();
    if (*spent_ns > now + (BURST - 1) * PERIOD_NS)
        return NULL;
    struct alert *grown = realloc(alerts->at, (alerts->count + 1) * sizeof *grown);
    if (!grown)
        return NULL;
    *spent_ns = max_u64(*spent_ns, now) + PERIOD_NS;
    alerts->at = grown;
    struct alert *alert = &grown[alerts->count++];
    *alert = (struct alert){.level = level, .plugin = plugin};
    text_copy(alert->instance, sizeof alert->instance, name);
    return alert;
}

void alert_state(struct alerts *alerts, struct announcer *announcer, const char *plugin,
                 const char *name, enum state state, const char *reason) {
    if (state == announcer->state || state == STATE_UNKNOWN)
        return;
    int level = state >= STATE_CRITICAL  ? LOG_ERR
                : state == STATE_WARNING ? LOG_WARNING
                                         : LOG_NOTICE;
    struct alert *alert = add(alerts, &announcer->state_spent_ns, level, plugin, name);
    if (!alert)
        return;
    text_format(alert->message, sizeof alert->message, "%s is %s%s%s%s", name,
                state == STATE_WARNING ? "in state " : "", state_names[state], *reason ? ": " : "",
                reason);
    /* A backend's troubles are logged in full as complaints. Dozing is no news. */
    if (strcmp(plugin, PLUGIN_DEVICE) == 0 &&
        (state >= STATE_WARNING || announcer->state >= STATE_WARNING))
        host_log(level, "%s", alert->message);
    announcer->state = state;
}

void alert_errors(struct alerts *alerts, struct announcer *announcer, const char *name) {
    struct alert *alert = announcer->untold_errors ? add(alerts, &announcer->errors_spent_ns,
                                                         LOG_ERR, PLUGIN_DEVICE, name)
                                                   : NULL;
    if (!alert)
        return;
    text_format(alert->message, sizeof alert->message,
                "%s has %" PRIu64
                " new uncorrected ECC error%s. Results computed on it may be wrong",
                name, announcer->untold_errors, announcer->untold_errors == 1 ? "" : "s");
    announcer->untold_errors = 0;
}

void alerts_deliver(struct alerts *alerts) {
    for (size_t i = 0; i < alerts->count; i++) {
        const struct alert *alert = &alerts->at[i];
        host_notify(alert->level, alert->plugin, alert->instance, alert->message);
    }
    free(alerts->at);
    *alerts = (struct alerts){0};
}
