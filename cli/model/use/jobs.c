#include "cli/model/use/jobs.h"

#include "cli/model/use/hosts.h"
#include "plugin/schema/name.h"

#include <stdlib.h>
#include <string.h>

/* What the RRD files have of a job meets what the journal has, give or take a restart. */
#define SEAM_S 3600
#define FIRST_LOOK_S (2 * DAY_S)

static bool is_reserved(const char *job) {
    return *job == '_';
}

static int compare(int64_t a, int64_t b) {
    return (a > b) - (a < b);
}

/* Pieces from RRD files come last, so that they find the journal's jobs made. */
static int by_run(const void *left, const void *right) {
    const struct job_piece *a = left, *b = right;
    int order = strcmp(a->job, b->job);
    if (!order)
        order = compare(a->figures.from_rrd, b->figures.from_rrd);
    if (!order)
        order = strcmp(a->owner->user, b->owner->user);
    if (!order)
        order = strcmp(a->owner->cluster, b->owner->cluster);
    return order ? order : compare(a->figures.time.from, b->figures.time.from);
}

static int by_place(const void *left, const void *right) {
    const struct job_piece *a = left, *b = right;
    int order = compare(a->job_number, b->job_number);
    if (!order)
        order = compare(a->host, b->host);
    if (!order)
        order = strverscmp(a->device, b->device);
    return order ? order : strverscmp(a->part, b->part);
}

void job_figures_add(struct job_figures *sum, const struct job_figures *term) {
    sum->time = period_around(sum->time, term->time);
    amounts_add(&sum->whole, &term->whole, 1);
    sum->peak_memory = fmax(sum->peak_memory, term->peak_memory);
    sum->cost += term->cost;
    sum->in_window |= term->in_window;
    sum->from_rrd |= term->from_rrd;
    sum->open |= term->open;
}

static const struct job_owner *keep_owner(struct whole_jobs *jobs, struct job_owner owner) {
    size_t number = key_index_add(&jobs->owners, (const char *)&owner, sizeof owner);
    return (const void *)jobs->owners.keys[number].bytes;
}

/* A piece whose texts are still those of its host. */
struct fresh_piece {
    struct job_piece piece;
    struct use_amounts window;
};

static struct fresh_piece piece_of(struct whole_jobs *jobs, const struct use_history *history) {
    struct key_index *texts = &jobs->texts;
    struct fresh_piece fresh = {
        {.job = *history->job ? history->job : NAME_NONE,
         .name = jobs->per_device || is_pod(history->job) ? history->name : "",
         .device = jobs->per_device ? history->device : "",
         .part = jobs->per_device ? history->part : "",
         .arrived = history->from_rrd ? history->time.from : history->spans[0].time.from,
         .figures = {.time = history->time,
                     .whole = history->whole,
                     .peak_memory = history->peak_memory,
                     .cost = history_cost(history, jobs->window),
                     .in_window = history->in_window,
                     .from_rrd = history->from_rrd,
                     .open = history->span_count && history->spans[history->span_count - 1].open}},
        history_amounts(history, jobs->window)};
    struct job_owner owner = {"", "", "", ""};
    if (history->from_rrd || !is_reserved(fresh.piece.job))
        owner = (struct job_owner){
            key_index_keep(texts, history->user), key_index_keep(texts, history->account),
            key_index_keep(texts, history->cluster), key_index_keep(texts, history->partition)};
    fresh.piece.owner = keep_owner(jobs, owner);
    return fresh;
}

static bool is_same_run(const struct job_piece *first, const struct job_piece *next) {
    return first->owner == next->owner && !first->figures.from_rrd && !next->figures.from_rrd &&
           strcmp(first->job, next->job) == 0 &&
           (is_reserved(first->job) || next->figures.time.from < first->figures.time.to);
}

/* The seen time of _idle and the like is what their source covers of the window. */
static void cut_to_window(struct fresh_piece *fresh, const struct host_use *use,
                          struct period window) {
    struct job_figures *figures = &fresh->piece.figures;
    double rows_ms = figures->from_rrd ? fmax(fresh->window.of[USED_SEEN], 0) : 0;
    fresh->window.of[USED_SEEN] = 1000 * (double)periods_overlap_s(&use->covered, window) + rows_ms;
    figures->whole = fresh->window;
    figures->time = period_shared(figures->time, window);
}

