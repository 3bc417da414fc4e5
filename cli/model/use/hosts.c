#include "cli/model/use/hosts.h"

#include "cli/journal/files.h"
#include "cli/match.h"
#include "cli/model/use/from_journal.h"
#include "cli/model/use/from_rrd.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/sysinfo.h>

#define BATCH_HOSTS 8
#define MOST_THREADS 4

/* Until now the others were needed, for they say which times the journal covers. */
static void keep_wanted(struct host_use *use, const struct use_request *request) {
    size_t kept = 0;
    for (const struct use_history *it = use->histories; it < use->histories + use->count; it++) {
        bool named = user_matches(request->user, it->user) && job_matches(request->job, it->job);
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
    struct names hosts;
    atomic_size_t next;
    struct host_use uses[BATCH_HOSTS];
    pthread_t helpers[MOST_THREADS];
    size_t helper_count;
};

static void *read_journals(void *context) {
    struct host_batch *batch = context;
    for (size_t i; (i = atomic_fetch_add(&batch->next, 1)) < batch->hosts.count;)
        use_read_journal(&batch->uses[i], batch->tree, batch->hosts.items[i], batch->request);
    return NULL;
}

static struct host_batch *begin_batch(const struct tree *tree, const struct use_request *request,
                                      struct names hosts, size_t first) {
    if (first >= hosts.count)
        return NULL;
    struct host_batch *batch = allocate(1, sizeof *batch);
    batch->tree = tree;
    batch->request = request;
    batch->hosts = (struct names){hosts.items + first, min_u64(hosts.count - first, BATCH_HOSTS)};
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

struct rrd_doubts use_of_hosts(const struct tree *tree, struct names hosts,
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
            struct folder folder;
            if (folder_open(&folder, &tree->root, "", batch->hosts.items[i])) {
                use_read_rrd(use, &folder, journal_start(&tree->journal, batch->hosts.items[i]),
                             request, &doubts);
                folder_close(&folder);
            }
            if (use->count)
                keep_wanted(use, request);
            visit(use, first + i, context);
            host_use_free(use);
        }
        free(batch);
    }
    return doubts;
}
