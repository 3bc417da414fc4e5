/* Which names are one host's, and where its files are. n1 and n1.example.org are one host, unless
 * there is also an n1 of another domain. Then each name is a host of its own. */
#pragma once

#include "cli/folder.h"

/* A folder that has something of a host. */
struct host_source {
    const char *name; /* of an RRD folder, or as the records in a folder of the journal have it */
    const char *folder;
    bool is_journal;
    const char *ending; /* if not "", only the journal's files whose names end so are meant */
};

struct host {
    char name[FILE_NAME_SIZE];          /* to show: the short one, made printable */
    const char *short_name, *full_name; /* the same, if it has had only one */
    const char *rrd, *old_rrd;          /* its RRD folders, or "" */
    const struct host_source *sources;
    size_t source_count;
};

struct hosts {
    struct host *items;
    size_t count;
};

/* Whether two names are equal up to their first dots. */
bool same_but_for_domain(const char *a, const char *b);
/* Names that are the same but for their domain become neighbours, with the short one first. */
void sources_sort(struct host_source *sources, size_t count);
/* In natural order. They point into the sources, which this sorts. The caller frees `items`. */
struct hosts hosts_of_sources(struct host_source *sources, size_t count);
struct host host_named(const char *name);

/* What --host names: globs and names between commas, with each range such as n[01-04,9] written
 * out. False if those are too many. The caller frees `items`. */
bool host_terms(const char *list, struct names *terms);
/* Either the term or the name may be the one without a domain. */
bool host_matches(const char *term, const char *name);
bool is_this_machine(const char *name);
