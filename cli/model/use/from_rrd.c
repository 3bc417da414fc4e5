#include "cli/model/use/from_rrd.h"

#include "cli/match.h"
#include "cli/rrd/series.h"
#include "cli/rrd/total.h"

#include <stdlib.h>
#include <string.h>

/* These bound what a void row can hide. */
#define MOST_DEVICE_MW 2e6
#define MOST_IDLE_MW 3e5
#define MOST_DEVICES 16

static const enum owner_series_id totals[USED_SEEN] = {[USED_ENERGY] = OWNER_ENERGY,
                                                       [USED_HELD] = OWNER_HELD,
                                                       [USED_BUSY] = OWNER_BUSY,
                                                       [USED_ALLOCATED] = OWNER_ALLOCATED};

static const struct owner_folder {
    unsigned bit;
    const char *prefix;
    size_t name_at; /* in a history */
} owner_folders[] = {{FOLDERS_USERS, PLUGIN_USER "-", offsetof(struct use_history, user)},
                     {FOLDERS_JOBS, PLUGIN_JOB "-", offsetof(struct use_history, job)},
                     {FOLDERS_ACCOUNTS, PLUGIN_ACCOUNT "-", offsetof(struct use_history, account)}};

struct rrd_reading {
    struct host_use *use;
    size_t journal_count; /* the histories that came from the journal */
    const struct use_request *request;
    struct period window;
    struct period before; /* the time before the journal */
    double devices;
    int64_t inherited_until;
    double *host_seen_ms; /* for each period */
    struct rrd_doubts *doubts;
};

/* One folder, as it is read. */
struct owner_reading {
    const struct owner_folder *kind; /* NULL for a device */
    struct use_history history;
    struct period life;
    bool shares_time; /* the journal covers some of its life */
};

static const char *name_in(const struct use_history *history, const struct owner_folder *kind) {
    return *(const char *const *)((const char *)history + kind->name_at);
}

static bool is_same_owner(const struct owner_reading *owner, const struct use_history *other) {
    return !other->of_device &&
           strcmp(name_in(other, owner->kind), name_in(&owner->history, owner->kind)) == 0;
}

static void take_off_span(struct rrd_total *total, struct period time, double amount) {
    size_t i = FIRST_ENDING_AFTER(total->pieces, total->count, time.from);
    for (; i < total->count && total->pieces[i].time.from < time.to; i++)
        total->pieces[i].amount -=
            amount * (double)overlap_s(total->pieces[i].time, time) / (double)period_length(time);
}

/* A row that the journal covers in part keeps only what the journal does not have. Cutting it in
 * proportion would bill again a job that began just after an upgrade. */
static void take_off_journal(const struct rrd_reading *reading, const struct owner_reading *owner,
                             enum use_amount amount, struct rrd_total *total) {
    for (size_t i = 0; i < reading->journal_count; i++) {
        const struct use_history *other = &reading->use->histories[i];
        if (other->from_rrd || !overlap_s(other->time, total->life) || !is_same_owner(owner, other))
            continue;
        for (const struct use_span *it = other->spans; it < other->spans + other->span_count; it++)
            if (it->amounts.of[amount] > 0)
                take_off_span(total, it->time, it->amounts.of[amount]);
    }
}

/* What is left of a piece was all used before the journal began. */
static void add_piece(const struct rrd_reading *reading, struct use_history *history,
                      enum use_amount amount, const struct total_piece *piece, double *known_ms) {
    const struct periods *periods = &reading->request->periods;
    struct rrd_doubts *doubts = reading->doubts;
    struct period time = period_shared(piece->time, reading->before);
    double own = fmax(piece->amount, 0);
    bool is_cut = false;
    history->whole.of[amount] = add_known(history->whole.of[amount], own);
    if (own > 0)
        history->time = period_around(history->time, time);
    size_t i = FIRST_ENDING_AFTER(periods->items, periods->count, time.from);
    for (; i < periods->count && periods->items[i].from < time.to; i++) {
        int64_t shared_s = overlap_s(periods->items[i], time);
        double part = own * (double)shared_s / (double)period_length(time);
        double *sum = &history->spans[i].amounts.of[amount];
        *sum = add_known(*sum, part);
        known_ms[i] += piece->step_s ? 1000 * (double)shared_s : 0;
        is_cut |= shared_s < period_length(time);
        if (amount == USED_ENERGY && !piece->step_s)
            doubts->recovered_mj += part;
    }
    if (amount == USED_ENERGY && is_cut && own > 0) {
        doubts->cut_mj += own;
        doubts->cut_step_s = later(doubts->cut_step_s, period_length(piece->time));
    }
}

