#include "cli/model/tree.h"

#include "cli/journal/files.h"
#include "cli/rrd/series.h"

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

static bool is_asked_for(const struct tree_request *request, const char *name) {
    for (size_t i = 0; i < request->terms.count; i++)
        if (host_matches(request->terms.items[i], name))
            return true;
    return !request->terms.count && (request->all_hosts || is_this_machine(name));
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

/* False unless some host has RRD files there. Those that are asked for are tried first. */
static bool open_root(struct tree *tree, const char *dir) {
    if (!folder_open(&tree->root, NULL, "", dir))
        return false;
    struct names all = folder_list(&tree->root, "", "");
    bool found = false;
    for (int asked = 1; asked >= 0; asked--)
        for (size_t i = 0; !found && i < all.count; i++)
            found = is_asked_for(&tree->request, all.items[i]) == asked &&
                    has_our_files(&tree->root, all.items[i]);
    free(all.items);
    if (!found)
        folder_close(&tree->root);
    return found;
}

/* If --dir is one host's folder, `lone` gets its name. */
static void find_root(struct tree *tree, char lone[FILE_NAME_SIZE]) {
    const char *dir = tree->request.dir;
    char path[PATH_MAX];
    for (size_t i = 0; !dir && i < COUNT_OF(usual_dirs); i++)
        if (open_root(tree, usual_dirs[i]))
            return;
    if (!dir || open_root(tree, dir) || !realpath(dir, path) || !has_our_files(NULL, path))
        return;
    text_copy(lone, FILE_NAME_SIZE, strrchr(path, '/') + 1);
    folder_open(&tree->root, NULL, "", dirname(path));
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

static void find_journal(struct tree *tree) {
    const char *dir = tree->request.dir, *given = tree->request.journal;
    struct folder *journal = &tree->journal->folder;
    if (given) {
        if (strcmp(given, "none") != 0 && !folder_open(journal, NULL, "", given))
            warn_once("skipped %s: %s", given, strerror(errno));
        return;
    }
    const char *beside = tree->root.fd >= 0 ? tree->root.path : dir;
    if (beside && find_journal_beside(journal, beside))
        return;
    for (size_t i = 0; !dir && i < COUNT_OF(usual_dirs); i++)
        if (folder_open(journal, NULL, usual_dirs[i], "/accel-journal"))
            return;
}

/* The folders that may be hosts', by their names alone. */
struct candidates {
    struct names of_root, of_journal;
    struct host_source *items;
    size_t count;
    bool *opened;
};

static struct names add_candidates(struct candidates *all, const struct folder *folder,
                                   bool is_journal, const char *lone) {
    struct names names = {0};
    if (folder->fd >= 0)
        names = folder_list(folder, "", "");
    for (size_t i = 0; i < names.count; i++)
        if (!*lone || host_matches(lone, names.items[i]))
            *APPEND(all->items, all->count) =
                (struct host_source){names.items[i], names.items[i], is_journal, ""};
    return names;
}

static size_t source_count(const struct tree *tree) {
    return tree->rrd_folders.count + journal_source_count(tree->journal);
}

static void open_candidate(struct tree *tree, struct candidates *all, size_t i) {
    const char *name = all->items[i].folder;
    if (all->opened[i])
        return;
    all->opened[i] = true;
    if (all->items[i].is_journal)
        journal_survey(tree->journal, name);
    else if (has_our_files(&tree->root, name))
        text_copy(*APPEND(tree->rrd_folders.items, tree->rrd_folders.count), FILE_NAME_SIZE, name);
}

/* Where the names that are the same as this one but for their domain end. */
static size_t end_of_namesakes(const struct candidates *all, size_t first) {
    size_t end = first;
    while (end < all->count && same_but_for_domain(all->items[end].name, all->items[first].name))
        end++;
    return end;
}

/* Whose a short name is depends on all the full names that begin with it. */
static void open_asked_for(struct tree *tree, struct candidates *all) {
    for (size_t first = 0, end; first < all->count; first = end) {
        bool any = false;
        end = end_of_namesakes(all, first);
        for (size_t i = first; i < end; i++)
            if (is_asked_for(&tree->request, all->items[i].name)) {
                open_candidate(tree, all, i);
                any = true;
            }
        for (size_t i = first; any && !strchr(all->items[first].name, '.') && i < end; i++)
            open_candidate(tree, all, i);
    }
}

/* Stops once it has found that many hosts. */
static void open_others(struct tree *tree, struct candidates *all, size_t enough) {
    for (size_t first = 0, end; enough && first < all->count; first = end) {
        size_t before = source_count(tree);
        end = end_of_namesakes(all, first);
        for (size_t i = first; i < end; i++)
            open_candidate(tree, all, i);
        enough -= source_count(tree) > before;
    }
}

/* How far from the present a folder was last written: a clock may also have been ahead. */
static int64_t rrd_distance_s(const struct tree *tree, const char *folder) {
    return llabs(time(NULL) - host_folder_life(&tree->root, folder).to);
}

/* A term that is some host's very name means no other. */
static bool mark_hosts(struct hosts hosts, const char *term, bool *marks) {
    bool any = false;
    for (size_t i = 0; i < hosts.count; i++)
        if (!strcmp(term, hosts.items[i].short_name) || !strcmp(term, hosts.items[i].full_name))
            return marks[i] = true;
    for (size_t i = 0; i < hosts.count; i++)
        if (host_matches(term, hosts.items[i].full_name))
            any = marks[i] = true;
    return any;
}

static void keep_hosts(struct tree *tree, struct hosts found) {
    const struct names *terms = &tree->request.terms;
    bool *marks = allocate(found.count, sizeof *marks);
    struct hosts absent = {0}, *kept = &tree->hosts;
    for (size_t i = 0; i < terms->count; i++)
        if (!mark_hosts(found, terms->items[i], marks))
            *APPEND(absent.items, absent.count) = host_named(terms->items[i]);
    for (size_t i = 0; i < found.count; i++) {
        struct host host = found.items[i];
        if (terms->count && !marks[i])
            continue;
        if (*host.old_rrd && rrd_distance_s(tree, host.old_rrd) < rrd_distance_s(tree, host.rrd)) {
            host.rrd = found.items[i].old_rrd;
            host.old_rrd = found.items[i].rrd;
        }
        *APPEND(kept->items, kept->count) = host;
    }
    for (size_t i = 0, count = kept->count; i < absent.count; i++)
        *APPEND(kept->items, count) = absent.items[i];
    tree->absent_count = absent.count;
    free(absent.items);
    free(marks);
}

/* The caller frees `items`. */
static struct hosts all_hosts(struct tree *tree) {
    size_t count = 0;
    free(tree->sources);
    tree->sources = allocate(source_count(tree), sizeof *tree->sources);
    for (; count < tree->rrd_folders.count; count++) {
        const char *name = tree->rrd_folders.items[count];
        tree->sources[count] = (struct host_source){name, name, false, ""};
    }
    tree->journal_source_count = journal_source_count(tree->journal);
    for (size_t i = 0; i < tree->journal_source_count; i++)
        tree->sources[count++] = journal_source(tree->journal, i);
    return hosts_of_sources(tree->sources, count);
}

static void list_hosts(struct tree *tree, struct name_list *names) {
    struct hosts found = all_hosts(tree);
    free(tree->hosts.items);
    tree->hosts = (struct hosts){0};
    keep_hosts(tree, found);
    for (size_t i = 0; i < found.count; i++)
        name_list_add(names, found.items[i].name);
    free(found.items);
}

void tree_list_hosts(struct tree *tree) {
    tree->spellings->came_late = tree->spellings->outdated = false;
    list_hosts(tree, &(struct name_list){0});
}

bool tree_is_outdated(const struct tree *tree) {
    return journal_source_count(tree->journal) > tree->journal_source_count ||
           tree->spellings->outdated;
}

static int64_t distance_s(const struct tree *tree, const struct host *host) {
    return earlier(journal_distance_s(tree->journal, host), rrd_distance_s(tree, host->rrd));
}

/* Of several names that this machine has had, the one in use is the one written last. */
static void find_home(struct tree *tree) {
    const struct host *home = NULL;
    for (const struct host *it = tree->hosts.items; it < tree->hosts.items + tree->hosts.count;
         it++)
        if (is_this_machine(it->short_name) &&
            (!home || distance_s(tree, it) < distance_s(tree, home)))
            home = it;
    tree->home = home ? (size_t)(home - tree->hosts.items) : 0;
}

static void warn_of_no_host(const struct tree *tree) {
    const char *dir = tree->request.dir;
    if (tree->journal->folder.fd >= 0 && tree->request.journal)
        warn_once("no data: no HOST/YYYY-MM-DD* or HOST/now.log in %s", tree->request.journal);
    struct name_list tried = {0};
    for (size_t i = 0; i < COUNT_OF(usual_dirs); i++)
        name_list_add(&tried, usual_dirs[i]);
    if (dir && access(dir, R_OK) != 0)
        warn_once("no data: %s: %s", dir, strerror(errno));
    else
        warn_once("no data: no HOST/accel-* folder in %s", dir ? dir : name_list_end(&tried));
    warn_once(
        "on a node, run accel-probe doctor as root. Elsewhere, give --journal the folder of the "
        "hosts' journals, or --dir the DataDir of collectd's rrdtool plugin");
}

static void warn_of_absent(const struct tree *tree, struct name_list *present) {
    struct name_list absent = {0};
    for (size_t i = 0; i < tree->absent_count; i++)
        name_list_add(&absent, tree->hosts.items[tree->hosts.count + i].name);
    if (!present->count)
        warn_of_no_host(tree);
    else if (absent.count)
        warn_once("no host matches %s; the hosts here are %s", name_list_end(&absent),
                  name_list_end(present));
}

/* A host that is not found by a folder's name may have its records in another folder. */
static void find_hosts(struct tree *tree, struct candidates *all, bool is_lone) {
    const struct tree_request *request = &tree->request;
    struct name_list present = {0};
    open_asked_for(tree, all);
    tree_list_hosts(tree);
    bool wants_all = tree->absent_count || (request->all_hosts && !request->terms.count);
    if (wants_all || !tree->hosts.count) {
        if (!is_lone)
            journal_survey(tree->journal, ".");
        open_others(tree, all, wants_all ? SIZE_MAX : 2);
        list_hosts(tree, &present);
        warn_of_absent(tree, &present);
    }
    for (size_t i = 0; i < all->count; i++)
        tree->has_unopened |= !all->opened[i];
}

bool tree_open(struct tree *tree, struct tree_request request) {
    *tree = (struct tree){.request = request, .root.fd = -1, .journal = journals_new()};
    tree->spellings = allocate(1, sizeof *tree->spellings);
    char lone[FILE_NAME_SIZE] = "";
    find_root(tree, lone);
    find_journal(tree);
    struct candidates all = {0};
    all.of_root = add_candidates(&all, &tree->root, false, lone);
    all.of_journal = add_candidates(&all, &tree->journal->folder, true, lone);
    all.opened = allocate(all.count, sizeof *all.opened);
    sources_sort(all.items, all.count);
    find_hosts(tree, &all, *lone);
    free(all.of_root.items);
    free(all.of_journal.items);
    free(all.items);
    free(all.opened);
    if (tree->hosts.count)
        find_home(tree);
    return tree->hosts.count > 0;
}

void tree_close(struct tree *tree) {
    free(tree->hosts.items);
    free(tree->sources);
    free(tree->rrd_folders.items);
    spellings_free(tree->spellings);
    free(tree->spellings);
    journals_free(tree->journal);
    folder_close(&tree->root);
}
