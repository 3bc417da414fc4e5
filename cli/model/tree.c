#include "cli/model/tree.h"

#include "cli/match.h"
#include "plugin/schema/name.h"

#include <errno.h>
#include <libgen.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const char *const usual_dirs[] = {"/var/lib/collectd/rrd",
                                         "/var/lib/collectd",
                                         "/var/lib/rrdcached/db/collectd",
                                         "/var/lib/rrdcached/db",
                                         "/opt/collectd/var/lib/collectd/rrd",
                                         "/opt/collectd/var/lib/collectd"};

/* One of the two may be a short name and the other a full one. */
bool is_this_machine(const char *host) {
    char own[FILE_NAME_SIZE] = "";
    gethostname(own, sizeof own - 1);
    size_t length = min_u64(strlen(own), strlen(host));
    return strcmp(host, "localhost") == 0 ||
           (strncasecmp(own, host, length) == 0 && strchr(".", own[length]) &&
            strchr(".", host[length]));
}

static bool has_our_files(const struct folder *root, const char *host) {
    struct folder folder;
    if (!folder_open(&folder, root, "", host))
        return false;
    struct names names = folder_list(&folder, PLUGIN_DEVICE, "");
    bool found = false;
    for (size_t i = 0; i < names.count; i++)
        found |= strchr("-_", *names.items[i]) && strchr(names.items[i], '-') &&
                 strcmp(names.items[i], "-journal") != 0;
    free(names.items);
    folder_close(&folder);
    return found;
}

/* `only` is NULL for every host. */
static bool find_hosts(struct tree *tree, const char *dir, const char *only) {
    if (!folder_open(&tree->root, NULL, "", dir))
        return false;
    struct names all = folder_list(&tree->root, "", "");
    for (size_t i = 0; i < all.count; i++) {
        if ((only && strcmp(only, all.items[i]) != 0) || !has_our_files(&tree->root, all.items[i]))
            continue;
        text_copy(*APPEND(tree->hosts.items, tree->hosts.count), FILE_NAME_SIZE, all.items[i]);
    }
    free(all.items);
    if (!tree->hosts.count)
        folder_close(&tree->root);
    return tree->hosts.count > 0;
}

static bool find_lone_host(struct tree *tree, const char *dir) {
    char path[PATH_MAX];
    if (!realpath(dir, path) || !has_our_files(NULL, path))
        return false;
    char *slash = strrchr(path, '/');
    *slash = '\0';
    return slash[1] && find_hosts(tree, *path ? path : "/", slash + 1);
}

/* The journal is in collectd's BaseDir, which is the RRD folder's parent or that folder itself. */
static bool find_journal_beside(struct folder *journal, const char *dir) {
    char path[PATH_MAX], parent[PATH_MAX];
    text_copy(path, sizeof path, dir);
    text_copy(parent, sizeof parent, dir);
    const char *last = basename(path);
    if (strcmp(last, ".") == 0 || strcmp(last, "..") == 0)
        text_format(path, sizeof path, "%s/..", dir);
    else
        text_copy(path, sizeof path, dirname(parent));
    return folder_open(journal, NULL, path, "/accel-journal") ||
           folder_open(journal, NULL, dir, "/accel-journal");
}

static void find_journal(struct tree *tree, const char *dir, const char *given) {
    if (given) {
        if (strcmp(given, "none") != 0 && !folder_open(&tree->journal, NULL, "", given))
            warn_once("skipped %s: %s", given, strerror(errno));
        return;
    }
    const char *beside = tree->root.fd >= 0 ? tree->root.path : dir;
    if (beside && find_journal_beside(&tree->journal, beside))
        return;
    for (size_t i = 0; !dir && i < COUNT_OF(usual_dirs); i++)
        if (folder_open(&tree->journal, NULL, usual_dirs[i], "/accel-journal"))
            return;
}

static bool has_logs(const struct folder *journal, const char *host) {
    struct folder folder;
    if (!folder_open(&folder, journal, "", host))
        return false;
    struct names logs = folder_list(&folder, "", ".log");
    free(logs.items);
    folder_close(&folder);
    return logs.count > 0;
}

static void add_journal_hosts(struct tree *tree) {
    struct names all = folder_list(&tree->journal, "", ""), *hosts = &tree->hosts;
    size_t sorted = hosts->count;
    for (size_t i = 0; i < all.count; i++) {
        const char *name = all.items[i];
        bool known = sorted && bsearch(name, hosts->items, sorted, FILE_NAME_SIZE, natural_order);
        if (!known && has_logs(&tree->journal, name))
            text_copy(*APPEND(hosts->items, hosts->count), FILE_NAME_SIZE, name);
    }
    free(all.items);
    if (hosts->count)
        qsort(hosts->items, hosts->count, FILE_NAME_SIZE, natural_order);
}

static bool find_all_hosts(struct tree *tree, const char *dir, const char *journal) {
    const char *const *dirs = dir ? &dir : usual_dirs;
    char tried[400] = "";
    for (size_t i = 0; i < (dir ? 1 : COUNT_OF(usual_dirs)); i++) {
        if (find_hosts(tree, dirs[i], NULL))
            break;
        text_list_add(tried, sizeof tried, dirs[i]);
    }
    bool lone = !tree->hosts.count && dir && find_lone_host(tree, dir);
    find_journal(tree, dir, journal);
    if (tree->journal.fd >= 0 && !lone)
        add_journal_hosts(tree);
    if (tree->hosts.count)
        return true;
    if (dir && access(dir, R_OK) != 0)
        warn_once("no data: %s: %s", dir, strerror(errno));
    else
        warn_once("no data: no HOST/accel-* folder in %s", tried);
    warn_once("check that collectd runs with the accel and rrdtool plugins loaded, that --dir is "
              "rrdtool's DataDir, and that accel-probe sees a device");
    return false;
}

bool tree_open(struct tree *tree, const char *dir, const char *journal, const char *host_list) {
    *tree = (struct tree){.root.fd = -1, .journal.fd = -1};
    if (find_all_hosts(tree, dir, journal) && host_list)
        tree->lacks_a_host = !hosts_keep(&tree->hosts, host_list);
    for (size_t i = 0; i < tree->hosts.count; i++)
        if (is_this_machine(tree->hosts.items[i]))
            tree->home = i;
    if (!tree->hosts.count)
        tree_close(tree);
    return tree->hosts.count > 0;
}

void tree_close(struct tree *tree) {
    free(tree->hosts.items);
    folder_close(&tree->journal);
    folder_close(&tree->root);
}
