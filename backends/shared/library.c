#include "backends/shared/library.h"

#include "backends/backend.h"

#include <dlfcn.h>
#include <string.h>

bool library_open(const char *name, const struct symbol *symbols, size_t count, const char *remedy,
                  struct fault *fault) {
    void *library = dlopen(name, RTLD_LAZY | RTLD_LOCAL);
    if (!library) {
        /* The loader names the file it missed, which may be a dependency of the one we asked for.
         */
        const char *error = dlerror();
        if (text_starts(error, name) && strstr(error, "No such file"))
            report_fault(fault, FAULT_ABSENT, "library %s not found. %s", name, remedy);
        else
            report_fault(fault, FAULT_BROKEN,
                         "cannot load %s: %s. Reinstall the driver, or configure a sound copy",
                         name, error);
        return false;
    }
    for (size_t i = 0; i < count; i++) {
        void *address = dlsym(library, symbols[i].name);
        memcpy(symbols[i].pointer, &address, sizeof address);
    }
    return true;
}

const struct meaning *library_meaning(const struct meaning *rows, size_t count, int64_t result) {
    while (--count && rows->result != result)
        rows++;
    return rows;
}
