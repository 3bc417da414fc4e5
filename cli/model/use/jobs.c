#include "cli/model/use/jobs.h"

#include "cli/model/use/hosts.h"
#include "plugin/schema/name.h"

#include <stdlib.h>
#include <string.h>

/* What the RRD files have of a job meets what the journal has, give or take a restart. */
#define SEAM_S 3600

static bool is_reserved(const char *job) {
    return *job == '_';
}

static void add_piece(struct whole_jobs *jobs, const struct host_use *use,
                      const struct use_history *history, size_t host) {
    struct period window = jobs->window;
    struct key_index *texts = &jobs->texts;
    const char *job = *history->job ? history->job : NAME_NONE;
    size_t name_number = key_index_add(texts, job, strlen(job) + 1);
    struct job_piece *piece = APPEND(jobs->pieces, jobs->piece_count);
    *piece = (struct job_piece){
        .job = texts->keys[name_number].bytes,
        .user = key_index_keep(texts, history->user),
        .account = key_index_keep(texts, history->account),
        .cluster = key_index_keep(texts, history->cluster),
        .partition = key_index_keep(texts, history->partition),
        .name = key_index_keep(texts, history->name),
        .device = key_index_keep(texts, history->device),
        .part = key_index_keep(texts, history->part),
        .host = host,
        .name_number = name_number,
        .arrived = history->from_rrd ? history->time.from : history->spans[0].time.from,
        .figures = {.time = history->time,
                    .whole = history->whole,
                    .window = history_amounts(history, window),
                    .peak_memory = history->peak_memory,
                    .in_window = history->in_window,
                    .from_rrd = history->from_rrd,
                    .open = history->span_count && history->spans[history->span_count - 1].open}};
    if (!is_reserved(piece->job))
        return;
    double rows_s = history->from_rrd ? fmax(piece->figures.window.of[USED_SEEN], 0) / 1000 : 0;
    piece->coverage =
        ((double)periods_overlap_s(&use->covered, window) + rows_s) / (double)period_length(window);
    piece->figures.whole = piece->figures.window;
    piece->figures.time = period_shared(history->time, window);
    if (!history->from_rrd)
        piece->user = piece->account = piece->cluster = piece->partition = piece->name = "";
}

static int compare(int64_t a, int64_t b) {
    return (a > b) - (a < b);
}

/* Equal texts of one index are one pointer. */
static int compare_texts(const char *a, const char *b) {
    return a == b ? 0 : strcmp(a, b);
}

/* Pieces from RRD files come last, so that they find the journal's jobs made. */
static int by_run(const void *left, const void *right) {
    const struct job_piece *a = left, *b = right;
    int order = compare((int64_t)a->name_number, (int64_t)b->name_number);
    if (!order)
        order = compare(a->figures.from_rrd, b->figures.from_rrd);
    if (!order)
        order = compare_texts(a->user, b->user);
    if (!order)
        order = compare_texts(a->cluster, b->cluster);
    return order ? order : compare(a->figures.time.from, b->figures.time.from);
}

static int by_place(const void *left, const void *right) {
    const struct job_piece *a = left, *b = right;
    int order = compare((int64_t)a->job_number, (int64_t)b->job_number);
    if (!order)
        order = compare((int64_t)a->host, (int64_t)b->host);
    if (!order)
        order = strverscmp(a->device, b->device);
    return order ? order : strverscmp(a->part, b->part);
}

/* RRD files cannot tell the runs of one name apart. */
static bool belongs_to(const struct job_piece *piece, const struct whole_job *job) {
    struct period time = piece->figures.time;
    if (is_reserved(piece->job) || is_pod(piece->job))
        return true;
    if (piece->figures.from_rrd)
        return job->figures.from_rrd ||
               overlap_s(job->figures.time, (struct period){time.from - SEAM_S, time.to + SEAM_S});
    return !compare_texts(piece->user, job->user) && !compare_texts(piece->cluster, job->cluster) &&
           time.from < job->figures.time.to;
}

/* The job that a piece belongs to, or the count. One from the journal can only join the last. */
static size_t find_job(const struct whole_jobs *jobs, const struct job_piece *piece) {
    for (size_t i = jobs->count; i-- > 0 && jobs->items[i].job == piece->job;) {
        if (belongs_to(piece, &jobs->items[i]))
            return i;
        if (!piece->figures.from_rrd)
            break;
    }
    return jobs->count;
}

