#include "cli/model/spellings.h"

#include "plugin/schema/name.h"

#include <stdlib.h>
#include <string.h>

struct spelling {
    const char *name, *rival; /* two of the true names that are spelled so, or NULL */
    bool asked;
};

struct spelling_key {
    char text[1 + NAME_SIZE];
};

static struct spelling_key key_of(enum name_kind kind, const char *safe) {
    struct spelling_key key = {{(char)('0' + kind)}};
    text_copy(key.text + 1, NAME_SIZE, safe);
    return key;
}

static struct spelling *spelling_of(struct spellings *all, enum name_kind kind, const char *safe) {
    struct spelling_key key = key_of(kind, safe);
    size_t count = all->keys.count, number = key_index_add(&all->keys, key.text, strlen(key.text));
    return number < count ? &all->items[number] : APPEND(all->items, count);
}

static void warn_of_rivals(const struct spelling *it, const char *safe) {
    if (it->asked && it->rival)
        warn_once("%s in older data may be %s or %s, so it is billed as it is spelled", safe,
                  it->name, it->rival);
}

/* What was changed has an underscore, so most names need no look. */
static bool is_plain(const char *name) {
    while ((*name >= 'a' && *name <= 'z') || (*name >= '0' && *name <= '9'))
        name++;
    return !*name || text_made_of(name, LETTERS DIGITS "-");
}

void spellings_learn(struct spellings *all, enum name_kind kind, const char *name, double uid) {
    char safe[NAME_SIZE], with_uid[SHOWN_NAME_SIZE];
    if (is_plain(name) || name_is_reserved(name))
        return;
    name_field(safe, "", name);
    if (!isnan(uid) && (*name == '_' || strcmp(safe, name) != 0)) {
        text_format(with_uid, sizeof with_uid, "%s_%llu", name,
                    (unsigned long long)fmin(uid, UINT32_MAX));
        name_field(safe, "", with_uid);
    }
    struct spelling *it = spelling_of(all, kind, safe);
    if (it->rival || (it->name && strcmp(it->name, name) == 0))
        return;
    bool changes = it->asked && strcmp(it->name ? it->name : name, safe) != 0;
    all->came_late |= changes;
    all->outdated |= changes && (it->name || name_is_reserved(safe));
    *(it->name ? &it->rival : &it->name) = key_index_keep(&all->names, name);
    warn_of_rivals(it, safe);
}

const char *spellings_find(struct spellings *all, enum name_kind kind, const char *safe) {
    if (!strchr(safe, '_'))
        return safe;
    struct spelling *it = spelling_of(all, kind, safe);
    if (!it->asked) {
        it->asked = true;
        warn_of_rivals(it, safe);
    }
    return it->name && !it->rival ? it->name : safe;
}

const char *spellings_settle(const struct spellings *all, enum name_kind kind, const char *name) {
    if (!all->came_late || name_is_reserved(name))
        return name;
    struct spelling_key key = key_of(kind, name);
    size_t number = key_index_find(&all->keys, key.text, strlen(key.text));
    const struct spelling *it = &all->items[number];
    return number < all->keys.count && it->asked && it->name && !it->rival ? it->name : name;
}

void spellings_free(struct spellings *all) {
    key_index_free(&all->keys);
    key_index_free(&all->names);
    free(all->items);
}
