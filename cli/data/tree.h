/* collectd's folders: DIR/HOST/PLUGIN-INSTANCE/SERIES.rrd. */
#pragma once

#include "cli/data/rrd.h"

#define FILE_NAME_SIZE 256

struct folder {
    int fd;
    char path[1024];
};

struct names {
    char (*items)[FILE_NAME_SIZE];
    size_t count;
};

/* Opens `prefix` + `name` in `parent`, or as a path if that is NULL. Warns of anything but
 * absence. */
bool folder_open(struct folder *folder, const struct folder *parent, const char *prefix,
                 const char *name);
void folder_close(struct folder *folder);

/* What stands between `prefix` and `suffix` in each name that has both, in natural order. The
 * caller frees `items`. */
struct names folder_list(const struct folder *folder, const char *prefix, const char *suffix);

/* Opens `prefix` + `series` + ".rrd". Warns of a bad file. */
bool folder_rrd(const struct folder *folder, const char *prefix, const char *series,
                struct rrd *rrd);

/* Whether `entry`, a folder's name after "accel", belongs to this plugin name. */
bool is_of(const char *entry, const char *plugin);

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
