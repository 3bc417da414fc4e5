#include "cli/model/use/hosts.h"

#include "cli/journal/files.h"
#include "cli/match.h"
#include "cli/model/use/from_journal.h"
#include "cli/model/use/from_rrd.h"
#include "cli/model/use/names.h"
#include "cli/rrd/series.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/sysinfo.h>

#define BATCH_HOSTS 8
#define MOST_THREADS 4

/* Until now the others were needed, for they say which times the journal covers. */
static void keep_wanted(struct host_use *use, const struct use_request *request) {
    size_t kept = 0;
    for (const struct use_history *it = use->histories; it < use->histories + use->count; it++) {
        bool is_users = request->user && *it->writer ? strcmp(request->user, it->user) == 0
                                                     : user_matches(request->user, it->user);
        bool named = is_users && pods_match(&use->pods, request->job, it->job);
        if (named || it->of_device || it->from_rrd)
            use->histories[kept++] = *it;
        else
            free(it->spans);
    }
    use->count = kept;
}

/* Reading journals takes most of the time, so the processors share those of a batch of hosts. The
 * helpers begin on the next batch while this one is visited. */
struct host_batch {
    const struct tree *tree;
    const struct use_request *request;
    struct hosts hosts;
    atomic_size_t next;
    struct host_use uses[BATCH_HOSTS];
    pthread_t helpers[MOST_THREADS];
    size_t helper_count;
};

static void *read_journals(void *context) {
    struct host_batch *batch = context;
    for (size_t i; (i = atomic_fetch_add(&batch->next, 1)) < batch->hosts.count;)
        use_read_journal(&batch->uses[i], batch->tree, &batch->hosts.items[i], batch->request);
    return NULL;
}

static struct host_batch *begin_batch(const struct tree *tree, const struct use_request *request,
                                      struct hosts hosts, size_t first) {
    if (first >= hosts.count)
        return NULL;
    struct host_batch *batch = allocate(1, sizeof *batch);
    batch->tree = tree;
    batch->request = request;
    batch->hosts = (struct hosts){hosts.items + first, min_u64(hosts.count - first, BATCH_HOSTS)};
    size_t threads = min_u64(min_u64(get_nprocs(), MOST_THREADS), batch->hosts.count);
    while (batch->helper_count + 1 < threads &&
           pthread_create(&batch->helpers[batch->helper_count], NULL, read_journals, batch) == 0)
        batch->helper_count++;
    return batch;
}

static void finish_batch(struct host_batch *batch) {
    read_journals(batch);
    for (size_t i = 0; i < batch->helper_count; i++)
        pthread_join(batch->helpers[i], NULL);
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

struct rrd_doubts use_of_hosts(const struct tree *tree, struct hosts hosts,
                               const struct use_request *request, use_visitor *visit,
                               void *context) {
    struct rrd_doubts doubts = {.lag_s = -1};
    struct host_batch *next = begin_batch(tree, request, hosts, 0);
    for (size_t first = 0; next; first += BATCH_HOSTS) {
        struct host_batch *batch = next;
        finish_batch(batch);
        next = begin_batch(tree, request, hosts, first + BATCH_HOSTS);
        for (size_t i = 0; i < batch->hosts.count; i++) {
            struct host_use *use = &batch->uses[i];
            struct use_request named = *request;
            use->spellings = tree->spellings;
            use_name_owners(use);
            if (request->user)
                named.user = spellings_find(tree->spellings, NAME_OF_USER, request->user);
            read_rrd(use, tree, &batch->hosts.items[i], &named, &doubts);
            if (use->count)
                keep_wanted(use, &named);
            visit(use, first + i, context);
            host_use_free(use);
        }
        free(batch);
    }
    return doubts;
}
