#include "cli/views/usage/sums.h"

#include "cli/draw/format.h"
#include "cli/model/use/hosts.h"
#include "plugin/schema/name.h"

#include <stdlib.h>
#include <string.h>

/* What a row has had from the host that is being read. */
struct row_visit {
    size_t host; /* plus 1 */
    double rows_ms;
};

struct usage_summing {
    struct usage_rows *rows;
    struct row_visit *visits; /* one for each row */
    const struct arguments *arguments;
    struct hosts hosts;
    struct periods periods;
    struct label *day_names; /* one for each period */
    const struct host_use *use;
    size_t host;
};

static bool is_filtered(const struct arguments *arguments) {
    return arguments->user || arguments->job;
}

static bool has_shares(const struct arguments *arguments) {
    return arguments->by == BY_HOST || arguments->by == BY_DAY;
}

static int64_t next_midnight(int64_t time) {
    struct tm date;
    localtime_r(&(time_t){time}, &date);
    return mktime(&(struct tm){.tm_year = date.tm_year,
                               .tm_mon = date.tm_mon,
                               .tm_mday = date.tm_mday + 1,
                               .tm_isdst = -1});
}

static void divide_window(struct usage_summing *summing) {
    const struct arguments *arguments = summing->arguments;
    struct periods *periods = &summing->periods;
    for (int64_t from = arguments->from, to; from < arguments->to; from = to) {
        to = arguments->by == BY_DAY ? next_midnight(from) : arguments->to;
        to = earlier(later(to, from + 1), arguments->to);
        *APPEND(periods->items, periods->count) = (struct period){from, to};
    }
    summing->day_names = allocate(periods->count, sizeof *summing->day_names);
    for (size_t i = 0; i < periods->count; i++)
        summing->day_names[i] = label_time(periods->items[i].from, "%F");
}

static size_t row_named(struct usage_summing *summing, const char *name) {
    struct usage_rows *rows = summing->rows;
    size_t row = key_index_add(&rows->names, name, strlen(name) + 1);
    if (row == rows->count) {
        summing->visits = array_extend(summing->visits, row, sizeof *summing->visits);
        *APPEND(rows->items, rows->count) = (struct usage_row){
            .name = rows->names.keys[row].bytes, .amounts = NO_AMOUNTS, .devices = NO_AMOUNTS};
    }
    return row;
}

static bool is_nobody(const char *name) {
    return *name == '_' && (strcmp(name, NAME_IDLE) == 0 || strcmp(name, NAME_UNKNOWN) == 0);
}

static bool is_in_users_files(const char *account) {
    return strcmp(account, NAME_NONE) == 0 || is_nobody(account);
}

static const char *name_of(const struct usage_summing *summing, const struct use_history *history,
                           const struct use_span *span, size_t period) {
    switch (summing->arguments->by) {
    case BY_HOST:
        return summing->hosts.items[summing->host].name;
    case BY_DAY:
        return summing->day_names[period].text;
    case BY_ACCOUNT:
        if (*span->account)
            return span->account;
        if (is_nobody(history->job))
            return history->job;
        return is_nobody(history->user) ? history->user : NAME_NONE;
    default:
        if (*history->user)
            return history->user;
        return is_nobody(history->job) ? history->job : NAME_UNKNOWN;
    }
}

/* A host covers what its journal does, and what the RRD file with the most rows adds to that. */
static void add_coverage(struct usage_summing *summing, size_t number, struct period period,
                         double rows_ms) {
    struct usage_row *row = &summing->rows->items[number];
    struct row_visit *visit = &summing->visits[number];
    double length_s = (double)period_length(period);
    if (visit->host != summing->host + 1) {
        *visit = (struct row_visit){summing->host + 1, 0};
        row->hosts++;
        row->coverage += (double)periods_overlap_s(&summing->use->covered, period) / length_s;
    }
    if (rows_ms > visit->rows_ms) {
        row->coverage += (rows_ms - visit->rows_ms) / 1000 / length_s;
        visit->rows_ms = rows_ms;
    }
}

/* The shares come from the devices' records. Where those are not at hand or would not fit, as for
 * one user, they come from the owners' time. */
