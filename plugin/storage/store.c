#include "plugin/storage/store.h"

#include "plugin/storage/journal_files.h"
#include "plugin/storage/state_file.h"
#include "plugin/storage/writer.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define SYNC_EVERY_NS (15 * SECOND_NS)
#define QUICK_NS (200 * MILLISECOND_NS)
#define SLOW_NS (5 * SECOND_NS)
#define LAST_WRITE_NS SECOND_NS
#define FULL_FOR_INTERVALS 4

/* What one read may give out once the state of its number is on disk. */
struct batch {
    struct batch *next;
    uint64_t number, due_ns;
    struct values_held gauges, totals;
    struct buffer state; /* its text, if the read changed it */
    bool has_journal;
    struct write_request journal;
};

struct disk {
    struct complaint complaint;
    bool is_judged;
    uint64_t full_until_ns;
};

/* A sync or a hung journal must not hold up the recent copy, so each has its own writer. */
static struct writer recent_writer, state_writer, journal_writer;
static struct state_file state_file;
static struct journal_files journal_files;

/* These are under the plugin's lock. */
static bool is_open;
static uint64_t commits, synced_ns;
/* How many sleeps the ledger had had at the last sync, and the first sync that had them all. */
static uint64_t synced_sleeps, sleeps_synced_by;
static struct disk state_disk, journal_disk;

static struct {
    pthread_mutex_t lock; /* it also keeps the totals in order; it is taken after the plugin's */
    struct batch *first, *last;
    uint64_t unsaved_until; /* the number of the last batch that went out unsaved; 0 once saved */
} waiting = {.lock = PTHREAD_MUTEX_INITIALIZER};

static int write_recent(const struct write_request *request) {
    return state_file_write_recent(&state_file, &request->text);
}

static int write_state(const struct write_request *request) {
    static bool reserved;
    if (request->last)
        state_file_reserve(&state_file, false);
    int error = state_file_write(&state_file, &request->text);
    if (!error && !request->last && !reserved) {
        state_file_reserve(&state_file, true);
        reserved = true;
    }
    return error;
}

static int write_journal(const struct write_request *request) {
    return journal_files_write(&journal_files, request->name, &request->text, request->number,
                               &request->second_text);
}

bool store_can_open(const struct config *config) {
    static bool locked;
    return locked = locked || state_file_lock(config->state_file);
}

bool store_open(const struct config *config, struct saved_state *state, const char *host) {
    bool locked = store_can_open(config);
    state_file_open(&state_file, config->state_file, locked, state);
    if (!locked)
        return false;
    struct journal *journal = &state->journal;
    if (strcmp(config->journal_dir, "none") != 0)
        journal_init(journal, host);
    journal_files_init(&journal_files, config->journal_dir, journal, config->journal_days);
    journal_files.rescue_now = journal_files.rescue_open = state->in_doubt || !state->same_boot;
    waiting.unsaved_until = *state_file.unsaved.path != '\0';
    int error = writer_start(&recent_writer, write_recent);
    error = error ? error : writer_start(&state_writer, write_state);
    error = error ? error : writer_start(&journal_writer, write_journal);
    if (error)
        output_log(LOG_ERR, "cannot start a thread: %s. No total is sent", strerror(error));
    is_open = !error;
    return true;
}

/* A disk that was slow is called well again only once it is quick. A full one takes a write now and
 * then, in the room that a failed one has freed, so it has to take several in a row. */
static void judge_disk(struct disk *disk, const char *option, const char *path,
                       struct writer_status status, uint64_t interval_ns, const char *consequence) {
    char problem[WHY_SIZE] = "";
    if (status.error == ENOSPC || status.error == EDQUOT)
        disk->full_until_ns = now_ns() + FULL_FOR_INTERVALS * interval_ns;
    if (status.error || status.took_ns > SLOW_NS)
        text_format(problem, sizeof problem, "cannot write %s: %s. %s", path,
                    status.error ? strerror(status.error) : "the disk is slow or hangs",
                    consequence);
    if (*problem || (status.took_ns < SLOW_NS / 5 && now_ns() >= disk->full_until_ns))
        complain(&disk->complaint, LOG_ERR, option, problem, "is being written again");
}

