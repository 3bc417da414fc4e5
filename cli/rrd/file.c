#include "cli/rrd/file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* rrdtool writes its structures as the compiler lays them out, so these are native too. */
union parameter {
    unsigned long count;
    double value;
};

struct file_head {
    char cookie[4], version[5];
    double float_cookie;
    unsigned long sources, archives, step_s;
    union parameter unused[10];
};

struct file_source {
    char name[20], type[20];
    union parameter heartbeat_s, unused[9];
};

struct file_archive {
    char function[20];
    unsigned long rows, steps;
    union parameter unused[10];
};

struct file_clock {
    time_t updated;
    long microseconds;
};

struct file_last {
    char text[30];
    union parameter unused[10];
};

#define FLOAT_COOKIE 8.642135E130
#define ROW_SCRATCH_SIZE (10 * sizeof(union parameter))
#define HEADER_LIMIT 32768
#define USUAL_HEADER 3584
#define LONGEST_S (INT64_C(1) << 40)
#define ATTEMPTS 5
/* Anything larger is damage, and could overflow when it is summed. */
#define LARGEST 1e100

static const char *const damaged = "its header is damaged";
static const char *const truncated = "it is truncated";

/* Where each part of the header begins. */
struct header_offsets {
    size_t archives, clock, last, pointers, end;
};

static struct header_offsets layout_of(const struct file_head *head) {
    struct header_offsets at;
    at.archives = sizeof *head + head->sources * sizeof(struct file_source);
    at.clock = at.archives + head->archives * sizeof(struct file_archive);
    at.last = at.clock + sizeof(struct file_clock);
    at.pointers =
        at.last + head->sources * (sizeof(struct file_last) + head->archives * ROW_SCRATCH_SIZE);
    at.end = at.pointers + head->archives * sizeof(unsigned long);
    return at;
}

static const char *check_head(const struct file_head *head, ssize_t length) {
    if (length >= 4 && memcmp(head->cookie, "RRD", 4) != 0)
        return "it is not an RRD file";
    if (length < (ssize_t)sizeof *head)
        return truncated;
    if (memcmp(head->version, "000", 3) != 0 || head->version[3] < '3' || head->version[3] > '5')
        return "its version of the RRD format is not supported";
    if (head->float_cookie != FLOAT_COOKIE || head->sources > UINT32_MAX)
        return "it was written on another architecture (convert it with rrdtool dump and restore)";
    if (!head->sources || !head->archives || !head->step_s || head->step_s > INT32_MAX)
        return damaged;
    if (head->sources > 64 || head->archives > RRD_MAX_ARCHIVES ||
        layout_of(head).end > HEADER_LIMIT)
        return "it has too many sources or archives";
    return NULL;
}

static const char *parse_archives(struct rrd *rrd, const char *header, struct header_offsets at,
                                  int64_t file_size) {
    static const char *const names[RRD_OTHER] = {"AVERAGE", "MIN", "MAX"};
    int64_t offset = (int64_t)at.end;
    for (size_t i = 0; i < rrd->archive_count; i++) {
        struct file_archive stored;
        unsigned long newest;
        memcpy(&stored, header + at.archives + i * sizeof stored, sizeof stored);
        memcpy(&newest, header + at.pointers + i * sizeof newest, sizeof newest);
        /* An update in progress may have stepped past the ring and not yet wrapped. */
        if (!stored.rows || !stored.steps || newest > stored.rows ||
            (double)stored.rows * (double)stored.steps * (double)rrd->step_s > (double)LONGEST_S)
            return damaged;
        struct rrd_archive *archive = &rrd->archives[i];
        *archive = (struct rrd_archive){.step_s = (int64_t)stored.steps * rrd->step_s,
                                        .rows = (int64_t)stored.rows,
                                        .newest_row = (int64_t)newest,
                                        .offset = offset};
        while (archive->function < RRD_OTHER &&
               strncmp(stored.function, names[archive->function], sizeof stored.function) != 0)
            archive->function++;
        offset += archive->rows * (int64_t)(rrd->source_count * sizeof(double));
    }
    return offset > file_size ? truncated : NULL;
}

