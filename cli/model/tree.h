/* Where the RRD files and the journals are, and which hosts they have. */
#pragma once

#include "cli/folder.h"

struct tree {
    struct folder root, journal; /* one of them may be absent, and then nothing opens in it */
    struct names hosts;          /* those that match, and have anything from the plugin in either */
    size_t home;                 /* this machine among them, or else 0 */
    bool lacks_a_host;           /* a term of --host matched none */
};

/* `dir` NULL tries the usual folders; it may also be one host's. `journal` is a folder, "none",
 * or NULL for the one beside the RRD files. Without any host this warns, saying what to check. */
bool tree_open(struct tree *tree, const char *dir, const char *journal, const char *host_list);
void tree_close(struct tree *tree);

bool is_this_machine(const char *host);
