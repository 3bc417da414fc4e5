#include "plugin/health/kernel_log.h"

#include "plugin/health/errors.h"
#include "plugin/health/events.h"
#include "plugin/output.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* A flood must not hold up the read. The rest waits for the next one. */
#define READS_AT_ONCE MAX_EVENTS
#define REPEATS_SEARCHED 8
#define PROCESS_FOLLOWS_US 1000000

void kernel_log_init(struct kernel_log *log, const char *sysroot, struct kernel_cursor cursor) {
    log->cursor = cursor;
    log->fd = -1;
    text_format(log->path, sizeof log->path, "%s/dev/kmsg", strcmp(sysroot, "/") ? sysroot : "");
}

void kernel_log_close(struct kernel_log *log) {
    if (log->fd >= 0)
        close(log->fd);
    log->fd = -1;
    log->length = 0;
}

/* A plain file may be replaced or cut. It is then read from its start, and the cursor skips what is
 * known. */
static bool open_current(struct kernel_log *log) {
    struct stat now;
    if (stat(log->path, &now) != 0)
        return false;
    if (log->fd >= 0 && S_ISREG(now.st_mode) &&
        (now.st_ino != log->inode || now.st_size < lseek(log->fd, 0, SEEK_CUR)))
        kernel_log_close(log);
    if (log->fd < 0)
        log->fd = open(log->path, O_RDONLY | O_NONBLOCK | O_CLOEXEC | O_NOCTTY);
    log->inode = now.st_ino;
    return log->fd >= 0;
}

/* The latest events of that card, the newest first. NULL after the last, or at a restart. */
static struct event *earlier_event(const struct events *events, const struct event *event,
                                   size_t *back) {
    while (++*back <= min_u64(events->count, REPEATS_SEARCHED)) {
        struct event *other = &events->at[events->count - *back];
        if (other->is_restart)
            return NULL;
        if (strcmp(other->key, event->key) == 0)
            return other;
    }
    return NULL;
}

/* Dropping repeats here keeps a storm of one Xid from filling the list. Often only a later line of
 * a burst names the process. False if there is no room. */
static bool add_event(struct events *events, const struct event *event) {
    size_t back = 0;
    for (struct event *other; !event->is_restart && (other = earlier_event(events, event, &back));)
        if (other->type == event->type && other->code == event->code &&
            other->needs_reset == event->needs_reset &&
            event->kernel_us - other->kernel_us <= SAME_EVENT_NS / 1000) {
            other->pid = other->pid ? other->pid : event->pid;
            return true;
        }
    return events_add(events, event);
}

static void add_process(const struct events *events, const struct event *process) {
    struct event *event = earlier_event(events, process, &(size_t){0});
    if (!event || event->pid || process->kernel_us - event->kernel_us > PROCESS_FOLLOWS_US)
        return;
    if (is_kernel_error(event, ERROR_PAGE_FAULT) || is_kernel_error(event, ERROR_HUNG_JOB))
        event->pid = process->pid;
}

/* False if it found no room. */
static bool take_event(const struct kernel_log *log, struct kernel_record *record,
                       struct events events[VENDOR_COUNT]) {
    struct event *event = &record->event;
    /* The log's clock drifts from ours by seconds a week, but the record is newer than the last
     * look. */
    event->time_ns = min_u64(max_u64(event->kernel_us * 1000, log->read_ns), log->now_ns);
    event->backlog = !log->cursor.started;
    event->unseen = !log->read_ns;
    bool has_room = true;
    for (enum vendor_id id = 0; id < VENDOR_COUNT; id++)
        if (id == record->vendor || (event->of_bus && !vendor_is_add_on(id)))
            has_room &= add_event(&events[id], event);
    return has_room;
}

/* False if an event found no room. */
static bool take_line(struct kernel_log *log, const char *text, size_t length,
                      struct events events[VENDOR_COUNT]) {
    char line[2048];
    struct kernel_record record;
    text_copy(line, min_u64(length + 1, sizeof line), text);
    if (!kernel_text_parse(line, &record) || record.sequence < log->cursor.next_sequence)
        return true;
    if (record.meaning == MEANS_PROCESS)
        add_process(&events[record.vendor], &record.event);
    if (record.meaning == MEANS_EVENT && !take_event(log, &record, events))
        return false;
    if (log->cursor.next_sequence)
        log->skipped += record.sequence - log->cursor.next_sequence;
    log->cursor.next_sequence = record.sequence + 1;
    return true;
}

/* False if lines are left over for lack of room. */
static bool take_lines(struct kernel_log *log, struct events events[VENDOR_COUNT]) {
    char *line = log->unfinished, *stop = line + log->length, *end;
    while ((end = memchr(line, '\n', (size_t)(stop - line))) &&
           take_line(log, line, (size_t)(end - line), events))
        line = end + 1;
    log->length = (size_t)(stop - line);
    if (!end && log->length > sizeof log->unfinished / 2) /* no record is that long */
        log->length = 0;
    memmove(log->unfinished, line, log->length);
    return !end;
}

static void read_records(struct kernel_log *log, struct events events[VENDOR_COUNT]) {
    log->error = open_current(log) ? 0 : errno;
    for (int reads = 0; !log->error && reads < READS_AT_ONCE && take_lines(log, events); reads++) {
        ssize_t length =
            read(log->fd, log->unfinished + log->length, sizeof log->unfinished - log->length);
        if (length > 0)
            log->length += (size_t)length;
        else if (length == 0 || errno == EAGAIN) {
            log->cursor.started = true;
            log->read_ns = log->now_ns;
            return;
        } else if (errno != EPIPE && errno != EINTR) /* EPIPE: records were overwritten */
            log->error = errno;
    }
}

void kernel_log_read(struct kernel_log *log, struct events events[VENDOR_COUNT], uint64_t now) {
    log->now_ns = now;
    log->skipped = 0;
    read_records(log, events);
    if (log->error)
        kernel_log_close(log);
    if (log->skipped)
        output_log(LOG_WARNING,
                   "the kernel log overwrote %" PRIu64 " records before they were read, so a fault "
                   "may have been missed. Find what floods it, or raise log_buf_len",
                   log->skipped);
}
