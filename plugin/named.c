#include "plugin/named.h"

#include <search.h>
#include <stdlib.h>
#include <string.h>

static int by_name(const void *a, const void *b) {
    return strcmp(a, b);
}

void *named_find(void *const *tree, const char *name) {
    void **node = tfind(name, tree, by_name);
    return node ? *node : NULL;
}

void *named_add(void **tree, const char *name, size_t size) {
    char *item = calloc(1, size);
    if (item && tsearch(memcpy(item, name, strlen(name) + 1), tree, by_name))
        return item;
    free(item);
    return NULL;
}

void named_remove(void **tree, void *item) {
    tdelete(item, tree, by_name);
    free(item);
}