static const char *parse(struct rrd *rrd, const struct file_head *head, const char *header,
                         int64_t file_size) {
    struct header_offsets at = layout_of(head);
    struct file_source source;
    struct file_clock clock;
    struct file_last last;
    memcpy(&source, header + sizeof *head, sizeof source);
    memcpy(&clock, header + at.clock, sizeof clock);
    memcpy(&last, header + at.last, sizeof last);
    if (clock.updated < 0 || clock.updated > LONGEST_S)
        return damaged;
    rrd->step_s = (int64_t)head->step_s;
    rrd->heartbeat_s = (int64_t)min_u64(source.heartbeat_s.count, INT32_MAX);
    rrd->updated = clock.updated;
    rrd->is_rate = strncmp(source.type, "GAUGE", sizeof source.type) != 0;
    rrd->source_count = head->sources;
    rrd->archive_count = head->archives;

    char *end;
    last.text[sizeof last.text - 1] = '\0';
    rrd->last = strtod(last.text, &end);
    if (end == last.text || *end || !(fabs(rrd->last) <= LARGEST))
        rrd->last = UNKNOWN;
    return parse_archives(rrd, header, at, file_size);
}

/* Reads until two looks at the part that updates change agree. */
static const char *read_header(struct rrd *rrd) {
    char header[HEADER_LIMIT], again[HEADER_LIMIT];
    struct file_head head;
    struct stat status;
    if (fstat(rrd->fd, &status) != 0 || !S_ISREG(status.st_mode))
        return "it is not a regular file";
    memset(header, 0, sizeof head);
    ssize_t length = pread(rrd->fd, header, USUAL_HEADER, 0);
    if (length < 0)
        return strerror(errno);
    memcpy(&head, header, sizeof head);
    const char *problem = check_head(&head, length);
    if (problem)
        return problem;
    struct header_offsets at = layout_of(&head);
    if (length < (ssize_t)at.end && pread(rrd->fd, header, at.end, 0) != (ssize_t)at.end)
        return truncated;
    size_t size = at.end - at.clock;
    for (int attempt = 0; attempt < ATTEMPTS; attempt++) {
        if (pread(rrd->fd, again, size, (off_t)at.clock) != (ssize_t)size)
            return truncated;
        if (memcmp(again, header + at.clock, size) == 0)
            break;
        memcpy(header + at.clock, again, size);
    }
    return parse(rrd, &head, header, status.st_size);
}

