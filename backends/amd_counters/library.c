#include "backends/amd_counters/library.h"

#include "backends/shared/library.h"

#include <dlfcn.h>
#include <limits.h>
#include <string.h>
#include <unistd.h>

#define DEFAULT_LIBRARY "librocprofiler-sdk.so.1"
#define HSA_LIBRARY "libhsa-runtime64.so.1"
#define REMEDY "Install ROCm 6.4 or later with rocprofiler-sdk, or set Library to its path"

struct sdk sdk;

#define AS_SYMBOL(name, ...) {"rocprofiler_" #name, &sdk.name},
static const struct symbol symbols[] = {
    SDK_FUNCTIONS(AS_SYMBOL){"rocprofiler_get_status_string", &sdk.get_status_string},
};

static const struct symbol names_before_1_0[] = {
    {"rocprofiler_create_profile_config", &sdk.create_counter_config},
    {"rocprofiler_destroy_profile_config", &sdk.destroy_counter_config},
};

/* ROCm 6.4 has soname 0, and ROCm's folder is often unknown to the loader. */
static const char *const usual[] = {DEFAULT_LIBRARY, "librocprofiler-sdk.so.0",
                                    "/opt/rocm/lib/" DEFAULT_LIBRARY,
                                    "/opt/rocm/lib/librocprofiler-sdk.so.0"};

static const char *open_sdk(struct fault *fault) {
    const char *name = option("Library");
    if (library_open(name, symbols, COUNT_OF(symbols), REMEDY, fault))
        return name;
    for (size_t i = 1;
         i < COUNT_OF(usual) && fault->kind == FAULT_ABSENT && strcmp(name, *usual) == 0; i++) {
        struct fault other = {0};
        bool opened = library_open(usual[i], symbols, COUNT_OF(symbols), REMEDY, &other);
        if (other.kind != FAULT_ABSENT)
            *fault = other;
        if (opened)
            return usual[i];
    }
    return NULL;
}

/* 0.5 has the same symbols as 0.6, but succeeds without writing the records. */
static bool check_version(const char *name, struct fault *fault) {
    uint32_t major = 0, minor = 0, patch = 0;
    if (!sdk.get_version || sdk.get_version(&major, &minor, &patch) != SDK_SUCCESS)
        report_fault(fault, FAULT_BROKEN, "%s gives no rocprofiler-sdk version. " REMEDY, name);
    else if (major > 1 || (major == 0 && minor < 6))
        report_fault(fault, FAULT_BROKEN,
                     "%s is rocprofiler-sdk %u.%u.%u; counters need 0.6 (ROCm 6.4) to 1.x "
                     "(ROCm 7). Set Library to one of those",
                     name, major, minor, patch);
    else if (major == 0)
        library_open(name, names_before_1_0, COUNT_OF(names_before_1_0), REMEDY, fault);
    sdk.one_pass_only = major == 0;
    for (size_t i = 0; i < COUNT_OF(symbols) && !fault->kind; i++) {
        void *address;
        memcpy(&address, symbols[i].pointer, sizeof address);
        if (!address)
            report_fault(fault, FAULT_BROKEN, "%s lacks %s. " REMEDY, name, symbols[i].name);
    }
    return !fault->kind;
}

/* The runtime of the same ROCm lies beside the SDK, and looks for it among the global symbols. */
static bool open_hsa(const char *name, struct fault *fault) {
    static const struct symbol init = {"hsa_init", &sdk.hsa_init};
    char folder[PATH_MAX] = "", path[PATH_MAX];
    void *library = dlopen(name, RTLD_LAZY | RTLD_NOLOAD | RTLD_GLOBAL);
    bool beside = library && dlinfo(library, RTLD_DI_ORIGIN, folder) == 0 &&
                  text_format(path, sizeof path, "%s/" HSA_LIBRARY, folder) &&
                  access(path, F_OK) == 0;
    if (library_open(beside ? path : HSA_LIBRARY, &init, 1, "Install ROCm's hsa-rocr", fault) &&
        !sdk.hsa_init)
        report_fault(fault, FAULT_BROKEN, HSA_LIBRARY " lacks hsa_init. Reinstall ROCm");
    if (fault->kind)
        fault->kind = FAULT_BROKEN;
    return !fault->kind;
}

bool sdk_load(struct fault *fault) {
    const char *name = open_sdk(fault);
    return name && check_version(name, fault) && open_hsa(name, fault);
}

const char *sdk_explain(sdk_status status) {
    static char text[200];
    const char *meaning = sdk.get_status_string(status);
    text_format(text, sizeof text, "%.160s (status %u)", meaning ? meaning : "unknown", status);
    return text;
}