static void add_to_shares(const struct usage_summing *summing, struct usage_row *row,
                          const struct use_history *history, struct use_amounts amounts,
                          double share) {
    bool from_owners = history->from_rrd || is_filtered(summing->arguments);
    double seen_ms = history->of_device ? amounts.of[USED_SEEN] : UNKNOWN;
    if (history->of_device == from_owners)
        amounts = NO_AMOUNTS;
    amounts.of[USED_SEEN] = seen_ms;
    amounts_add(&row->devices, &amounts, share);
}

static void add_span(struct usage_summing *summing, const struct use_history *history,
                     const struct use_span *span, size_t period, size_t number) {
    struct period time = summing->periods.items[period];
    struct usage_row *row = &summing->rows->items[number];
    double share = (double)overlap_s(span->time, time) / (double)period_length(span->time);
    if (has_shares(summing->arguments))
        add_to_shares(summing, row, history, span->amounts, share);
    if (history->of_device)
        return;
    amounts_add(&row->amounts, &span->amounts, share);
    add_coverage(summing, number, time, history->from_rrd ? span->amounts.of[USED_SEEN] : 0);
    /* The users' files, which came under _none, include what the accounts' files have. */
    if (history->from_rrd && *span->account) {
        size_t none = row_named(summing, NAME_NONE);
        amounts_add(&summing->rows->items[none].amounts, &span->amounts, -share);
    }
}

static void add_history(struct usage_summing *summing, const struct use_history *history) {
    const struct periods *periods = &summing->periods;
    const char *last_name = NULL;
    size_t row = 0;
    for (size_t i = 0; i < history->span_count; i++) {
        const struct use_span *span = &history->spans[i];
        size_t period = FIRST_ENDING_AFTER(periods->items, periods->count, span->time.from);
        for (; period < periods->count && periods->items[period].from < span->time.to; period++) {
            const char *name = name_of(summing, history, span, period);
            if (name != last_name)
                row = row_named(summing, name);
            last_name = name;
            add_span(summing, history, span, period, row);
        }
    }
}

static void warn_of_missing_names(const struct arguments *arguments,
                                  const struct use_history *history) {
    if (arguments->by == BY_USER && !*history->user && !is_nobody(history->job))
        warn_once(
            "use without a user's name, as under ReportUsers false, is shown as " NAME_UNKNOWN);
    if (arguments->by == BY_ACCOUNT && history->from_rrd && is_filtered(arguments))
        warn_once("RRD files do not say which account a user or job had, so their part is shown "
                  "as " NAME_NONE);
}

static void add_host(const struct host_use *use, size_t host, void *context) {
    struct usage_summing *summing = context;
    summing->use = use;
    summing->host = host;
    for (size_t i = 0; i < use->count; i++) {
        const struct use_history *it = &use->histories[i];
        if (!it->in_window || (it->from_rrd && is_in_users_files(it->account)))
            continue;
        if (!it->of_device)
            warn_of_missing_names(summing->arguments, it);
        if (!it->of_device || has_shares(summing->arguments))
            add_history(summing, it);
    }
}

static unsigned folders_for(const struct arguments *arguments) {
    unsigned folders = arguments->job ? FOLDERS_JOBS : FOLDERS_USERS;
    if (arguments->by == BY_ACCOUNT && !is_filtered(arguments))
        folders |= FOLDERS_ACCOUNTS;
    return has_shares(arguments) ? folders | FOLDERS_DEVICES : folders;
}

/* No host has both a spelling and the true name that came late for it, so their hosts add up. */
static void settle_names(struct usage_summing *summing, const struct spellings *spellings) {
    struct usage_rows *rows = summing->rows;
    enum grouping by = summing->arguments->by;
    for (size_t i = 0; (by == BY_USER || by == BY_ACCOUNT) && i < rows->count; i++) {
        struct usage_row old = rows->items[i];
        size_t number = row_named(
            summing,
            spellings_settle(spellings, by == BY_USER ? NAME_OF_USER : NAME_OF_ACCOUNT, old.name));
        if (number == i)
            continue;
        amounts_add(&rows->items[number].amounts, &old.amounts, 1);
        rows->items[number].coverage += old.coverage;
        rows->items[number].hosts += old.hosts;
        rows->items[i].hosts = 0;
    }
}

