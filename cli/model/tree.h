/* Where the RRD files and the journals are, and which hosts they have. Only the folders of the
 * hosts that are asked for are opened, so one host costs the same in a fleet of any size. */
#pragma once

#include "cli/journal/sources.h"
#include "cli/model/spellings.h"

struct tree_request {
    const char *dir;     /* NULL tries the usual folders; it may also be one host's */
    const char *journal; /* a folder, "none", or NULL for the one beside the RRD files */
    struct names terms;  /* of --host */
    bool all_hosts;      /* without terms: all, and not just this machine */
};

struct tree {
    struct tree_request request;
    struct folder root; /* it or the journal's folder may be absent, and then nothing opens in it */
    struct journals *journal;
    struct spellings *spellings; /* like the journal, it learns from what is read */
    struct hosts hosts;          /* those that were asked for, and have anything from the plugin */
    size_t absent_count; /* the terms that match none of them, which follow in `hosts.items` */
    size_t home;         /* this machine among the hosts, or else 0 */
    bool has_unopened;   /* there are folders that may be other hosts' */
    struct names rrd_folders;
    struct host_source *sources;
    size_t journal_source_count; /* of the journal's, those that the hosts have */
};

/* False, with a warning that says what to check, if there is no host. It must still be closed. */
bool tree_open(struct tree *tree, struct tree_request request);
void tree_close(struct tree *tree);

/* Whether records were met in another host's folder, or a safe spelling was billed under the
 * wrong name. What was read is then wrong, and must be read again after tree_list_hosts. */
bool tree_is_outdated(const struct tree *tree);
void tree_list_hosts(struct tree *tree);