static void change_writer(struct saved_state *state) {
    state_change_writer(state);
    output_log(LOG_INFO, "JournalDir: a file of %s has gone, so the new writer %s starts its own",
               journal_files.folder, state->journal.writer);
}

static void review_writers(struct saved_state *state, uint64_t interval_ns) {
    struct writer_status recent = writer_await(&recent_writer, 0);
    struct writer_status synced = writer_await(&state_writer, 0);
    struct writer_status appended = writer_await(&journal_writer, 0);
    synced.error = recent.error ? recent.error : synced.error;
    synced.took_ns = max_u64(synced.took_ns, recent.took_ns);
    if (state_file.writable)
        judge_disk(&state_disk, "StateFile", state_file.path, synced, interval_ns,
                   "Until that is mended, names and totals may not survive a reboot");
    journal_confirm(&state->journal, appended.written);
    if (appended.error == NEEDS_NEW_WRITER) {
        appended.error = 0;
        if (strcmp(appended.name, state->journal.writer) == 0)
            change_writer(state);
    }
    judge_disk(&journal_disk, "JournalDir", journal_files.folder, appended, interval_ns,
               "Its records wait until that is mended");
    state_disk.is_judged = synced.took_ns;
    journal_disk.is_judged = appended.took_ns;
}

const struct complaint *store_state_complaint(void) {
    static const struct complaint unusable = {
        .said = 1, .problem = "StateFile cannot be used, as collectd's log said at its start"};
    if (!state_file.writable)
        return &unusable;
    return state_disk.is_judged ? &state_disk.complaint : NULL;
}

const struct complaint *store_journal_complaint(void) {
    return journal_disk.is_judged ? &journal_disk.complaint : NULL;
}

/* Whether the file on the disk has every row that is asleep, as it is now. */
static bool sleepers_are_synced(const struct ledger *ledger) {
    return ledger->sleeps && ledger->sleeps == synced_sleeps &&
           writer_await(&state_writer, 0).written >= sleeps_synced_by;
}

static void post_sync(struct saved_state *state, bool last) {
    struct write_request request = {.number = commits, .last = last};
    state_encode(state, &request.text);
    writer_post(&state_writer, &request);
    synced_ns = now_ns();
    if (synced_sleeps != state->usage.ledger.sleeps)
        sleeps_synced_by = commits;
    synced_sleeps = state->usage.ledger.sleeps;
}

/* Gives the text of the recent copy. */
static struct buffer post_state(struct saved_state *state, bool last) {
    struct write_request request = {.number = ++commits};
    struct buffer text = {0};
    if (sleepers_are_synced(&state->usage.ledger))
        state_encode_partial(state, &text);
    else
        state_encode(state, &text);
    buffer_add(&request.text, buffer_text(&text));
    request.text.failed |= text.failed;
    writer_post(&recent_writer, &request);
    if (last || !synced_ns || now_ns() - synced_ns >= SYNC_EVERY_NS)
        post_sync(state, last);
    return text;
}

static struct write_request pack_journal(const struct saved_state *state) {
    const struct buffer *closed = &state->journal.closed;
    struct write_request request = {.number = state->journal.written + closed->length};
    buffer_add(&request.text, buffer_text(closed));
    state_print_open(state, true, &request.second_text);
    text_copy(request.name, sizeof request.name, state->journal.writer);
    return request;
}

void store_commit(struct saved_state *state, bool changed, uint64_t interval_ns) {
    struct values_held gauges, totals;
    output_take(&gauges, &totals);
    struct batch *batch =
        is_open && (changed || gauges.count + totals.count) ? malloc(sizeof *batch) : NULL;
    if (!batch) {
        output_send(&gauges);
        free(totals.at);
        return;
    }
    *batch = (struct batch){.due_ns = now_ns() + interval_ns / 2,
                            .gauges = gauges,
                            .totals = totals,
                            .has_journal = changed && *state->journal.host};
    if (changed) {
        review_writers(state, interval_ns);
        batch->state = post_state(state, false);
    }
    batch->number = commits;
    if (batch->has_journal)
        batch->journal = pack_journal(state);
    pthread_mutex_lock(&waiting.lock);
    *(waiting.first ? &waiting.last->next : &waiting.first) = batch;
    waiting.last = batch;
    pthread_mutex_unlock(&waiting.lock);
}