void job_figures_add(struct job_figures *sum, const struct job_figures *term) {
    sum->time = period_around(sum->time, term->time);
    amounts_add(&sum->whole, &term->whole, 1);
    amounts_add(&sum->window, &term->window, 1);
    sum->peak_memory = fmax(sum->peak_memory, term->peak_memory);
    sum->in_window |= term->in_window;
    sum->from_rrd |= term->from_rrd;
    sum->open |= term->open;
}

static void fill_in(const char **known, const char *text) {
    if (!**known)
        *known = text;
}

static void join(struct whole_jobs *jobs, struct job_piece *piece) {
    piece->job_number = find_job(jobs, piece);
    if (piece->job_number == jobs->count) {
        *APPEND(jobs->items, jobs->count) = (struct whole_job){.job = piece->job,
                                                               .user = piece->user,
                                                               .account = piece->account,
                                                               .cluster = piece->cluster,
                                                               .partition = piece->partition,
                                                               .name = piece->name,
                                                               .figures = piece->figures};
        return;
    }
    struct whole_job *job = &jobs->items[piece->job_number];
    job_figures_add(&job->figures, &piece->figures);
    fill_in(&job->user, piece->user);
    if (name_is_reserved(job->user) && *piece->user && !piece->figures.from_rrd)
        job->user = piece->user; /* a pod has none before its first process */
    fill_in(&job->account, piece->account);
    fill_in(&job->partition, piece->partition);
    fill_in(&job->name, piece->name);
}

/* Takes the pieces of this job, from `first` on. */
static void count_hosts(struct whole_job *job, const struct job_piece *first,
                        const struct job_piece *end) {
    double coverage = 0, host_coverage = 0;
    job->pieces = first;
    for (const struct job_piece *it = first; it < end && it->job_number == first->job_number;
         it++) {
        if (it == first || it->host != it[-1].host) {
            job->host_count++;
            coverage += host_coverage;
            host_coverage = 0;
        }
        host_coverage = fmax(host_coverage, it->coverage);
        job->piece_count++;
    }
    job->coverage =
        is_reserved(job->job) ? (coverage + host_coverage) / (double)job->host_count : UNKNOWN;
}

static const char *title_of(struct whole_jobs *jobs, const struct whole_job *job) {
    char title[SHOWN_NAME_SIZE];
    if (!pod_title(title, job->job, job->account, job->name))
        return job->job;
    return key_index_keep(&jobs->texts, title);
}

static void assemble(struct whole_jobs *jobs) {
    struct job_piece *end = jobs->pieces + jobs->piece_count;
    qsort(jobs->pieces, jobs->piece_count, sizeof *end, by_run);
    for (struct job_piece *piece = jobs->pieces; piece < end;) {
        struct job_piece *first = piece;
        for (; piece < end && piece->job == first->job; piece++)
            join(jobs, piece);
        qsort(first, (size_t)(piece - first), sizeof *end, by_place);
    }
    const struct job_piece *next = jobs->pieces;
    size_t kept = 0;
    for (size_t i = 0; i < jobs->count; i++) {
        count_hosts(&jobs->items[i], next, end);
        next += jobs->items[i].piece_count;
        jobs->items[i].title = title_of(jobs, &jobs->items[i]);
        if (jobs->items[i].figures.in_window)
            jobs->items[kept++] = jobs->items[i];
    }
    jobs->count = kept;
}

static void add_host(const struct host_use *use, size_t host, void *context) {
    for (size_t i = 0; i < use->count; i++) {
        const struct use_history *it = &use->histories[i];
        bool never_ends = !*it->job || is_reserved(it->job);
        if (!it->of_device && (it->in_window || !never_ends))
            add_piece(context, use, it, host);
    }
}

struct whole_jobs jobs_load(const struct tree *tree, struct hosts hosts, struct period window,
                            const char *user, const char *job) {
    struct whole_jobs jobs = {.window = window};
    struct use_request request = {{&window, 1}, user, job, FOLDERS_JOBS, true};
    jobs.doubts = use_of_hosts(tree, hosts, &request, add_host, &jobs);
    if (jobs.piece_count)
        assemble(&jobs);
    return jobs;
}

void jobs_free(struct whole_jobs *jobs) {
    free(jobs->items);
    free(jobs->pieces);
    key_index_free(&jobs->texts);
}
