#include "plugin/health/resets.h"

#include "plugin/health/errors.h"
#include "plugin/health/xid.h"

/* The driver makes up its mind within this time of a fault. */
#define DRIVER_DECIDES_NS (5 * SECOND_NS)

struct boot_moment moment_of(const struct event *event) {
    return (struct boot_moment){event->time_ns, event->kernel_us ? event->sequence + 1 : 0};
}

bool moment_precedes(struct boot_moment first, struct boot_moment second) {
    if (first.record && second.record)
        return first.record <= second.record;
    return first.time_ns <= second.time_ns;
}

static struct boot_moment latest_of(struct boot_moment a, struct boot_moment b) {
    return (struct boot_moment){max_u64(a.time_ns, b.time_ns), max_u64(a.record, b.record)};
}

/* A reset may have followed what we did not see. But the driver's word counts only for the faults
 * that it knows of, and it knows nothing of those of the bus. */
static enum certainty certainty_of(const struct event *event) {
    bool is_xid = event->type == EVENT_XID;
    if (is_xid && xid_is_often_survived(event->code))
        return DOUBTFUL;
    bool driver_knows = is_xid || is_kernel_error(event, ERROR_OFF_THE_BUS);
    return event->unseen && driver_knows ? DOUBTFUL : CERTAIN;
}

void resets_await(struct reset_history *history, const struct event *event) {
    struct awaited_reset *awaited = &history->awaited[certainty_of(event)];
    if (moment_precedes(moment_of(event), history->ended))
        return;
    if (!awaited->latest.time_ns)
        *awaited = (struct awaited_reset){.type = event->type, .code = event->code};
    awaited->latest = latest_of(awaited->latest, moment_of(event));
    awaited->called_for = false;
    bool is_call = event->type == EVENT_XID && event->code == XID_RECOVERY_ACTION;
    for (enum certainty which = 0; is_call && which < CERTAINTIES; which++)
        history->awaited[which].called_for = true;
}

static void end(struct reset_history *history, enum certainty which) {
    history->ended = latest_of(history->ended, history->awaited[which].latest);
    history->awaited[which] = (struct awaited_reset){0};
    history->counted &= resets_awaited(history, NULL) != NULL;
}

void resets_end(struct reset_history *history, struct boot_moment evidence) {
    for (enum certainty which = 0; which < CERTAINTIES; which++) {
        struct boot_moment latest = history->awaited[which].latest;
        if (latest.time_ns && moment_precedes(latest, evidence))
            end(history, which);
    }
}

void resets_end_all(struct reset_history *history, uint64_t now) {
    resets_end(history, (struct boot_moment){.time_ns = now});
}

void resets_heed_driver(struct reset_history *history, const struct sample *sample) {
    for (enum certainty which = 0; which < CERTAINTIES; which++) {
        struct awaited_reset *awaited = &history->awaited[which];
        if (!awaited->latest.time_ns)
            continue;
        if (sample->reset_call == RESET_CALL_MADE) {
            /* Whatever looked like a reset until now was none. */
            awaited->latest.time_ns = max_u64(awaited->latest.time_ns, sample->time_ns + 1);
            awaited->called_for = true;
        }
        bool has_decided = sample->time_ns >= awaited->latest.time_ns + DRIVER_DECIDES_NS;
        if (sample->reset_call == RESET_CALL_NONE && has_decided &&
            (awaited->called_for || which == DOUBTFUL))
            end(history, which);
    }
}

/* A doubtful fault waits for a driver that is about to speak, and so drains no healthy node. */
const struct awaited_reset *resets_awaited(const struct reset_history *history,
                                           const struct device_read *read) {
    if (history->awaited[CERTAIN].latest.time_ns)
        return &history->awaited[CERTAIN];
    const struct awaited_reset *doubtful = &history->awaited[DOUBTFUL];
    bool calls_for_none = read && read->sample && read->sample->reset_call == RESET_CALL_NONE;
    bool is_undecided = calls_for_none || (read && read->late);
    if (!doubtful->latest.time_ns || (is_undecided && !history->counted))
        return NULL;
    return doubtful;
}

/* The faults are as old after a step of the clock as they were before it. */
static void follow_clock(struct reset_history *history, uint64_t now, uint64_t unix_ns) {
    uint64_t epoch_s = (unix_ns - min_u64(now, unix_ns)) / SECOND_NS + 1;
    for (size_t i = 0; i < REPEATED_FAULTS && history->faults_s[i]; i++) {
        uint64_t *fault_s = &history->faults_s[i];
        if (history->epoch_s)
            *fault_s = max_u64(*fault_s + epoch_s, history->epoch_s + 1) - history->epoch_s;
        *fault_s = min_u64(*fault_s, unix_ns / SECOND_NS);
    }
    history->epoch_s = epoch_s;
}

bool resets_count(struct reset_history *history, bool is_faulty, uint64_t now, uint64_t unix_ns) {
    uint64_t *faults_s = history->faults_s, unix_s = unix_ns / SECOND_NS;
    follow_clock(history, now, unix_ns);
    if (is_faulty && !history->counted) {
        for (size_t i = REPEATED_FAULTS - 1; i; i--)
            faults_s[i] = faults_s[i - 1];
        faults_s[0] = unix_s;
        history->counted = true;
    }
    for (size_t i = 0; i < REPEATED_FAULTS; i++)
        if (faults_s[i] + REPEATED_WITHIN_S < unix_s)
            faults_s[i] = 0;
    return faults_s[REPEATED_FAULTS - 1];
}