const char *rrd_open_at(struct rrd *rrd, int folder_fd, const char *name) {
    rrd->fd = openat(folder_fd, name, O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
    if (rrd->fd < 0)
        return errno == ENOENT ? "" : strerror(errno);
    const char *problem = read_header(rrd);
    if (problem)
        rrd_release(rrd);
    return problem;
}

void rrd_release(struct rrd *rrd) {
    close(rrd->fd);
    rrd->fd = -1;
}

int64_t rrd_patience_s(const struct rrd *rrd) {
    return later(rrd->heartbeat_s, 2 * rrd->step_s) + rrd->step_s + 2;
}

int64_t rrd_lag_s(const struct rrd *rrd, int64_t time) {
    return time - rrd->updated > rrd_patience_s(rrd) ? time - rrd->updated : 0;
}

static int64_t end_of(const struct rrd *rrd, const struct rrd_archive *archive) {
    return rrd->updated - rrd->updated % archive->step_s;
}

static int64_t start_of(const struct rrd *rrd, const struct rrd_archive *archive) {
    return end_of(rrd, archive) - archive->rows * archive->step_s;
}

/* The finest archive of this function that holds anything from before `time`. */
static const struct rrd_archive *finest_before(const struct rrd *rrd, enum rrd_function function,
                                               int64_t time) {
    const struct rrd_archive *best = NULL;
    for (const struct rrd_archive *it = rrd->archives; it < rrd->archives + rrd->archive_count;
         it++)
        if (it->function == function && start_of(rrd, it) < time &&
            (!best || it->step_s < best->step_s))
            best = it;
    return best;
}

int64_t rrd_step_at(const struct rrd *rrd, int64_t time) {
    int64_t step_s = rrd->step_s;
    for (int64_t reach = INT64_MAX; reach > time;) {
        const struct rrd_archive *archive = finest_before(rrd, RRD_AVERAGE, reach);
        if (!archive)
            break;
        step_s = archive->step_s;
        reach = start_of(rrd, archive);
    }
    return step_s;
}

struct query {
    enum rrd_function function;
    struct window window;
    struct bucket *buckets;
    struct stretches *stretches; /* instead of buckets */
};

static void add_row(const struct query *query, int64_t from, int64_t to, double value) {
    int64_t start = window_start(query->window), step_s = query->window.step_s;
    while (from < to) {
        int64_t index = (from - start) / step_s;
        int64_t stop = earlier(to, start + (index + 1) * step_s);
        struct bucket *bucket = &query->buckets[index];
        double seconds = (double)(stop - from);
        bucket->known_s += seconds;
        if (query->function == RRD_AVERAGE && !isnan(bucket->value))
            bucket->value += (value - bucket->value) * seconds / bucket->known_s;
        else
            bucket->value = (query->function == RRD_MAX ? fmax : fmin)(bucket->value, value);
        from = stop;
    }
}

static void add_stretch(struct stretches *all, struct stretch stretch) {
    struct stretch *last = all->count ? &all->items[all->count - 1] : NULL;
    if (last && last->to == stretch.from && last->value == stretch.value &&
        last->step_s == stretch.step_s)
        last->to = stretch.to;
    else
        *APPEND(all->items, all->count) = stretch;
}

/* `from` and `to` lie within both the archive and the window. */
static void add_rows(const struct rrd *rrd, const struct rrd_archive *archive, int64_t from,
                     int64_t to, const struct query *query) {
    double values[2048];
    int64_t width = (int64_t)rrd->source_count, size = width * (int64_t)sizeof(double);
    int64_t step_s = archive->step_s, start = start_of(rrd, archive);
    int64_t row = (from - start) / step_s, stop = (to - start + step_s - 1) / step_s;
    while (from < to && row < stop) {
        int64_t slot = (archive->newest_row + 1 + row) % archive->rows;
        int64_t count =
            earlier(earlier(stop - row, archive->rows - slot), (int64_t)sizeof values / size);
        if (pread(rrd->fd, values, count * size, archive->offset + slot * size) != count * size)
            return;
        /* Equal rows are taken together, since most series seldom change. */
        for (int64_t i = 0, same; i < count; i += same, row += same) {
            double value = values[i * width];
            for (same = 1; i + same < count && values[(i + same) * width] == value;)
                same++;
            struct stretch rows = {later(from, start + row * step_s),
                                   earlier(to, start + (row + same) * step_s), step_s, value};
            if (!(fabs(value) <= LARGEST))
                continue;
            if (query->stretches)
                add_stretch(query->stretches, rows);
            else
                add_row(query, rows.from, rows.to, value);
        }
    }
}

static void read_once(const struct rrd *rrd, const struct query *query) {
    struct {
        const struct rrd_archive *archive;
        int64_t from, to;
    } parts[RRD_MAX_ARCHIVES];
    size_t count = 0;
    int64_t from = window_start(query->window), to = query->window.end;
    const struct rrd_archive *archive = finest_before(rrd, query->function, to);
    if (!archive)
        archive = finest_before(rrd, RRD_AVERAGE, to);
    while (archive && from < to) {
        int64_t seam = start_of(rrd, archive);
        const struct rrd_archive *coarser =
            seam > from ? finest_before(rrd, archive->function, seam) : NULL;
        /* Hand over between two of the coarser rows, so that none has to be split. */
        if (coarser && end_of(rrd, coarser) > seam)
            seam += (end_of(rrd, coarser) - seam) % coarser->step_s;
        parts[count].archive = archive;
        parts[count].from = later(from, seam);
        parts[count++].to = earlier(to, end_of(rrd, archive));
        to = earlier(to, seam);
        archive = coarser;
    }
    while (count--)
        add_rows(rrd, parts[count].archive, parts[count].from, parts[count].to, query);
}

/* False if the file was updated while it was read. */
static bool read_whole(struct rrd *rrd, const struct query *query) {
    struct rrd after = {.fd = rrd->fd};
    read_once(rrd, query);
    if (read_header(&after) || after.updated == rrd->updated)
        return true;
    *rrd = after;
    return false;
}

void rrd_read(struct rrd *rrd, enum rrd_function function, struct window window,
              struct bucket *buckets) {
    for (int attempt = 0; attempt < ATTEMPTS; attempt++) {
        for (size_t i = 0; i < window.count; i++)
            buckets[i] = (struct bucket){UNKNOWN, 0};
        if (read_whole(rrd, &(struct query){function, window, buckets, NULL}))
            return;
    }
}

struct stretches rrd_stretches(struct rrd *rrd, enum rrd_function function, int64_t from,
                               int64_t to) {
    struct stretches all = {0};
    for (int attempt = 0; attempt < ATTEMPTS; attempt++) {
        free(all.items);
        all = (struct stretches){0};
        if (read_whole(rrd, &(struct query){function, {to, to - from, 1}, NULL, &all}))
            break;
    }
    return all;
}

struct bucket rrd_span(struct rrd *rrd, enum rrd_function function, int64_t from, int64_t to) {
    struct bucket bucket;
    rrd_read(rrd, function, (struct window){to, to - from, 1}, &bucket);
    return bucket;
}