/* Drops the rows that nobody has use in. */
static void finish_rows(struct usage_rows *rows) {
    size_t kept = 0;
    for (size_t i = 0; i < rows->count; i++) {
        struct usage_row row = rows->items[i];
        if (!row.hosts)
            continue;
        row.coverage /= (double)row.hosts;
        for (enum use_amount amount = 0; amount < USED_COUNT; amount++)
            if (row.amounts.of[amount] < 0)
                row.amounts.of[amount] = 0;
        rows->items[kept++] = row;
    }
    rows->count = kept;
}

static void sum_hosts(struct usage_rows *rows, const struct tree *tree,
                      const struct arguments *arguments, struct hosts hosts) {
    struct usage_summing summing = {.rows = rows, .arguments = arguments, .hosts = hosts};
    divide_window(&summing);
    struct use_request request = {summing.periods, arguments->user, arguments->job,
                                  folders_for(arguments), false};
    rows->doubts = use_of_hosts(tree, hosts, &request, add_host, &summing);
    settle_names(&summing, tree->spellings);
    finish_rows(rows);
    free(summing.periods.items);
    free(summing.day_names);
    free(summing.visits);
}

static int by_name(const void *left, const void *right) {
    const struct usage_row *a = left, *b = right;
    return strcmp(a->name, b->name);
}

static int largest_first(const void *left, const void *right) {
    const struct usage_row *a = left, *b = right;
    int order = descending(a->amounts.of[USED_ENERGY], b->amounts.of[USED_ENERGY]);
    return order ? order : by_name(a, b);
}

static int largest_job_first(const void *left, const void *right) {
    const struct job_row *a = left, *b = right;
    int order = descending(a->energy_mj, b->energy_mj);
    return order ? order : (a->piece > b->piece) - (a->piece < b->piece);
}

static void list_jobs(struct usage_rows *rows, const struct tree *tree,
                      const struct arguments *arguments, struct hosts hosts) {
    struct period window = {arguments->from, arguments->to};
    rows->jobs =
        jobs_list(tree, hosts,
                  (struct use_request){.periods = {&window, 1}, arguments->user, arguments->job});
    rows->doubts = rows->jobs.doubts;
    rows->job_rows = allocate(rows->jobs.piece_count, sizeof *rows->job_rows);
    for (size_t piece = 0; piece < rows->jobs.piece_count;) {
        struct whole_job job = job_at(&rows->jobs, piece);
        if (job.figures.in_window)
            rows->job_rows[rows->count++] =
                (struct job_row){job.figures.whole.of[USED_ENERGY], piece};
        piece += job.piece_count;
    }
    qsort(rows->job_rows, rows->count, sizeof *rows->job_rows, largest_job_first);
}

struct usage_rows usage_sum(const struct tree *tree, const struct arguments *arguments,
                            struct hosts hosts) {
    struct usage_rows rows = {0};
    (arguments->by == BY_JOB ? list_jobs : sum_hosts)(&rows, tree, arguments, hosts);
    if (rows.items)
        qsort(rows.items, rows.count, sizeof *rows.items,
              arguments->by == BY_DAY ? by_name : largest_first);
    return rows;
}

struct usage_row usage_row_at(struct usage_rows *rows, size_t number) {
    if (!rows->job_rows)
        return rows->items[number];
    struct whole_job *job = &rows->job;
    *job = job_at(&rows->jobs, rows->job_rows[number].piece);
    bool is_named = pod_title(rows->title, job->job, job->account, job->name);
    return (struct usage_row){is_named ? rows->title : job->job,
                              job->figures.whole,
                              NO_AMOUNTS,
                              job->coverage,
                              job->host_count,
                              job};
}

void usage_rows_free(struct usage_rows *rows) {
    free(rows->items);
    free(rows->job_rows);
    key_index_free(&rows->names);
    jobs_free(&rows->jobs);
}
