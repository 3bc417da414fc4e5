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
