#include "cli/views/usage/sums.h"

#include "cli/draw/format.h"
#include "cli/model/use/hosts.h"

#include <stdlib.h>
#include <string.h>

/* One for each key of --by. */
struct row_names {
    const char *of[GROUPING_COUNT];
};

/* What a row has had from the host that is being read. */
struct row_visit {
    size_t host; /* plus 1 */
    double rows_ms;
};

struct usage_summing {
    struct usage_rows *rows;
    struct row_visit *visits; /* one for each row */
    const struct arguments *arguments;
    struct use_request request;
    struct hosts hosts;
    struct label *day_names; /* one for each period */
    const struct host_use *use;
    size_t host;
};

bool is_by_whole_jobs(const struct arguments *arguments) {
    return arguments->by.count == 1 && *arguments->by.keys == BY_JOB;
}

bool has_shares(const struct arguments *arguments) {
    for (size_t i = 0; i < arguments->by.count; i++)
        if (arguments->by.keys[i] < BY_HOST)
            return false;
    return true;
}

const char *usage_row_name(const struct usage_row *row, size_t place) {
    const char *name = row->names;
    while (place--)
        name += strlen(name) + 1;
    return name;
}

static int64_t next_midnight(int64_t time) {
    struct tm date;
    localtime_r(&(time_t){time}, &date);
    return mktime(&(struct tm){.tm_year = date.tm_year,
                               .tm_mon = date.tm_mon,
                               .tm_mday = date.tm_mday + 1,
                               .tm_isdst = -1});
}

static struct periods divide_window(const struct arguments *arguments) {
    struct periods periods = {0};
    for (int64_t from = arguments->from, to; from < arguments->to; from = to) {
        to = groups_by(&arguments->by, BY_DAY) ? next_midnight(from) : arguments->to;
        to = earlier(later(to, from + 1), arguments->to);
        *APPEND(periods.items, periods.count) = (struct period){from, to};
    }
    return periods;
}

/* Each kind of RRD folder has all that was used, but names only its own kind of owner. */
static unsigned owners_folders(const struct arguments *arguments) {
    const struct groupings *by = &arguments->by;
    if (arguments->job || groups_by(by, BY_JOB))
        return FOLDERS_JOBS;
    if (arguments->user)
        return FOLDERS_USERS;
    if (arguments->account)
        return FOLDERS_ACCOUNTS;
    if (groups_by(by, BY_ACCOUNT) && !groups_by(by, BY_USER))
        return FOLDERS_USERS | FOLDERS_ACCOUNTS;
    return FOLDERS_USERS;
}

/* The caller frees the items of its periods. */
static struct use_request request_for(const struct arguments *arguments) {
    bool has_prices = prices_exist(&arguments->prices);
    return (struct use_request){.periods = divide_window(arguments),
                                .user = arguments->user,
                                .job = arguments->job,
                                .account = arguments->account,
                                .folders = owners_folders(arguments) |
                                           (has_shares(arguments) ? FOLDERS_DEVICES : 0),
                                .prices = has_prices ? &arguments->prices : NULL,
                                .needs_details = groups_by(&arguments->by, BY_PARTITION) ||
                                                 groups_by(&arguments->by, BY_CLUSTER),
                                .needs_models = has_prices || groups_by(&arguments->by, BY_MODEL)};
}

static size_t row_named(struct usage_summing *summing, const struct row_names *names) {
    struct usage_rows *rows = summing->rows;
    char key[ROW_NAMES_SIZE], *end = key;
    for (size_t i = 0; i < summing->arguments->by.count; i++) {
        end = mempcpy(end, names->of[i], strnlen(names->of[i], SHOWN_NAME_SIZE - 1));
        *end++ = '\0';
    }
    size_t row = key_index_add(&rows->names, key, (size_t)(end - key));
    if (row == rows->count) {
        summing->visits = array_extend(summing->visits, row, sizeof *summing->visits);
        *APPEND(rows->items, rows->count) = (struct usage_row){
            .names = rows->names.keys[row].bytes, .amounts = NO_AMOUNTS, .devices = NO_AMOUNTS};
    }
    return row;
}

/* RRD files have no such text, whether or not the job had one. */
static const char *scheduler_text(const struct use_history *history, const char *text) {
    return *text ? text : nobody_or(history, history->from_rrd ? NAME_UNKNOWN : NAME_NONE);
}

