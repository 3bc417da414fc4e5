#include "cli/model/cards/failures.h"

#include "cli/journal/files.h"
#include "cli/model/incidents/from_journal.h"

#include <stdlib.h>
#include <string.h>

/* A burst ends after so long without a failure. */
#define QUIET_S 300
/* For less than this, a device that does not answer may only be busy. */
#define STALL_S 600
/* A card cannot be taken out of a host that has records of the few minutes before. */
#define JUST_BEFORE(time) ((struct period){(time)-180, (time)-60})

struct failure_search {
    struct host_cards *cards;
    struct incidents all; /* oldest first */
};

/* A device's name starts with that of its driver. */
static bool are_siblings(const char *a, const char *b) {
    size_t length = strspn(a, LOWER_CASE);
    return strspn(b, LOWER_CASE) == length && strncmp(a, b, length) == 0;
}

static bool is_of_backend(const struct incident *it) {
    return text_starts(it->device, BACKEND_PREFIX);
}

/* With the device itself. */
static size_t count_siblings(const struct stays *stays, const struct incident *it) {
    struct key_index devices = {0};
    struct period around = {it->from - QUIET_S, it->from + QUIET_S};
    key_index_keep(&devices, it->device);
    for (const struct stay *stay = stays->items; stay < stays->items + stays->count; stay++)
        if (are_siblings(stay->device, it->device) && periods_overlap_s(&stay->recorded, around))
            key_index_keep(&devices, stay->device);
    size_t count = devices.count;
    key_index_free(&devices);
    return count;
}

static bool befell_a_sibling_too(const struct incident *it, const struct incident *other) {
    return are_siblings(it->device, other->device) && strcmp(it->type, other->type) == 0 &&
           !descending(it->code, other->code);
}

/* What befalls most of a host's cards at once comes from the driver, the host, or one card that
 * has more to show. Where there is only one, the state of its backend has to tell. */
static bool is_the_hosts(const struct failure_search *search, const struct incident *it) {
    const struct incident *other = it, *end = search->all.items + search->all.count;
    struct key_index devices = {0};
    bool backend_failed = false;
    while (other > search->all.items && other[-1].from >= it->from - QUIET_S)
        other--;
    for (; other < end && other->from <= it->from + QUIET_S; other++) {
        backend_failed |= is_of_backend(other) && incident_is(other, EVENT_STATE);
        if (befell_a_sibling_too(it, other))
            key_index_keep(&devices, other->device);
    }
    size_t befallen = devices.count, siblings = count_siblings(&search->cards->stays, it);
    key_index_free(&devices);
    if (befallen > 1)
        return 2 * befallen > siblings;
    return siblings == 1 && backend_failed && incident_is(it, EVENT_STATE);
}

static bool is_the_cards(const struct failure_search *search, const struct incident *it) {
    bool is_stall = incident_is_state(it, STATE_UNRESPONSIVE) && it->to - it->from < STALL_S;
    return !is_stall && !incident_may_be_a_programs(it) && !is_the_hosts(search, it);
}

/* A state that a host finds again when it is back is the same failure. */
static bool goes_on(const struct card_failure *burst, const struct incident *it) {
    struct period between = {burst->time.to, it->from};
    if (incident_is(it, EVENT_STATE))
        return periods_overlap_s(&burst->stay->recorded, between) <= QUIET_S;
    return period_length(between) <= QUIET_S;
}

static void end_burst(struct host_cards *cards, struct card_failure *burst, struct period window) {
    if (*burst->cause.type && burst->cause.from >= window.from)
        *APPEND(cards->failures, cards->failure_count) = *burst;
    else
        key_index_free(&burst->jobs);
    *burst = (struct card_failure){0};
}

static void add_to_burst(const struct failure_search *search, struct card_failure *burst,
                         const struct incident *it) {
    burst->time = period_around(burst->time, (struct period){it->from, it->to});
    burst->is_absence &= incident_is_state(it, STATE_LOST);
    key_index_keep(&burst->jobs, it->job);
    if (!*burst->cause.type && is_the_cards(search, it))
        burst->cause = *it;
}

static void find_bursts(const struct failure_search *search, struct period window) {
    struct host_cards *cards = search->cards;
    struct card_failure *bursts = allocate(cards->stays.count, sizeof *bursts);
    for (size_t i = 0; i < search->all.count; i++) {
        const struct incident *it = &search->all.items[i];
        const struct stay *stay = stays_find(&cards->stays, it->device, it->uuid, it->from);
        if (!stay)
            continue;
        struct card_failure *burst = &bursts[stay - cards->stays.items];
        if (burst->stay && !goes_on(burst, it))
            end_burst(cards, burst, window);
        if (!burst->stay)
            *burst = (struct card_failure){
                .stay = stay,
                .time = {it->from, it->to},
                .is_absence = !periods_overlap_s(&stay->recorded, JUST_BEFORE(it->from))};
        add_to_burst(search, burst, it);
    }
    for (size_t i = 0; i < cards->stays.count; i++)
        end_burst(cards, &bursts[i], window);
    free(bursts);
}

/* As for a job's own events, one that had just left is spared if the event names another. */
static void take_use(const struct journal_record *use, void *context) {
    struct host_cards *cards = context;
    if (name_is_reserved(use->job))
        return;
    int64_t arrived = later(use->from, use->run); /* a first record reaches back by a read */
    for (size_t i = 0; i < cards->failure_count; i++) {
        struct card_failure *it = &cards->failures[i];
        int64_t time = it->cause.from, slack_s = *it->cause.job ? -1 : AFTERMATH_S;
        if (arrived < time && time <= use->to + slack_s && !strcmp(use->device, it->stay->device))
            key_index_keep(&it->jobs, use->job);
    }
}

static bool may_tell_of_a_failure(const struct host_cards *cards, int64_t day) {
    for (size_t i = 0; i < cards->failure_count; i++) {
        int64_t time = cards->failures[i].cause.from;
        if (day <= time && time - HOUR_S - AFTERMATH_S < day + DAY_S)
            return true;
    }
    return false;
}

/* Most of a journal is `use` records, so only the days of failures are read for them. */
static void find_jobs(struct host_cards *cards, struct journals *journal, const struct host *host) {
    struct journal_query query = {JOURNAL_USE, take_use, cards};
    struct journal_days days = journal_days_open(journal, host, query);
    for (size_t day = 0; day < days.day_count; day++)
        if (may_tell_of_a_failure(cards, days.days[day]))
            journal_read_day(&days, day, query);
    journal_days_close(&days);
}

struct host_cards host_cards_read(struct journals *journal, const struct host *host,
                                  struct period window) {
    struct host_cards cards = {0};
    struct failure_search search = {.cards = &cards};
    incidents_read_journal(&search.all, &cards.stays, journal, host, window, SEVERITY_FAILURE);
    incidents_sort_by_time(&search.all);
    find_bursts(&search, window);
    free(search.all.items);
    if (cards.failure_count)
        find_jobs(&cards, journal, host);
    return cards;
}

void host_cards_free(struct host_cards *cards) {
    for (size_t i = 0; i < cards->failure_count; i++)
        key_index_free(&cards->failures[i].jobs);
    free(cards->failures);
    stays_free(&cards->stays);
}