/* An owner was seen for as long as the total with the fewest rows has them. */
static void note_seen(struct use_history *history, enum use_amount amount, const double *known_ms) {
    /* The allocated time starts later than the others, with a host's first allocation. */
    for (size_t i = 0; amount != USED_ALLOCATED && i < history->span_count; i++) {
        double *seen = &history->spans[i].amounts.of[USED_SEEN];
        if (known_ms[i] > 0)
            *seen = amount == USED_SEEN ? known_ms[i] : fmin(*seen, known_ms[i]);
    }
}

static bool has_gap(const struct rrd_reading *reading, const struct rrd_total *total) {
    for (size_t i = 1; i < total->count; i++) {
        struct period gap = {total->pieces[i - 1].time.to, total->pieces[i].time.from};
        if (overlap_s(period_shared(gap, reading->window), reading->before) &&
            !rrd_total_was_away(total, i))
            return true;
    }
    return false;
}

static void add_total(const struct rrd_reading *reading, struct owner_reading *owner,
                      enum use_amount amount, struct rrd_total *total, int64_t patience_s) {
    double *known_ms = allocate(owner->history.span_count, sizeof *known_ms);
    bool shares_time = total->life.to > reading->before.to;
    /* The series run an interval behind the journal, which leaves a sliver at its start. */
    bool is_sliver = shares_time && overlap_s(reading->before, total->life) <= patience_s;
    owner->shares_time |= shares_time;
    owner->life = period_around(owner->life, total->life);
    if (shares_time && !is_sliver && owner->kind)
        take_off_journal(reading, owner, amount, total);
    for (size_t i = 0; !is_sliver && i < total->count; i++)
        if (overlap_s(total->pieces[i].time, reading->before))
            add_piece(reading, &owner->history, amount, &total->pieces[i], known_ms);
    note_seen(&owner->history, amount, known_ms);
    reading->doubts->unrecovered |= total->inherited && has_gap(reading, total);
    free(known_ms);
    free(total->pieces);
}

static struct total_limits limits_of(const struct rrd_reading *reading, enum use_amount amount,
                                     int64_t present_from) {
    return (struct total_limits){reading->devices * (amount == USED_ENERGY ? MOST_DEVICE_MW : 1000),
                                 reading->inherited_until, present_from};
}

static void note_lag(const struct rrd_reading *reading, const struct rrd *rrd) {
    int64_t lag_s =
        reading->before.to < reading->window.to ? 0 : rrd_lag_s(rrd, reading->window.to);
    int64_t *least = &reading->doubts->lag_s;
    *least = *least < 0 ? lag_s : earlier(*least, lag_s);
}

/* Its memory has no lead-in. */
static int64_t first_present(const struct folder *folder) {
    struct rrd rrd;
    if (!folder_rrd(folder, "", owner_series[OWNER_MEMORY].name, &rrd))
        return 0;
    struct rrd_total rows = rrd_total_rows(&rrd);
    free(rows.pieces);
    rrd_release(&rrd);
    return rows.life.from;
}

