/* What a vendor's folder provides, and what it uses to report. */
#pragma once

#include "plugin/schema/event.h"
#include "plugin/schema/vendor.h"

/* `part` is one of the device's parts, or NULL for the whole of it. */
typedef void name_visit(const struct sample *part, const char *name);

/* A probe runs one backend on one thread, so a backend keeps its state in statics. Any call may
 * hang or crash; the plugin deals with that. */
struct backend {
    uint16_t pci_vendor;
    /* Once; it may be NULL, as may `close`. After a fault the probe ends, and a later one tries
     * afresh. */
    void (*open)(struct fault *fault);
    /* At the start of each read: how many devices the driver lists, at most MAX_DEVICES. */
    uint32_t (*list)(struct fault *fault);
    /* Fills in key, label and info for sample->position, or says why not with report_state(). */
    void (*identify)(struct sample *sample);
    /* Follows an identify that gave a key and did not find the device lost. What seldom changes or
     * is dear to get is asked for when sample->slow_due says so, and else repeated from memory.
     * That is so at the first read, once a minute, and after an event. */
    void (*read)(struct sample *sample);
    /* It may be NULL. Gives the names that schedulers have for the device and its parts, beyond its
     * UUID, PCI address, DRM nodes and label. Follows the read, while any job has been given a
     * device; also for a device that is lost. */
    void (*other_names)(const struct sample *sample, name_visit *visit);
    void (*close)(void);
};

#define AS_DECLARATION(name, ...) extern const struct backend name##_backend;
VENDORS(AS_DECLARATION)

struct settings {
    enum vendor_id vendor;
    uint32_t groups;
    const char *sysroot;              /* with no slash at its end */
    const char *options[MAX_OPTIONS]; /* NULL for the default */
    uint64_t interval_ns; /* between reads; 0 outside collectd, which makes every read `slow_due` */
    int event_fd;         /* where events go; 0 prints them */
    const char *allocation_dir; /* NULL for none */
};

extern struct settings settings;
extern _Atomic bool probe_stopping; /* a long wait should end early once this is set */

/* The value of one of this vendor's options. */
const char *option(const char *name);

static inline bool group_wanted(enum group group) {
    return settings.groups & GROUP_BIT(group);
}

/* Whether a call for this series is worth making: its group is on and it has no value yet. The
 * report functions do nothing otherwise, so the first source that works wins. */
bool needed(const struct sample *sample, enum series_id id);

/* Values go in as the driver gave them, scaled but unchecked: the plugin rejects and counts. */
void report_value(struct sample *sample, enum series_id id, double value);
void report_count(struct sample *sample, enum series_id id, uint64_t count, uint32_t basis);
void report_status(struct sample *sample, enum series_id id, enum status status);
/* A total's counter or a gauge's value, whichever the series is. A count of all ones, or one that
 * scaling overflows, stays all ones. */
void report_scaled(struct sample *sample, enum series_id id, uint64_t raw, double scale,
                   uint32_t basis);

/* Spells sixteen bytes in the usual five groups, after `prefix`. */
void format_uuid(char text[INFO_SIZE], const char *prefix, const uint8_t uuid[16]);

/* Adds a part, "mig" and 3 for mig3, that is `share` of the device. NULL if there is no room. */
struct sample *report_part(struct sample *device, const char *kind, unsigned number, double share);

/* Adds a process to the device; `part` may be NULL, and `memory` and `utilization` NaN. A PID that
 * is reported again in the same part stays one process, with the larger of each figure. */
void report_process(struct sample *device, const struct sample *part, uint32_t pid, double memory,
                    double utilization);
/* Says how one source of processes went, after its report_process calls. The list stands, and gives
 * count-processes, if a source gave STATUS_VALUE and none was denied or failed. */
void report_process_source(struct sample *device, enum status status);
/* Takes the process at this index out of the list, and out of the counts. */
void report_process_withdrawn(struct sample *device, size_t index);

/* Says that link number `index`, below 64, is up (or asleep) or down. Say nothing of one whose
 * state is unknown. The plugin remembers which were up, and decides what a link that is down means.
 */
void report_link(struct sample *device, unsigned index, bool up);

/* Tells the plugin at once, so call it before anything that may hang. Set the key, type, code, text
 * and, unless it is an Xid, the severity. The plugin merges repeats, grades Xids, and keeps
 * errors-xid and errors-resets. A device whose events are being listened to reports the value 0 for
 * such a total, which then is sent from the start. */
void report_event(struct event event);

/* A hardware counter that will next be reported in so many reads. NaN if it failed. */
void report_counter(struct sample *device, const char *name, double value, uint32_t reads);

/* Something for the operator to know. The plugin logs each text once. */
void report_notice(const char *format, ...) PRINTF_LIKE(1);
/* The notice that there are more than `limit` of `what`, and what that costs. */
void report_limit(const char *what, unsigned limit, const char *cost);
/* The same for a device's processes, whose source is then to fail. */
void report_process_limit(unsigned limit);
/* Says of this read that the library, which looks for devices only once, may see more if it is
 * started afresh. The plugin tries that in a second probe, and changes over if it does. */
void report_partial(void);
/* Says that the kernel waits for this probe to close the driver. Under collectd the probe then ends
 * without an answer, which counts as no failure, and the next read starts another. */
void report_letting_go(void);
/* Moves what these were told into the answer. */
void report_take_notices(struct answer *answer);

/* Says whether the device has something that is critical once it has lasted so many seconds. Say
 * nothing while that is not known. The plugin does the timing; see struct finding. */
void report_finding(struct sample *device, enum finding_kind kind, bool present, uint32_t after_s,
                    const char *reason);

/* The worst state reported stands. From a warning on, the reason says what to do. */
void report_state(struct sample *sample, enum state state, const char *format, ...) PRINTF_LIKE(3);
void report_fault(struct fault *fault, enum fault_kind kind, const char *format, ...)
    PRINTF_LIKE(3);