static const char *name_of(const struct usage_summing *summing, enum grouping key,
                           const struct use_history *history, const struct use_span *span,
                           size_t period) {
    switch (key) {
    case BY_JOB:
        return *history->job ? pods_title(&summing->use->pods, history->job) : NAME_NONE;
    case BY_ACCOUNT:
        return span_account(history, span);
    case BY_PARTITION:
        return scheduler_text(history, history->partition);
    case BY_CLUSTER:
        return scheduler_text(history, history->cluster);
    case BY_HOST:
        return summing->hosts.items[summing->host].name;
    case BY_DEVICE:
        return history->from_rrd || !*history->device ? NAME_UNKNOWN : history->device;
    case BY_MODEL:
        return model_at(models_of(summing->use, history), span->time.to)->model;
    case BY_DAY:
        return summing->day_names[period].text;
    default:
        return *history->user ? history->user : nobody_or(history, NAME_UNKNOWN);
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
static void add_to_shares(const struct use_request *request, struct usage_row *row,
                          const struct use_history *history, struct use_amounts amounts,
                          double share) {
    bool from_owners = history->from_rrd || request_is_filtered(request);
    double seen_ms = history->of_device ? amounts.of[USED_SEEN] : UNKNOWN;
    if (history->of_device == from_owners)
        amounts = NO_AMOUNTS;
    amounts.of[USED_SEEN] = seen_ms;
    amounts_add(&row->devices, &amounts, share);
}

static void add_span(struct usage_summing *summing, const struct use_history *history,
                     const struct use_span *span, struct period time, size_t number) {
    struct usage_row *row = &summing->rows->items[number];
    double share = (double)overlap_s(span->time, time) / (double)period_length(span->time);
    if (summing->request.folders & FOLDERS_DEVICES)
        add_to_shares(&summing->request, row, history, span->amounts, share);
    if (history->of_device)
        return;
    amounts_add(&row->amounts, &span->amounts, share);
    row->cost += span->cost * share;
    add_coverage(summing, number, time, history->from_rrd ? span->amounts.of[USED_SEEN] : 0);
}

/* The users' files, which came under _none, include what the accounts' files have. */
static void take_off_none(struct usage_summing *summing, struct row_names names,
                          const struct use_span *span) {
    for (size_t i = 0; i < summing->arguments->by.count; i++)
        if (summing->arguments->by.keys[i] == BY_ACCOUNT)
            names.of[i] = NAME_NONE;
    size_t none = row_named(summing, &names);
    amounts_add(&summing->rows->items[none].amounts, &span->amounts, -1);
    summing->rows->items[none].cost -= span->cost;
}

static void add_history(struct usage_summing *summing, const struct use_history *history) {
    const struct periods *periods = &summing->request.periods;
    const struct groupings *by = &summing->arguments->by;
    struct row_names names = {0};
    size_t row = 0;
    for (size_t key = 0; key < by->count; key++)
        names.of[key] = "";
    for (size_t i = 0; i < history->span_count; i++) {
        const struct use_span *span = &history->spans[i];
        size_t period = FIRST_ENDING_AFTER(periods->items, periods->count, span->time.from);
        for (; period < periods->count && periods->items[period].from < span->time.to; period++) {
            bool changes = false;
            for (size_t key = 0; key < by->count; key++) {
                const char *name = name_of(summing, by->keys[key], history, span, period);
                changes |= name != names.of[key];
                names.of[key] = name;
            }
            if (changes)
                row = row_named(summing, &names);
            add_span(summing, history, span, periods->items[period], row);
            if (history->from_rrd && *span->account && summing->request.folders & FOLDERS_USERS)
                take_off_none(summing, names, span);
        }
    }
}

static void warn_of_missing_names(const struct usage_summing *summing,
                                  const struct use_history *history) {
    const struct groupings *by = &summing->arguments->by;
    bool has_accounts = summing->request.folders & FOLDERS_ACCOUNTS;
    if (!*history->user && groups_by(by, BY_USER) && !nobody_or(history, NULL))
        warn_once("use without a user's name, as %s, is shown as " NAME_UNKNOWN,
                  history->from_rrd && has_accounts ? "in an account's RRD files"
                                                    : "under ReportUsers false");
    if (history->from_rrd && groups_by(by, BY_ACCOUNT) && !has_accounts)
        warn_once(NO_ACCOUNT_IN_RRD);
}

static bool is_in_users_files(const struct usage_summing *summing, const struct use_history *it) {
    return it->from_rrd && summing->request.folders & FOLDERS_USERS &&
           name_is_reserved(it->account) && strcmp(it->account, NAME_OTHER) != 0;
}

static void add_host(const struct host_use *use, size_t host, void *context) {
    struct usage_summing *summing = context;
    summing->use = use;
    summing->host = host;
    for (size_t i = 0; i < use->count; i++) {
        const struct use_history *it = &use->histories[i];
        if (!it->in_window || is_in_users_files(summing, it))
            continue;
        if (!it->of_device)
            warn_of_missing_names(summing, it);
        if (!it->of_device || summing->request.folders & FOLDERS_DEVICES)
            add_history(summing, it);
    }
}

/* No host has both a spelling and the true name that came late for it, so their hosts add up. */
static void settle_names(struct usage_summing *summing, const struct spellings *spellings) {
    struct usage_rows *rows = summing->rows;
    const struct groupings *by = &summing->arguments->by;
    for (size_t i = 0; spellings->came_late && i < rows->count; i++) {
        struct usage_row old = rows->items[i];
        struct row_names names = {0};
        for (size_t key = 0; key < by->count; key++) {
            names.of[key] = usage_row_name(&old, key);
            if (by->keys[key] == BY_USER)
                names.of[key] = spellings_settle(spellings, NAME_OF_USER, names.of[key]);
            if (by->keys[key] == BY_ACCOUNT)
                names.of[key] = spellings_settle(spellings, NAME_OF_ACCOUNT, names.of[key]);
        }
        size_t number = row_named(summing, &names);
        if (number == i)
            continue;
        amounts_add(&rows->items[number].amounts, &old.amounts, 1);
        rows->items[number].cost += old.cost;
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
        if (row.cost < 0)
            row.cost = 0;
        rows->items[kept++] = row;
    }
    rows->count = kept;
}

static int in_order(const void *left, const void *right, void *context) {
    const struct usage_row *a = left, *b = right;
    const struct groupings *by = context;
    int order = 0;
    if (by->count == 1 && *by->keys != BY_DAY)
        order = descending(a->amounts.of[USED_ENERGY], b->amounts.of[USED_ENERGY]);
    for (size_t key = 0; !order && key < by->count; key++)
        order = strverscmp(usage_row_name(a, key), usage_row_name(b, key));
    return order;
}

static void sum_hosts(struct usage_summing *summing, const struct tree *tree) {
    const struct periods *periods = &summing->request.periods;
    struct usage_rows *rows = summing->rows;
    struct groupings by = summing->arguments->by;
    summing->day_names = allocate(periods->count, sizeof *summing->day_names);
    for (size_t i = 0; i < periods->count; i++)
        summing->day_names[i] = label_time(periods->items[i].from, "%F");
    rows->doubts = use_of_hosts(tree, summing->hosts, &summing->request, add_host, summing);
    settle_names(summing, tree->spellings);
    finish_rows(rows);
    if (rows->count)
        qsort_r(rows->items, rows->count, sizeof *rows->items, in_order, &by);
    free(summing->day_names);
    free(summing->visits);
}

static int largest_job_first(const void *left, const void *right) {
    const struct job_row *a = left, *b = right;
    int order = descending(a->energy_mj, b->energy_mj);
    return order ? order : (a->piece > b->piece) - (a->piece < b->piece);
}

static void list_jobs(struct usage_rows *rows, struct whole_jobs jobs) {
    rows->jobs = jobs;
    rows->doubts = jobs.doubts;
    rows->job_rows = allocate(jobs.piece_count, sizeof *rows->job_rows);
    for (size_t piece = 0; piece < jobs.piece_count;) {
        struct whole_job job = job_at(&jobs, piece);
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
    struct usage_summing summing = {
        .rows = &rows, .arguments = arguments, .request = request_for(arguments), .hosts = hosts};
    if (is_by_whole_jobs(arguments))
        list_jobs(&rows, jobs_list(tree, hosts, summing.request));
    else
        sum_hosts(&summing, tree);
    free(summing.request.periods.items);
    return rows;
}

struct usage_row usage_row_at(struct usage_rows *rows, size_t number) {
    if (!rows->job_rows)
        return rows->items[number];
    struct whole_job *job = &rows->job;
    *job = job_at(&rows->jobs, rows->job_rows[number].piece);
    bool is_named = pod_title(rows->title, job->job, job->account, job->name);
    return (struct usage_row){.names = is_named ? rows->title : job->job,
                              .amounts = job->figures.whole,
                              .devices = NO_AMOUNTS,
                              .cost = job->figures.cost,
                              .coverage = job->coverage,
                              .hosts = job->host_count,
                              .job = job};
}

void usage_rows_free(struct usage_rows *rows) {
    free(rows->items);
    free(rows->job_rows);
    key_index_free(&rows->names);
    jobs_free(&rows->jobs);
}