/* False if its files end before the window. `last` gets their last values. */
static bool read_totals(const struct rrd_reading *reading, const struct folder *folder,
                        struct owner_reading *owner, struct use_amounts *last) {
    int64_t present_from = 0;
    for (enum use_amount amount = 0; amount < COUNT_OF(totals); amount++) {
        struct rrd rrd;
        if (!folder_rrd(folder, "", owner_series[totals[amount]].name, &rrd))
            continue;
        last->of[amount] = rrd.last;
        if (rrd.updated > reading->window.from) {
            if (!present_from && !*owner->history.job)
                present_from = first_present(folder);
            struct rrd_total total = rrd_total_read(&rrd, limits_of(reading, amount, present_from));
            add_total(reading, owner, amount, &total, rrd_patience_s(&rrd));
            if (!*owner->history.job || *owner->history.job == '_')
                note_lag(reading, &rrd);
        }
        rrd_release(&rrd);
    }
    return owner->life.to > 0;
}

static const char *true_name(struct host_use *use, unsigned folders, const char *safe) {
    if (folders == FOLDERS_JOBS || name_is_reserved(safe))
        return safe;
    return spellings_find(use->spellings, folders == FOLDERS_USERS ? NAME_OF_USER : NAME_OF_ACCOUNT,
                          safe);
}

/* The texts of a job's info files as a list, and whether `user` is among them or NULL. */
static bool read_list(struct host_use *use, const struct folder *folder, const char *prefix,
                      const char *user, const char **kept) {
    char list[1024] = "";
    struct names names = folder_list(folder, prefix, ".rrd");
    bool found = !user;
    for (size_t i = 0; i < names.count; i++) {
        const char *name = names.items[i];
        if (strcmp(prefix, "gauge-" JOB_USER_PREFIX) == 0)
            name = true_name(use, FOLDERS_USERS, name);
        found |= user_matches(user, name);
        text_list_add(list, sizeof list, name);
    }
    free(names.items);
    *kept = arena_text(&use->arena, list);
    return found;
}

/* The last values are exact, where rows are not. */
static void finish_job(const struct rrd_reading *reading, const struct folder *folder,
                       struct owner_reading *owner, struct use_amounts last) {
    struct use_history *job = &owner->history;
    struct use_amounts part = history_amounts(job, reading->window);
    struct rrd rrd;
    job->in_window =
        part.of[USED_ENERGY] > 0 || part.of[USED_HELD] > 0 || part.of[USED_ALLOCATED] > 0;
    if (owner->shares_time)
        return;
    /* One that is too young or too short for a row ran when its files began. */
    job->in_window |= owner->life.from >= reading->window.from &&
                      owner->life.from <= reading->window.to && !period_length(job->time);
    if (!period_length(job->time))
        job->time = (struct period){owner->life.from, owner->life.from + 1};
    job->whole = last;
    if (folder_rrd(folder, "", owner_series[OWNER_ENERGY_WH].name, &rrd)) {
        if (!isnan(rrd.last))
            job->whole.of[USED_ENERGY] = rrd.last * KWH_MJ / 1000;
        rrd_release(&rrd);
    }
    /* Its memory is summed over its devices, so only that of a job on one is a device's peak. */
    if (!strchr(job->device, ',') &&
        folder_rrd(folder, "", owner_series[OWNER_MEMORY].name, &rrd)) {
        job->peak_memory = rrd_span(&rrd, RRD_MAX, job->time.from, job->time.to).value;
        rrd_release(&rrd);
    }
}

static struct owner_reading owner_new(const struct rrd_reading *reading,
                                      const struct owner_folder *kind, const char *name) {
    const struct periods *periods = &reading->request->periods;
    struct owner_reading owner = {.kind = kind, .life = {FAR_FUTURE, 0}};
    struct use_history *history = &owner.history;
    *history = (struct use_history){.of_device = !kind,
                                    .from_rrd = true,
                                    .writer = "",
                                    .device = "",
                                    .part = "",
                                    .user = "",
                                    .job = "",
                                    .account = "",
                                    .cluster = "",
                                    .partition = "",
                                    .name = "",
                                    .time = owner.life,
                                    .whole = NO_AMOUNTS,
                                    .peak_memory = UNKNOWN};
    size_t name_at = kind ? kind->name_at : offsetof(struct use_history, device);
    *(const char **)((char *)history + name_at) = arena_text(&reading->use->arena, name);
    history->spans = arena_take(&reading->use->arena, periods->count * sizeof *history->spans);
    history->span_count = periods->count;
    for (size_t i = 0; i < periods->count; i++)
        history->spans[i] =
            (struct use_span){periods->items[i], NO_AMOUNTS, .account = history->account};
    return owner;
}

