/* Opening a vendor's library. */
#pragma once

#include "plugin/schema/sample.h"

struct symbol {
    const char *name;
    void *pointer; /* to a function pointer, which is set to NULL if the library lacks the name */
};

/* On failure sets the fault: absent, with `remedy`, if there is no such file; else broken. The
 * library stays loaded, since few survive dlclose. */
bool library_open(const char *name, const struct symbol *symbols, size_t count, const char *remedy,
                  struct fault *fault);

/* What one of a library's results means, and what to do about it. */
struct meaning {
    int64_t result;
    enum status status;
    const char *text;
};

/* The last row stands for every result that has none. */
const struct meaning *library_meaning(const struct meaning *rows, size_t count, int64_t result);
#define MEANING(rows, result) library_meaning(rows, COUNT_OF(rows), result)
