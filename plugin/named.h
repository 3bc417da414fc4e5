/* Search trees of structures that start with their name. */
#pragma once

#include <stddef.h>

void *named_find(void *const *tree, const char *name);
/* A zeroed structure of that size, with a name that must be new. NULL without memory. */
void *named_add(void **tree, const char *name, size_t size);
/* Also frees it. */
void named_remove(void **tree, void *item);