static bool has_amounts(const struct use_amounts *amounts) {
    bool any = false;
    for (enum use_amount amount = 0; amount < USED_COUNT; amount++)
        any |= !isnan(amounts->of[amount]);
    return any;
}

/* Drops the periods of which its files know nothing. */
static void owner_keep(struct host_use *use, struct use_history *history, bool wanted) {
    size_t kept = 0;
    for (size_t i = 0; i < history->span_count; i++)
        if (has_amounts(&history->spans[i].amounts))
            history->spans[kept++] = history->spans[i];
    history->span_count = kept;
    for (size_t i = 0; !history->of_device && i < kept; i++)
        amounts_note_unmeasured(&history->spans[i].amounts, false);
    amounts_note_unmeasured(&history->whole, false);
    /* _idle and the like never end, so they are in any window that has their rows. */
    if (!*history->job || *history->job == '_')
        history->in_window = kept > 0;
    if (wanted && (history->in_window || period_length(history->time)))
        *APPEND(use->histories, use->count) = *history;
}

static void read_owner(const struct rrd_reading *reading, const struct folder *folder,
                       const struct owner_folder *kind, const char *name) {
    const char *user = reading->request->user;
    struct owner_reading owner = owner_new(reading, kind, name);
    struct use_history *history = &owner.history;
    struct use_amounts last = NO_AMOUNTS;
    bool wanted = true;
    if (kind->bit == FOLDERS_USERS)
        wanted = user_matches(user, name);
    if (kind->bit == FOLDERS_JOBS) {
        wanted = read_list(reading->use, folder, "gauge-" JOB_USER_PREFIX, user, &history->user);
        read_list(reading->use, folder, "gauge-" JOB_DEVICE_PREFIX, NULL, &history->device);
    }
    wanted = wanted && read_totals(reading, folder, &owner, &last);
    if (wanted && kind->bit == FOLDERS_JOBS && *name != '_') {
        finish_job(reading, folder, &owner, last);
        /* Unless the journal has its rest, a job that ran at another time is of no interest. */
        wanted = history->in_window || owner.shares_time;
    }
    /* A user who is away has no rows, although the host was seen. */
    for (size_t i = 0; !*history->job && i < history->span_count; i++) {
        struct use_amounts *amounts = &history->spans[i].amounts;
        if (has_amounts(amounts) && reading->host_seen_ms[i] > 0)
            amounts->of[USED_SEEN] = fmax(amounts->of[USED_SEEN], reading->host_seen_ms[i]);
    }
    owner_keep(reading->use, history, wanted);
}

static void read_owners(const struct rrd_reading *reading, const struct folder *host,
                        const struct owner_folder *kind) {
    struct names names = folder_list(host, kind->prefix, "");
    for (size_t i = 0; i < names.count; i++) {
        struct folder folder;
        if (kind->bit == FOLDERS_JOBS &&
            !pods_match(&reading->use->pods, reading->request->job, names.items[i]))
            continue;
        if (folder_open(&folder, host, kind->prefix, names.items[i])) {
            read_owner(reading, &folder, kind, true_name(reading->use, kind->bit, names.items[i]));
            folder_close(&folder);
        }
    }
    free(names.items);
}

