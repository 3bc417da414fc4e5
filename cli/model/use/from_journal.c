#include "cli/model/use/from_journal.h"

#include "cli/journal/files.h"
#include "cli/model/use/clash.h"
#include "plugin/schema/name.h"

#include <stdlib.h>
#include <string.h>

#define FIRST_SPANS 4

struct journal_reading {
    struct host_use *use;
    const struct use_request *request;
    struct journal_days files;
    bool needs_devices; /* all of their records */
};

static struct use_history *history_of(struct journal_reading *reading,
                                      const struct journal_record *record) {
    struct host_use *use = reading->use;
    struct record_identity identity;
    record_identify(record, &identity);
    size_t number = key_index_add(&use->keys, identity.bytes, identity.size);
    if (number < use->count)
        return &use->histories[number];
    const char *kept = use->keys.keys[number].bytes;
    struct use_history *history = APPEND(use->histories, use->count);
    *history = (struct use_history){.of_device = record->kind == JOURNAL_DEVICE,
                                    .uid = UNKNOWN,
                                    .writer = kept + identity.writer,
                                    .device = kept + identity.device,
                                    .part = kept + identity.part,
                                    .user = kept + identity.user,
                                    .job = kept + identity.job,
                                    .account = "",
                                    .cluster = "",
                                    .partition = "",
                                    .name = "",
                                    .run = record->run,
                                    .peak_memory = UNKNOWN};
    /* They tell whether two writers clash, and which cards version 0.1.0 had. */
    reading->needs_devices |= strcmp(record->writer, use->histories->writer) != 0 ||
                              (!*record->writer && reading->request->needs_models);
    return history;
}

/* A job's first records can be from before its allocation was known, and lack these texts. */
static void learn(struct host_use *use, const char **known, const char *text) {
    if (*text && !**known)
        *known = arena_text(&use->arena, text);
}

/* The room doubles, from what most jobs need. */
static void make_room(struct arena *arena, struct use_history *history) {
    size_t count = history->span_count, size = sizeof *history->spans;
    if (!count)
        history->spans = arena_take(arena, FIRST_SPANS * size);
    else if (count >= FIRST_SPANS && !(count & (count - 1)))
        history->spans = memcpy(arena_take(arena, 2 * count * size), history->spans, count * size);
}

/* Records come nearly in order, so the search starts at the end. */
static void put_span(struct arena *arena, struct use_history *history,
                     const struct journal_record *record, const struct use_span *span) {
    size_t at = history->span_count;
    while (at && history->spans[at - 1].time.from > span->time.from)
        at--;
    if (at && history->spans[at - 1].time.from == span->time.from) {
        struct use_span *known = &history->spans[at - 1];
        if (record_replaces(record, known->time.to, known->amounts.of[USED_ENERGY], known->open))
            *known = *span;
        return;
    }
    make_room(arena, history);
    for (size_t i = history->span_count++; i > at; i--)
        history->spans[i] = history->spans[i - 1];
    history->spans[at] = *span;
}

static void cover(struct periods *covered, struct period period) {
    struct period *last = covered->count ? &covered->items[covered->count - 1] : NULL;
    if (last && period.to >= last->from && period.from <= last->to)
        *last = period_around(*last, period);
    else
        *APPEND(covered->items, covered->count) = period;
}

static void take_record(const struct journal_record *record, void *context) {
    struct journal_reading *reading = context;
    struct host_use *use = reading->use;
    bool tells_card = record->kind == JOURNAL_CARD ||
                      (record->kind == JOURNAL_DEVICE && !*record->writer && *record->uuid);
    if (tells_card && reading->request->needs_models)
        models_note(&use->models, record);
    if (record->kind == JOURNAL_CARD)
        return;
    struct use_history *history = history_of(reading, record);
    if (*record->account && !record_text_is(record->account, history->account))
        history->account = arena_text(&use->arena, record->account);
    if (reading->request->needs_details || is_pod(record->job)) {
        learn(use, &history->cluster, record->cluster);
        learn(use, &history->partition, record->partition);
        learn(use, &history->name, record->name);
    }
    if (!isnan(record->uid))
        history->uid = record->uid;
    if (record->peak_memory > history->peak_memory || isnan(history->peak_memory))
        history->peak_memory = record->peak_memory;
    struct use_span span = {{record->from, record->to},
                            {{[USED_ENERGY] = record->energy_mj,
                              [USED_HELD] = record->held_ms,
                              [USED_BUSY] = record->busy_ms,
                              [USED_ALLOCATED] = record->allocated_ms,
                              [USED_SEEN] = record->seen_ms,
                              [USED_UNMEASURED] = 0}},
                            *record->account ? history->account : "",
                            .open = record->open};
    amounts_note_unmeasured(&span.amounts, history->of_device);
    put_span(&use->arena, history, record, &span);
    cover(&use->covered, span.time);
}