static bool any_is_waiting(void) {
    pthread_mutex_lock(&waiting.lock);
    bool any = waiting.first;
    pthread_mutex_unlock(&waiting.lock);
    return any;
}

/* A state that began without the file's names must never take that file's place. */
static void keep_unsaved(const struct buffer *text) {
    unsaved_keep(&state_file.unsaved, state_file.writable ? text : NULL);
}

void store_release(bool all) {
    if (!any_is_waiting())
        return;
    struct writer_status saved = writer_await(&recent_writer, 0);
    if (saved.took_ns < QUICK_NS || all)
        saved = writer_await(&recent_writer, now_ns() + QUICK_NS);
    pthread_mutex_lock(&waiting.lock);
    if (waiting.unsaved_until && saved.written >= waiting.unsaved_until) {
        unsaved_clear(&state_file.unsaved);
        waiting.unsaved_until = 0;
    }
    for (struct batch *batch; (batch = waiting.first); free(batch)) {
        if (batch->number > saved.tried && now_ns() < batch->due_ns && !all)
            break;
        if (batch->number > saved.written && (batch->state.length || batch->state.failed)) {
            keep_unsaved(&batch->state);
            waiting.unsaved_until = batch->number;
        }
        buffer_free(&batch->state);
        output_send(&batch->gauges);
        output_send(&batch->totals);
        if (batch->has_journal)
            writer_post(&journal_writer, &batch->journal);
        waiting.first = batch->next;
    }
    for (struct batch *batch = waiting.first; batch; batch = batch->next)
        output_send(&batch->gauges);
    pthread_mutex_unlock(&waiting.lock);
}

static void write_last_records(struct saved_state *state, uint64_t until_ns) {
    state_close_records(state);
    struct write_request request = pack_journal(state);
    writer_post(&journal_writer, &request);
    writer_await(&journal_writer, until_ns);
}

/* Stops the state's writers. False unless the disk has their last text. */
static bool finish_state(uint64_t until_ns) {
    bool recent_done = writer_stop(&recent_writer, until_ns);
    bool synced = writer_stop(&state_writer, until_ns) && state_file.writable &&
                  state_writer.status.written == commits;
    if (!is_open || !commits || !recent_done)
        return false;
    if (synced)
        unlink(state_file.recent);
    return synced || recent_writer.status.written == commits;
}

static void tell_of_waiting(const struct journal *journal, bool saved) {
    char fate[WHY_SIZE] = "could be written neither there nor to StateFile, and are lost";
    if (saved)
        text_copy(fate, sizeof fate, "wait in StateFile, and are written at the next start");
    else if (state_file.unsaved.whole)
        text_format(
            fate, sizeof fate,
            "wait only in %s. They are lost if the host reboots before collectd starts again",
            state_file.unsaved.path);
    journal_tell_of_waiting(journal, fate);
}

/* The journal goes first, so that the last state need not carry its records. */
void store_close(struct saved_state *state) {
    uint64_t until_ns = now_ns() + LAST_WRITE_NS;
    bool has_written = is_open && commits;
    struct buffer text = {0};
    if (has_written && *state->journal.host)
        write_last_records(state, until_ns - LAST_WRITE_NS / 2);
    if (has_written) {
        review_writers(state, 0);
        text = post_state(state, true);
    }
    writer_stop(&journal_writer, 0);
    bool saved = finish_state(until_ns);
    if (saved)
        unsaved_clear(&state_file.unsaved);
    else if (has_written)
        keep_unsaved(&text);
    if (has_written && *state->journal.host)
        tell_of_waiting(&state->journal, saved);
    buffer_free(&text);
    is_open = false;
}