static void keep_piece(struct whole_jobs *jobs, const struct fresh_piece *fresh, size_t host) {
    struct job_piece *piece = APPEND(jobs->pieces, jobs->piece_count);
    *piece = fresh->piece;
    piece->host = (uint32_t)host;
    piece->job = arena_text(&jobs->arena, piece->job);
    piece->name = arena_text(&jobs->arena, piece->name);
    piece->device = arena_text(&jobs->arena, piece->device);
    piece->part = arena_text(&jobs->arena, piece->part);
    struct period time = piece->figures.time;
    if (piece->figures.from_rrd || overlap_s(time, jobs->window) < period_length(time))
        piece->window = arena_copy(&jobs->arena, &fresh->window, sizeof fresh->window);
}

static void add_host(const struct host_use *use, size_t host, void *context) {
    struct whole_jobs *jobs = context;
    struct fresh_piece *fresh = allocate(use->count, sizeof *fresh), *end = fresh;
    jobs->days = period_around(jobs->days, use->days);
    for (size_t i = 0; i < use->count; i++) {
        const struct use_history *it = &use->histories[i];
        bool never_ends = !*it->job || is_reserved(it->job);
        if (!it->of_device && (it->in_window || !never_ends))
            *end++ = piece_of(jobs, it);
    }
    qsort(fresh, (size_t)(end - fresh), sizeof *fresh, by_run);
    for (struct fresh_piece *it = fresh; it < end;) {
        struct fresh_piece *first = it++;
        for (; it < end && !jobs->per_device && is_same_run(&first->piece, &it->piece); it++) {
            job_figures_add(&first->piece.figures, &it->piece.figures);
            amounts_add(&first->window, &it->window, 1);
        }
        if (is_reserved(first->piece.job))
            cut_to_window(first, use, jobs->window);
        keep_piece(jobs, first, host);
    }
    free(fresh);
}

/* A job, while the pieces of its name are sorted into jobs. */
struct job_draft {
    struct job_owner owner;
    const char *name;
    struct job_figures figures;
};

/* RRD files cannot tell the runs of one name apart. */
static bool belongs_to(const struct job_piece *piece, const struct job_draft *job) {
    struct period time = piece->figures.time;
    if (is_reserved(piece->job) || is_pod(piece->job))
        return true;
    if (piece->figures.from_rrd)
        return job->figures.from_rrd ||
               overlap_s(job->figures.time, (struct period){time.from - SEAM_S, time.to + SEAM_S});
    return !strcmp(piece->owner->user, job->owner.user) &&
           !strcmp(piece->owner->cluster, job->owner.cluster) && time.from < job->figures.time.to;
}

/* The job that a piece belongs to, or the count. One from the journal can only join the last. */
static size_t find_job(const struct job_draft *jobs, size_t count, const struct job_piece *piece) {
    for (size_t i = count; i-- > 0;) {
        if (belongs_to(piece, &jobs[i]))
            return i;
        if (!piece->figures.from_rrd)
            break;
    }
    return count;
}

static void fill_in(const char **known, const char *text) {
    if (!**known)
        *known = text;
}

static void join(struct job_draft *job, const struct job_piece *piece) {
    const struct job_owner *owner = piece->owner;
    job_figures_add(&job->figures, &piece->figures);
    fill_in(&job->owner.user, owner->user);
    if (name_is_reserved(job->owner.user) && *owner->user && !piece->figures.from_rrd)
        job->owner.user = owner->user; /* a pod has none before its first process */
    fill_in(&job->owner.account, owner->account);
    fill_in(&job->owner.partition, owner->partition);
    fill_in(&job->name, piece->name);
}

/* Gives each of the pieces of one name its job's number, owner and name. */
static void assemble(struct whole_jobs *jobs, struct job_piece *first, struct job_piece *end) {
    struct job_draft *drafts = NULL;
    size_t count = 0;
    for (struct job_piece *it = first; it < end; it++) {
        it->job_number = (uint32_t)find_job(drafts, count, it);
        if (it->job_number < count)
            join(&drafts[it->job_number], it);
        else
            *APPEND(drafts, count) = (struct job_draft){*it->owner, it->name, it->figures};
    }
    for (struct job_piece *it = first; it < end; it++) {
        it->owner = keep_owner(jobs, drafts[it->job_number].owner);
        it->name = drafts[it->job_number].name;
    }
    qsort(first, (size_t)(end - first), sizeof *first, by_place);
    free(drafts);
}

