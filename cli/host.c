#include "cli/host.h"

#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define MOST_TERMS 100000

static bool has_domain(const char *name) {
    return strchr(name, '.');
}

bool same_but_for_domain(const char *a, const char *b) {
    size_t length = strcspn(a, ".");
    return strncmp(a, b, length) == 0 && strchr(".", b[length]);
}

static int by_short_name(const void *left, const void *right) {
    const struct host_source *a = left, *b = right;
    char short_a[FILE_NAME_SIZE], short_b[FILE_NAME_SIZE];
    text_copy(short_a, min_u64(strcspn(a->name, ".") + 1, sizeof short_a), a->name);
    text_copy(short_b, min_u64(strcspn(b->name, ".") + 1, sizeof short_b), b->name);
    int order = strverscmp(short_a, short_b);
    if (!order)
        order = strcmp(a->name, b->name);
    return order ? order : strcmp(a->folder, b->folder);
}

void sources_sort(struct host_source *sources, size_t count) {
    if (count)
        qsort(sources, count, sizeof *sources, by_short_name);
}

struct host host_named(const char *name) {
    struct host host = {.short_name = name, .full_name = name, .rrd = "", .old_rrd = ""};
    text_printable(host.name, sizeof host.name, name);
    return host;
}

static void add_source(struct host *host, const struct host_source *source) {
    if (!host->source_count++)
        host->sources = source;
    host->full_name = source->name;
    if (!source->is_journal) {
        host->old_rrd = host->rrd;
        host->rrd = source->folder;
    }
}

/* Whether the names from this short one on have just one domain. */
static bool has_one_domain(const struct host_source *first, const struct host_source *end) {
    const char *full_name = NULL;
    for (const struct host_source *it = first;
         it < end && same_but_for_domain(it->name, first->name); it++) {
        if (full_name && strcmp(full_name, it->name) != 0) {
            warn_once("%s could be %s or %s, so it counts as a host of its own", first->name,
                      full_name, it->name);
            return false;
        }
        if (has_domain(it->name))
            full_name = it->name;
    }
    return true;
}

struct hosts hosts_of_sources(struct host_source *sources, size_t count) {
    struct hosts hosts = {0};
    struct host *host = NULL;
    bool takes_domain = false;
    sources_sort(sources, count);
    for (size_t i = 0; i < count; i++) {
        const char *name = sources[i].name;
        bool belongs = host && (takes_domain ? same_but_for_domain(name, host->short_name)
                                             : strcmp(name, host->short_name) == 0);
        if (!belongs) {
            host = APPEND(hosts.items, hosts.count);
            *host = host_named(name);
            takes_domain = !has_domain(name) && has_one_domain(&sources[i], sources + count);
        }
        add_source(host, &sources[i]);
    }
    return hosts;
}

/* The first brackets that hold numbers with a comma or a dash, or NULL. n[12] is a glob. */
static char *find_range(char *term) {
    for (char *at = term; (at = strchr(at, '[')); at++) {
        size_t length = strspn(at + 1, DIGITS ",-");
        if (at[1 + length] == ']' && strspn(at + 1, DIGITS) < length)
            return at;
    }
    return NULL;
}

/* Adds a term for each number of its first range. One that is no range, such as [4-1], stays. */
static void add_numbered(struct names *terms, const char *before, char *items, const char *after) {
    while (*items) {
        char *last = text_cut(&items, ',');
        const char *first = text_cut(&last, '-');
        uint64_t from, to;
        if (!text_u64(first, UINT32_MAX, &from) ||
            !text_u64(*last ? last : first, UINT32_MAX, &to) || to < from) {
            text_format(*APPEND(terms->items, terms->count), FILE_NAME_SIZE, "%s(%s-%s)%s", before,
                        first, last, after);
            continue;
        }
        for (uint64_t i = from; i <= to && terms->count <= MOST_TERMS; i++)
            text_format(*APPEND(terms->items, terms->count), FILE_NAME_SIZE, "%s%0*llu%s", before,
                        (int)strlen(first), (unsigned long long)i, after);
    }
}

/* The commas between brackets belong to the term. */
static size_t term_length(const char *list) {
    size_t length = 0;
    for (bool inside = false; list[length] && (inside || list[length] != ','); length++)
        inside = list[length] == '[' || (inside && list[length] != ']');
    return length;
}

static void add_term(struct names *terms, char *term) {
    char *after = find_range(term);
    if (after) {
        *after++ = '\0';
        char *items = text_cut(&after, ']');
        add_numbered(terms, term, items, after);
    } else {
        text_copy(*APPEND(terms->items, terms->count), FILE_NAME_SIZE, term);
    }
}

bool host_terms(const char *list, struct names *terms) {
    struct names found = {0};
    do {
        char term[4096];
        list += strspn(list, " ");
        size_t length = term_length(list);
        text_copy(term, min_u64(length + 1, sizeof term), list);
        list += length + (list[length] == ',');
        add_term(&found, term);
    } while (*list);
    /* A term with several ranges comes round again. */
    for (size_t i = 0; i < found.count && found.count <= MOST_TERMS; i++) {
        char term[FILE_NAME_SIZE];
        text_copy(term, sizeof term, found.items[i]);
        add_term(find_range(term) ? &found : terms, term);
    }
    free(found.items);
    return found.count <= MOST_TERMS;
}

bool host_matches(const char *term, const char *name) {
    char short_name[FILE_NAME_SIZE];
    size_t length = strcspn(name, ".");
    if (!strpbrk(term, "*?["))
        return strcasecmp(term, name) == 0 ||
               (has_domain(term) != has_domain(name) && strncasecmp(term, name, length) == 0 &&
                strchr(".", term[length]));
    text_copy(short_name, min_u64(length + 1, sizeof short_name), name);
    return fnmatch(term, name, 0) == 0 || fnmatch(term, short_name, 0) == 0;
}

bool is_this_machine(const char *name) {
    static char own[FILE_NAME_SIZE];
    if (!*own)
        gethostname(own, sizeof own - 1);
    return strcmp(name, "localhost") == 0 || host_matches(own, name);
}
