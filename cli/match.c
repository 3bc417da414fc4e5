#include "cli/match.h"

#include "plugin/schema/name.h"

#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

#define TERM_SIZE 4096
#define LONGEST_RANGE 10000
#define HOSTS_LISTED 12

/* n[12] and n[1-4] are globs. A comma, or a dash beside a longer number, makes a range. */
static bool is_range(const char *text) {
    return fnmatch("\\[+([0-9,-])\\]*", text, FNM_EXTMATCH) == 0 &&
           fnmatch("\\[*([!]])@(,|[0-9][0-9]-|-[0-9][0-9])*", text, FNM_EXTMATCH) == 0;
}

/* Turns "01-03,9" into "@(01|02|03|9)". */
static void add_range(struct buffer *glob, char *items) {
    const char *separator = "";
    buffer_add(glob, "@(");
    while (*items) {
        char *last = text_cut(&items, ',');
        const char *first = text_cut(&last, '-');
        uint64_t from, to;
        if (!text_u64(first, UINT32_MAX, &from) || !text_u64(*last ? last : first, UINT32_MAX, &to))
            continue;
        for (uint64_t i = from; i <= min_u64(to, from + LONGEST_RANGE); i++) {
            buffer_format(glob, "%s%0*llu", separator, (int)strlen(first), (unsigned long long)i);
            separator = "|";
        }
    }
    buffer_add(glob, ")");
}

/* The term as an extended glob. The caller frees it. */
static struct buffer glob_of(const char *term) {
    char copy[TERM_SIZE], *rest = copy;
    struct buffer glob = {0};
    text_copy(copy, sizeof copy, term);
    while (*rest)
        if (is_range(rest))
            add_range(&glob, text_cut(&rest, ']') + 1);
        else
            buffer_format(&glob, "%c", *rest++);
    return glob;
}

static bool glob_matches(const char *glob, const char *name) {
    return fnmatch(glob, name, FNM_EXTMATCH) == 0;
}

/* Either the term or the host may be the one without a domain. */
static bool short_name_matches(const char *glob, const char *host) {
    char name[FILE_NAME_SIZE];
    size_t length = strcspn(host, ".");
    text_copy(name, length + 1, host);
    if (host[length])
        return glob_matches(glob, name);
    return text_starts(glob, name) && glob[length] == '.';
}

static bool mark_hosts(const struct names *hosts, const char *term, bool *marks) {
    struct buffer glob = glob_of(term);
    bool any = false, exact = false;
    for (size_t i = 0; i < hosts->count; i++)
        exact |= strcmp(term, hosts->items[i]) == 0;
    for (size_t i = 0; glob.bytes && i < hosts->count; i++) {
        const char *host = hosts->items[i];
        if (exact ? strcmp(term, host) == 0
                  : glob_matches(glob.bytes, host) || short_name_matches(glob.bytes, host))
            any = marks[i] = true;
    }
    buffer_free(&glob);
    return any;
}

static void warn_of_no_match(const struct names *hosts, const char *term) {
    char list[400] = "", more[40] = "";
    for (size_t i = 0; i < min_u64(hosts->count, HOSTS_LISTED); i++)
        text_list_add(list, sizeof list, hosts->items[i]);
    if (hosts->count > HOSTS_LISTED)
        text_format(more, sizeof more, " and %zu more", hosts->count - HOSTS_LISTED);
    warn_once("no host matches %.100s; the hosts here are %s%s", term, list, more);
}

/* The commas between brackets belong to the term. */
static size_t term_length(const char *list) {
    size_t length = 0;
    for (bool inside = false; list[length] && (inside || list[length] != ','); length++)
        inside = list[length] == '[' || (inside && list[length] != ']');
    return length;
}

bool hosts_keep(struct names *hosts, const char *list) {
    bool *marks = allocate(hosts->count, sizeof *marks), all_met = true;
    do {
        char term[TERM_SIZE];
        list += strspn(list, " ");
        size_t length = term_length(list);
        text_copy(term, min_u64(length + 1, sizeof term), list);
        list += length + (list[length] == ',');
        if (!mark_hosts(hosts, term, marks)) {
            warn_of_no_match(hosts, term);
            all_met = false;
        }
    } while (*list);
    size_t kept = 0;
    for (size_t i = 0; i < hosts->count; i++)
        if (marks[i])
            memmove(hosts->items[kept++], hosts->items[i], FILE_NAME_SIZE);
    hosts->count = kept;
    free(marks);
    return all_met;
}

bool user_matches(const char *given, const char *stored) {
    if (!given || strcmp(given, stored) == 0)
        return true;
    char safe[NAME_SIZE];
    name_field(safe, "", given);
    size_t length = strlen(safe);
    bool gets_uid = *safe == '_' || strcmp(safe, given) != 0;
    return gets_uid && text_starts(stored, safe) && stored[length] == '_' &&
           text_made_of(stored + length + 1, DIGITS);
}

bool job_matches(const char *given, const char *stored) {
    if (!given || strcmp(given, stored) == 0)
        return true;
    char safe[NAME_SIZE];
    name_field(safe, "", given);
    const char *id = strchr(stored, '_');
    return strcmp(safe, stored) == 0 || (id && id != stored && strcmp(safe, id + 1) == 0);
}
