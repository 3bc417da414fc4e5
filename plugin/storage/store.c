#include "plugin/storage/store.h"

#include "plugin/storage/journal_files.h"
#include "plugin/storage/state_file.h"
#include "plugin/storage/writer.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define SYNC_EVERY_NS (15 * SECOND_NS)
#define QUICK_NS (200 * MILLISECOND_NS)
#define SLOW_NS (5 * SECOND_NS)
#define LAST_WRITE_NS SECOND_NS

/* What one read may give out once the state of its number is on disk. */
struct batch {
    struct batch *next;
    uint64_t number, due_ns;
    struct values_held gauges, totals;
    bool has_journal;
    struct write_request journal;
};

/* A sync or a hung journal must not hold up the recent copy, so each has its own writer. */
static struct writer recent_writer, state_writer, journal_writer;
static struct state_file state_file;
static struct journal_files journal_files;

/* These are under the plugin's lock. */
static bool is_open;
static uint64_t commits, synced_ns;
static struct complaint state_complaint, journal_complaint;

static struct {
    pthread_mutex_t lock; /* it also keeps the totals in order; it is taken after the plugin's */
    struct batch *first, *last;
    uint64_t doubt_until; /* the number of the last batch that went out unsaved; 0 once saved */
} waiting = {.lock = PTHREAD_MUTEX_INITIALIZER};

static int write_recent(const struct write_request *request) {
    return state_file_write_recent(&state_file, &request->text);
}

static int write_state(const struct write_request *request) {
    return state_file_write(&state_file, &request->text);
}

static int write_journal(const struct write_request *request) {
    return journal_files_write(&journal_files, &request->text, request->number,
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
    journal_files_init(&journal_files, config->journal_dir, journal->host, config->journal_days);
    journal_files.rescue = state->in_doubt || !state->same_boot;
    waiting.doubt_until = state->in_doubt;
    int error = writer_start(&recent_writer, write_recent);
    error = error ? error : writer_start(&state_writer, write_state);
    error = error ? error : writer_start(&journal_writer, write_journal);
    if (error)
        output_log(LOG_ERR, "cannot start a thread: %s. No total is sent", strerror(error));
    is_open = !error;
    return true;
}

/* A disk that was slow is called well again only once it is quick. */
static void judge_disk(struct complaint *complaint, const char *option, const char *path,
                       struct writer_status status, const char *consequence) {
    char problem[WHY_SIZE] = "";
    if (status.error || status.took_ns > SLOW_NS)
        text_format(problem, sizeof problem, "cannot write %s: %s. %s", path,
                    status.error ? strerror(status.error) : "the disk is slow or hangs",
                    consequence);
    if (*problem || status.took_ns < SLOW_NS / 5)
        complain(complaint, LOG_ERR, option, problem, "is being written again");
}

static void review_writers(struct journal *journal) {
    struct writer_status recent = writer_await(&recent_writer, 0);
    struct writer_status synced = writer_await(&state_writer, 0);
    struct writer_status appended = writer_await(&journal_writer, 0);
    synced.error = recent.error ? recent.error : synced.error;
    synced.took_ns = max_u64(synced.took_ns, recent.took_ns);
    if (state_file.writable)
        judge_disk(&state_complaint, "StateFile", state_file.path, synced,
                   "Until that is mended, names and totals will not survive a restart");
    judge_disk(&journal_complaint, "JournalDir", journal_files.folder, appended,
               "Its records wait until that is mended");
    journal_confirm(journal, appended.written);
}

static void post_state(struct saved_state *state, bool sync) {
    struct write_request request = {.number = ++commits}, copy = request;
    state_encode(state, &request.text);
    if (sync && !request.text.failed) {
        buffer_add(&copy.text, request.text.bytes);
        writer_post(&state_writer, &copy);
        synced_ns = now_ns();
    }
    writer_post(&recent_writer, &request);
}

static struct write_request pack_journal(const struct saved_state *state) {
    const struct buffer *closed = &state->journal.closed;
    struct write_request request = {.number = state->journal.written + closed->length};
    buffer_add(&request.text, buffer_text(closed));
    state_print_open(state, true, &request.second_text);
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
    if (changed) {
        review_writers(&state->journal);
        post_state(state, !synced_ns || now_ns() - synced_ns >= SYNC_EVERY_NS);
    }
    *batch = (struct batch){NULL,   commits, now_ns() + interval_ns / 2,
                            gauges, totals,  .has_journal = changed && *state->journal.host};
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

void store_release(bool all) {
    if (!any_is_waiting())
        return;
    struct writer_status saved = writer_await(&recent_writer, 0);
    if (saved.took_ns < QUICK_NS || all)
        saved = writer_await(&recent_writer, now_ns() + QUICK_NS);
    pthread_mutex_lock(&waiting.lock);
    for (struct batch *batch; (batch = waiting.first); free(batch)) {
        if (batch->number > saved.tried && now_ns() < batch->due_ns && !all)
            break;
        if (batch->number > saved.written) {
            state_file_set_doubt(&state_file, true);
            waiting.doubt_until = batch->number;
        }
        output_send(&batch->gauges);
        output_send(&batch->totals);
        if (batch->has_journal)
            writer_post(&journal_writer, &batch->journal);
        waiting.first = batch->next;
    }
    for (struct batch *batch = waiting.first; batch; batch = batch->next)
        output_send(&batch->gauges);
    if (waiting.doubt_until && saved.written >= waiting.doubt_until) {
        state_file_set_doubt(&state_file, false);
        waiting.doubt_until = 0;
    }
    pthread_mutex_unlock(&waiting.lock);
}

/* The journal goes first, so that the last state need not carry its records. */
void store_close(struct saved_state *state) {
    uint64_t until_ns = now_ns() + LAST_WRITE_NS;
    if (is_open && commits && *state->journal.host) {
        health_close_records(&state->health);
        usage_close_records(&state->usage);
        struct write_request request = pack_journal(state);
        writer_post(&journal_writer, &request);
        writer_await(&journal_writer, until_ns - LAST_WRITE_NS / 2);
    }
    if (is_open && commits) {
        review_writers(&state->journal);
        post_state(state, true);
    }
    writer_stop(&journal_writer, 0);
    bool copied = writer_stop(&recent_writer, until_ns);
    if (writer_stop(&state_writer, until_ns) && is_open && state_file.writable &&
        state_writer.status.written == commits && copied && commits) {
        unlink(state_file.recent);
        state_file_set_doubt(&state_file, false);
    }
    is_open = false;
}