/* A device was seen while it has rows of its state. */
static void read_device(const struct rrd_reading *reading, const struct folder *host,
                        const char *name) {
    struct folder folder;
    struct rrd rrd;
    if (!folder_open(&folder, host, PLUGIN_DEVICE "-", name))
        return;
    if (folder_rrd(&folder, "", device_series[SERIES_STATE].name, &rrd)) {
        struct owner_reading owner = owner_new(reading, NULL, name);
        struct rrd_total rows = rrd_total_rows(&rrd);
        for (size_t i = 0; i < rows.count; i++)
            rows.pieces[i].amount = 1000 * (double)overlap_s(reading->before, rows.pieces[i].time);
        add_total(reading, &owner, USED_SEEN, &rows, rrd_patience_s(&rrd));
        owner_keep(reading->use, &owner.history, true);
        rrd_release(&rrd);
    }
    folder_close(&folder);
}

/* When a receiver is set up later than the plugin, its files begin with totals above 0. _idle's is
 * then too large for its rows, and gives away the files that began with it. */
static int64_t find_inherited(const struct rrd_reading *reading, const struct folder *host) {
    struct folder folder;
    struct rrd rrd;
    int64_t until = 0;
    if (!folder_open(&folder, host, PLUGIN_USER "-", NAME_IDLE))
        return 0;
    if (folder_rrd(&folder, "", owner_series[OWNER_ENERGY].name, &rrd)) {
        struct rrd_total total =
            rrd_total_read(&rrd, (struct total_limits){reading->devices * MOST_IDLE_MW, 0, 0});
        until = total.inherited ? total.life.from + rrd.step_s : 0;
        free(total.pieces);
        rrd_release(&rrd);
    }
    folder_close(&folder);
    return until;
}

static void note_host_seen(const struct rrd_reading *reading, const struct folder *host,
                           const char *device) {
    const struct periods *periods = &reading->request->periods;
    struct folder folder;
    struct rrd rrd;
    if (!folder_open(&folder, host, PLUGIN_DEVICE "-", device))
        return;
    if (folder_rrd(&folder, "", device_series[SERIES_STATE].name, &rrd)) {
        struct rrd_total rows = rrd_total_rows(&rrd);
        for (const struct total_piece *it = rows.pieces; it < rows.pieces + rows.count; it++) {
            struct period time = period_shared(it->time, reading->before);
            size_t i = FIRST_ENDING_AFTER(periods->items, periods->count, time.from);
            for (; i < periods->count && periods->items[i].from < time.to; i++)
                reading->host_seen_ms[i] += 1000 * (double)overlap_s(periods->items[i], time);
        }
        free(rows.pieces);
        rrd_release(&rrd);
    }
    folder_close(&folder);
}

static bool journal_is_enough(const struct rrd_reading *reading) {
    struct period needed = reading->window;
    for (size_t i = 0; reading->request->whole_jobs && i < reading->journal_count; i++)
        if (reading->use->histories[i].in_window && *reading->use->histories[i].job != '_')
            needed.from = earlier(needed.from, reading->use->histories[i].time.from - 1);
    return needed.from >= reading->before.to;
}

void use_read_rrd(struct host_use *use, const struct folder *host, int64_t until,
                  const struct use_request *request, struct rrd_doubts *doubts) {
    struct rrd_reading reading = {.use = use,
                                  .journal_count = use->count,
                                  .request = request,
                                  .window = request_window(request),
                                  .before = {0, until},
                                  .doubts = doubts};
    if (journal_is_enough(&reading))
        return;
    struct names devices = folder_list(host, PLUGIN_DEVICE "-", "");
    reading.devices = devices.count ? (double)devices.count : MOST_DEVICES;
    reading.inherited_until = find_inherited(&reading, host);
    reading.host_seen_ms = allocate(request->periods.count, sizeof *reading.host_seen_ms);
    if (devices.count)
        note_host_seen(&reading, host, devices.items[0]);
    for (size_t i = 0; i < COUNT_OF(owner_folders); i++)
        if (request->folders & owner_folders[i].bit)
            read_owners(&reading, host, &owner_folders[i]);
    for (size_t i = 0; (request->folders & FOLDERS_DEVICES) && i < devices.count; i++)
        read_device(&reading, host, devices.items[i]);
    free(reading.host_seen_ms);
    free(devices.items);
}