static void gather(struct whole_jobs *jobs, const struct tree *tree, struct hosts hosts,
                   struct use_request request) {
    request.folders = FOLDERS_JOBS;
    request.whole_jobs = request.needs_details = true;
    jobs->window = request_window(&request);
    jobs->days = NO_PERIOD;
    jobs->doubts = use_of_hosts(tree, hosts, &request, add_host, jobs);
    if (!jobs->piece_count)
        return;
    struct job_piece *end = jobs->pieces + jobs->piece_count;
    for (struct job_piece *it = jobs->pieces; tree->spellings->came_late && it < end; it++) {
        struct job_owner owner = *it->owner;
        owner.user = spellings_settle(tree->spellings, NAME_OF_USER, owner.user);
        owner.account = spellings_settle(tree->spellings, NAME_OF_ACCOUNT, owner.account);
        it->owner = keep_owner(jobs, owner);
    }
    qsort(jobs->pieces, jobs->piece_count, sizeof *end, by_run);
    for (struct job_piece *it = jobs->pieces; it < end;) {
        struct job_piece *first = it;
        while (it < end && strcmp(it->job, first->job) == 0)
            it++;
        assemble(jobs, first, it);
    }
}

struct whole_job job_at(const struct whole_jobs *jobs, size_t piece) {
    const struct job_piece *first = &jobs->pieces[piece], *end = jobs->pieces + jobs->piece_count;
    struct whole_job job = {.job = first->job,
                            .user = first->owner->user,
                            .account = first->owner->account,
                            .cluster = first->owner->cluster,
                            .partition = first->owner->partition,
                            .name = first->name,
                            .figures = {NO_PERIOD, NO_AMOUNTS, UNKNOWN},
                            .window = NO_AMOUNTS,
                            .pieces = first};
    double seen_ms = 0, host_seen_ms = 0;
    for (const struct job_piece *it = first;
         it < end && it->job_number == first->job_number && !strcmp(it->job, first->job); it++) {
        job_figures_add(&job.figures, &it->figures);
        amounts_add(&job.window, it->window ? it->window : &it->figures.whole, 1);
        if (it == first || it->host != it[-1].host) {
            job.host_count++;
            seen_ms += host_seen_ms;
            host_seen_ms = 0;
        }
        host_seen_ms = fmax(host_seen_ms, it->figures.whole.of[USED_SEEN]);
        job.piece_count++;
    }
    double window_ms = 1000 * (double)period_length(jobs->window) * (double)job.host_count;
    job.coverage = is_reserved(job.job) ? (seen_ms + host_seen_ms) / window_ms : UNKNOWN;
    return job;
}

struct whole_jobs jobs_list(const struct tree *tree, struct hosts hosts,
                            struct use_request request) {
    struct whole_jobs jobs = {0};
    gather(&jobs, tree, hosts, request);
    return jobs;
}

struct whole_jobs jobs_load(const struct tree *tree, struct hosts hosts, struct period window,
                            const char *user, const char *job) {
    struct whole_jobs jobs = {.per_device = true};
    gather(&jobs, tree, hosts, (struct use_request){.periods = {&window, 1}, user, job});
    for (size_t piece = 0; piece < jobs.piece_count;) {
        struct whole_job it = job_at(&jobs, piece);
        char title[SHOWN_NAME_SIZE];
        bool is_named = pod_title(title, it.job, it.account, it.name);
        it.title = is_named ? arena_text(&jobs.arena, title) : it.job;
        if (it.figures.in_window)
            *APPEND(jobs.items, jobs.count) = it;
        piece += it.piece_count;
    }
    return jobs;
}

/* Each window lies before the last one and is twice as long. A job that began before its window may
 * have had other hosts then, so the window is widened to its start. */
struct whole_jobs jobs_find(const struct tree *tree, struct hosts hosts, int64_t until,
                            const char *user, const char *job) {
    struct period window = {later(until - FIRST_LOOK_S, 1), until};
    for (int64_t length_s = FIRST_LOOK_S;; length_s *= 2) {
        struct whole_jobs jobs = jobs_load(tree, hosts, window, user, job);
        int64_t from = window.from;
        for (size_t i = 0; i < jobs.count; i++)
            from = earlier(from, jobs.items[i].figures.time.from);
        if (!jobs.count)
            from = earlier(from, jobs.days.to) - length_s;
        if (from <= jobs.days.from) /* RRD files have the rest, and are read whole */
            from = 1;
        if (from == window.from)
            return jobs;
        window = (struct period){from, jobs.count ? window.to : window.from};
        jobs_free(&jobs);
    }
}

void jobs_free(struct whole_jobs *jobs) {
    free(jobs->items);
    free(jobs->pieces);
    key_index_free(&jobs->texts);
    key_index_free(&jobs->owners);
    arena_free(&jobs->arena);
}
