/* The backends, and the options that each takes. A row here and a folder under backends/ that
 * defines NAME_backend make a vendor. */
#pragma once

#include "plugin/schema/base.h"

// clang-format off
#define AMD_OPTIONS \
    {"Counters", OPTION_NAMES, ""}, \
    {"CounterFile", OPTION_PATH, ""}, \
    {"Library", OPTION_LIBRARY, "librocprofiler-sdk.so.1"}

#define NO_OPTIONS {0}

#define OTHERS_PROCESSES "CAP_SYS_PTRACE and CAP_DAC_READ_SEARCH for other users' processes"

/* Name; the backend whose devices it reads; default Timeout in seconds; what a denied reading
 * needs; its own options. New rows go last, since backends are shown in this order. */
#define VENDORS(X) \
    X(nvidia, nvidia, 30, "access to /dev/nvidia*, and under MIG to /dev/nvidia-caps, in " \
                   "collectd's device cgroup", \
      {"Library", OPTION_LIBRARY, "libnvidia-ml.so.1"}, \
      {"CudaLibrary", OPTION_LIBRARY, "libcuda.so.1"}, \
      {"CudaContext", OPTION_FLAG, "false"}, \
      {"LegacyNames", OPTION_FLAG, "false"}, \
      {"InstanceByGPUIndex", OPTION_FLAG, "true"}, \
      {"InstanceByGPUName", OPTION_FLAG, "true"}) \
    X(amd, amd, 30, "root, with CAP_SYS_PTRACE and CAP_DAC_READ_SEARCH for other users' processes, " \
               "and access to the GPUs in collectd's device cgroup", \
      AMD_OPTIONS) \
    X(intel, intel, 30, "root, with CAP_PERFMON and CAP_SYS_ADMIN, and CAP_SYS_PTRACE and " \
                 "CAP_DAC_READ_SEARCH for other users' processes", \
      {"Library", OPTION_LIBRARY, "libze_loader.so.1"}) \
    X(ascend, ascend, 75, "root, or membership of the driver's group (usually HwHiAiUser)", \
      {"Library", OPTION_LIBRARY, ""}, \
      {"Command", OPTION_PATH, ""}) \
    X(amd_counters, amd, 30, "root, with CAP_PERFMON and access to /dev/kfd", AMD_OPTIONS) \
    X(jetson, jetson, 30, "root, for debugfs and on L4T 32 for the power rails", NO_OPTIONS) \
    X(drm, drm, 30, "root for debugfs, and " OTHERS_PROCESSES, NO_OPTIONS) \
    X(tenstorrent, tenstorrent, 30, "the host's PID namespace", NO_OPTIONS) \
    X(neuron, neuron, 30, OTHERS_PROCESSES, NO_OPTIONS) \
    X(gaudi, gaudi, 30, OTHERS_PROCESSES, \
      {"Library", OPTION_LIBRARY, "/usr/lib/habanalabs/libhlml.so"})
// clang-format on

#define AS_VENDOR_ID(name, ...) VENDOR_##name,
enum vendor_id { VENDORS(AS_VENDOR_ID) VENDOR_COUNT };

#define MAX_OPTIONS 6

enum option_kind {
    OPTION_LIBRARY, /* a soname or an absolute path */
    OPTION_PATH,    /* an absolute path */
    OPTION_FLAG,    /* "true" or "false" */
    OPTION_NAMES,   /* counters, with spaces between */
};

struct vendor_option {
    const char *name; /* NULL in unused rows */
    enum option_kind kind;
    const char *fallback; /* "" where the backend looks in the usual places */
};

struct vendor {
    const char *name;
    enum vendor_id owner;
    double timeout_s;
    const char *privilege;
    struct vendor_option options[MAX_OPTIONS];
};

extern const struct vendor vendors[VENDOR_COUNT];

/* Paths under SysRoot, with NULL after the last, of which a loaded driver makes at least one. No
 * probe is started until one is there. NULL for a backend of which only a probe can tell. */
extern const char *const *const vendor_signs[VENDOR_COUNT];

/* What shows that a kernel driver has a device: a path under SysRoot, as a glob. */
struct device_sign {
    const char *pattern; /* NULL after the last */
    const char *text;    /* that the file must hold; NULL if it only has to be there */
};

/* A backend that has been absent for 45 s gets no further probe until one of these is there. NULL
 * for one that is always tried again. */
extern const struct device_sign *const vendor_device_signs[VENDOR_COUNT];

/* An add-on has no devices and no <Backend> block of its own. It is a second probe that its owner's
 * block switches on, and it adds series to its owner's devices. */
static inline bool vendor_is_add_on(enum vendor_id id) {
    return vendors[id].owner != id;
}

/* Whether a card that is bound to this kernel driver is kept for a virtual machine. */
bool driver_keeps_for_guests(const char *driver);

/* VENDOR_COUNT or MAX_OPTIONS if there is none of that name. Case does not matter. */
enum vendor_id vendor_find(const char *name);
size_t vendor_option_find(const struct vendor *vendor, const char *name);

/* NULL if `value` suits the option; else what it must be, to follow "must be ". */
const char *vendor_option_check(const struct vendor_option *option, const char *value);

/* Lists for error messages. The second adds to what `list` holds. */
void vendor_list(char *list, size_t size);
void vendor_option_list(const struct vendor *vendor, char *list, size_t size);