/* Where its records from the days' files end; 0 if it has none. */
static int64_t closed_until(const struct use_history *history) {
    for (size_t i = history->span_count; i-- > 0;)
        if (!history->spans[i].open)
            return history->spans[i].time.to;
    return 0;
}

static int64_t start_of(const struct use_history *history) {
    int64_t first = history->spans[0].time.from;
    return history->run ? earlier(history->run, first) : first;
}

static bool is_a_job(const struct use_history *history) {
    return *history->job && *history->job != '_';
}

/* Under `whole_jobs`, each job is followed until it ends. */
static bool needs_later_days(const struct host_use *use, const struct use_request *request) {
    int64_t to = request_window(request).to, newest = 0, newest_job = 0;
    for (size_t i = 0; i < use->count; i++) {
        const struct use_history *it = &use->histories[i];
        int64_t until = closed_until(it);
        newest = later(newest, until);
        if (request->whole_jobs && is_a_job(it) && start_of(it) < to)
            newest_job = later(newest_job, until ? until : FAR_FUTURE);
    }
    return newest < to || newest_job + HOUR_S >= newest;
}

/* When the first of the jobs began that ran after `from`. */
static int64_t first_start(const struct host_use *use, struct period window) {
    int64_t start = window.from;
    for (size_t i = 0; i < use->count; i++) {
        const struct use_history *it = &use->histories[i];
        if (is_a_job(it) && it->spans[it->span_count - 1].time.to > window.from - HOUR_S)
            start = earlier(start, start_of(it));
    }
    return start;
}

/* To most bills, `device` records only add the time that is covered. So they are passed over, which
 * saves a quarter, on a day that the `use` records cover. */
static void read_day(struct journal_reading *reading, size_t day) {
    struct periods *covered = &reading->use->covered;
    struct period time = {reading->files.days[day], reading->files.days[day] + DAY_S};
    unsigned kinds = JOURNAL_USE | (reading->needs_devices ? JOURNAL_DEVICE : 0);
    if (reading->request->needs_models)
        kinds |= JOURNAL_CARD;
    journal_read_day(&reading->files, day, (struct journal_query){kinds, take_record, reading});
    periods_join(covered);
    bool is_short = reading->needs_devices || periods_overlap_s(covered, time) < DAY_S;
    if (is_short && !(kinds & JOURNAL_DEVICE))
        journal_read_day(&reading->files, day,
                         (struct journal_query){JOURNAL_DEVICE, take_record, reading});
}

static void read_days(struct journal_reading *reading, int64_t margin_s) {
    const struct journal_days *files = &reading->files;
    const struct use_request *request = reading->request;
    struct period window = request_window(request);
    size_t first = journal_first_day(files, window.from - margin_s), next = first;
    while (next < files->day_count &&
           (files->days[next] < window.to + margin_s || needs_later_days(reading->use, request)))
        read_day(reading, next++);
    while (request->whole_jobs) {
        size_t older = journal_first_day(files, first_start(reading->use, window));
        if (older >= first)
            break;
        for (size_t day = older; day < first; day++)
            read_day(reading, day);
        first = older;
    }
}

void use_read_journal(struct host_use *use, const struct tree *tree, const struct host *host,
                      const struct use_request *request) {
    struct journal_reading reading = {
        use, request, .needs_devices = request->folders & FOLDERS_DEVICES || request->job};
    struct journal_days *files = &reading.files;
    *files = journal_days_open(
        tree->journal, host,
        (struct journal_query){JOURNAL_USE | JOURNAL_DEVICE, take_record, &reading});
    use->days = NO_PERIOD;
    if (files->day_count)
        use->days = (struct period){files->days[0], files->days[files->day_count - 1] + DAY_S};
    char safe_job[NAME_SIZE];
    name_field(safe_job, "", request->job ? request->job : "");
    if (request->job && strcmp(safe_job, request->job) == 0)
        files->needle = safe_job;
    else if (request->job && strchr(request->job, '/'))
        files->needle = POD_PREFIX;
    /* An RRD row can be a day long, and what the journal has of it is taken off. The margin also
     * finds the rest of a job on a host where it ran just outside the window. */
    bool needs_margin = request->folders && (tree->root.fd >= 0 || request->whole_jobs);
    read_days(&reading, needs_margin ? DAY_S : 0);
    if (use->models.lacks_some && files->day_count)
        journal_read_day(files, files->day_count - 1,
                         (struct journal_query){JOURNAL_CARD, take_record, &reading});
    journal_days_close(files);
    for (size_t i = 0; i < use->count; i++)
        history_sum_up(&use->histories[i], request);
    periods_join(&use->covered);
    warn_of_clash(use, host->name, request_window(request));
}
