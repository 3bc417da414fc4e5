#include "cli/model/use/hosts.h"

#include "cli/journal/files.h"
#include "cli/match.h"
#include "cli/model/use/costs.h"
#include "cli/model/use/from_journal.h"
#include "cli/model/use/from_rrd.h"
#include "cli/model/use/names.h"
#include "cli/rrd/series.h"

#include <malloc.h>
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

#define MOST_THREADS 4

static bool is_named(const struct host_use *use, const struct use_request *request,
                     const struct use_history *it) {
    bool is_users = request->user && *it->writer ? strcmp(request->user, it->user) == 0
                                                 : user_matches(request->user, it->user);
    return it->from_rrd || (is_users && pods_match(&use->pods, request->job, it->job));
}

/* False if none of its records is left. */
static bool keep_account(struct use_history *history, const struct use_request *request) {
    size_t kept = 0;
    for (size_t i = 0; i < history->span_count; i++)
        if (strcmp(span_account(history, &history->spans[i]), request->account) == 0)
            history->spans[kept++] = history->spans[i];
    if (history->from_rrd && history->in_window && !*history->account)
        warn_once(NO_ACCOUNT_IN_RRD);
    history->span_count = kept;
    if (kept && !history->from_rrd)
        history_sum_up(history, request);
    return kept;
}

/* Until now the others were needed, for they say which times the journal covers. */
static void keep_wanted(struct host_use *use, const struct use_request *request) {
    size_t kept = 0;
    for (size_t i = 0; i < use->count; i++) {
        struct use_history *it = &use->histories[i];
        if (it->of_device ||
            (is_named(use, request, it) && (!request->account || keep_account(it, request))))
            use->histories[kept++] = *it;
    }
    use->count = kept;
}

/* An owner's RRD files are of all devices together. */
static void find_models(struct host_use *use, const struct tree *tree, const struct host *host,
                        int64_t since) {
    struct folder folder = {.fd = -1};
    for (size_t i = 0; i < use->count; i++) {
        struct use_history *it = &use->histories[i];
        it->device_number = models_add(&use->models, it->from_rrd ? "" : it->device);
    }
    if (*host->rrd)
        folder_open(&folder, &tree->root, "", host->rrd);
    models_settle(&use->models, &folder, since);
    folder_close(&folder);
}

static void read_folder(struct host_use *use, const struct tree *tree, const char *name,
                        int64_t until, const struct use_request *request,
                        struct rrd_doubts *doubts) {
    struct folder folder;
    if (folder_open(&folder, &tree->root, "", name))
        use_read_rrd(use, &folder, until, request, doubts);
    folder_close(&folder);
}

/* The folder of a former name answers for the time before the other one begins. If it began later,
 * the other one's totals have all that it has. */
static void read_rrd(struct host_use *use, const struct tree *tree, const struct host *host,
                     const struct use_request *request, struct rrd_doubts *doubts) {
    if (!*host->rrd)
        return;
    int64_t until = journal_start(tree->journal, host);
    read_folder(use, tree, host->rrd, until, request, doubts);
    if (!*host->old_rrd)
        return;
    int64_t renamed = host_folder_life(&tree->root, host->rrd).from;
    if (renamed == FAR_FUTURE || host_folder_life(&tree->root, host->old_rrd).from < renamed)
        read_folder(use, tree, host->old_rrd, earlier(until, renamed), request, doubts);
}

/* Reading journals takes most of the time, so each processor reads a host's. They then take turns
 * in the order of the hosts, so that every run gives the same result. */
struct host_queue {
    const struct tree *tree;
    struct hosts hosts;
    const struct use_request *request;
    use_visitor *visit;
    void *context;
    struct rrd_doubts doubts;
    struct cost_doubts cost_doubts;
    atomic_size_t next;
    size_t turn;
    pthread_mutex_t visiting;
    pthread_cond_t turn_passed;
};

static void visit_host(struct host_queue *queue, struct host_use *use, size_t number) {
    const struct host *host = &queue->hosts.items[number];
    struct use_request named = *queue->request;
    use_name_owners(use);
    if (named.user)
        named.user = spellings_find(use->spellings, NAME_OF_USER, named.user);
    if (named.account && !name_is_reserved(named.account))
        named.account = spellings_find(use->spellings, NAME_OF_ACCOUNT, named.account);
    read_rrd(use, queue->tree, host, &named, &queue->doubts);
    if (named.needs_models)
        find_models(use, queue->tree, host, request_window(&named).from);
    if (named.prices)
        costs_prepare(use, named.prices);
    if (request_is_filtered(&named))
        keep_wanted(use, &named);
    if (named.prices)
        costs_set(use, &named, host->name, &queue->cost_doubts);
    queue->visit(use, number, queue->context);
}

static void *read_hosts(void *context) {
    struct host_queue *queue = context;
    for (size_t host; (host = atomic_fetch_add(&queue->next, 1)) < queue->hosts.count;) {
        struct host_use use = {.spellings = queue->tree->spellings};
        use_read_journal(&use, queue->tree, &queue->hosts.items[host], queue->request);
        pthread_mutex_lock(&queue->visiting);
        while (queue->turn != host)
            pthread_cond_wait(&queue->turn_passed, &queue->visiting);
        visit_host(queue, &use, host);
        queue->turn++;
        pthread_cond_broadcast(&queue->turn_passed);
        pthread_mutex_unlock(&queue->visiting);
        host_use_free(&use);
    }
    return NULL;
}

static int processors(void) {
    cpu_set_t allowed;
    return sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? CPU_COUNT(&allowed) : MOST_THREADS;
}

struct rrd_doubts use_of_hosts(const struct tree *tree, struct hosts hosts,
                               const struct use_request *request, use_visitor *visit,
                               void *context) {
    struct host_queue queue = {tree,
                               hosts,
                               request,
                               visit,
                               context,
                               .doubts.lag_s = -1,
                               .visiting = PTHREAD_MUTEX_INITIALIZER,
                               .turn_passed = PTHREAD_COND_INITIALIZER};
    /* An account that is asked for is a true name, even if only older data has it. */
    if (request->account && !text_made_of(request->account, LETTERS DIGITS "-_"))
        spellings_learn(tree->spellings, NAME_OF_ACCOUNT, request->account, UNKNOWN);
    /* What one host frees is kept for the next, since fresh pages would cost a quarter more. */
    mallopt(M_MMAP_THRESHOLD, 1 << 20);
    mallopt(M_TRIM_THRESHOLD, 1 << 26);
    pthread_t helpers[MOST_THREADS];
    size_t threads = min_u64(min_u64(processors(), MOST_THREADS), hosts.count), started = 0;
    while (started + 1 < threads && !pthread_create(&helpers[started], NULL, read_hosts, &queue))
        started++;
    read_hosts(&queue);
    while (started)
        pthread_join(helpers[--started], NULL);
    malloc_trim(0);
    /* What was left out under its safe spelling cannot be brought back. */
    tree->spellings->outdated |= tree->spellings->came_late && (request->user || request->account);
    costs_warn(&queue.cost_doubts);
    return queue.doubts;
}
