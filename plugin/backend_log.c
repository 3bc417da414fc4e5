#include "plugin/backend_log.h"

#include "plugin/health/kernel_text.h"
#include "plugin/output.h"

#include <errno.h>
#include <string.h>

#define SLOW_TO_COMPLAIN 2
#define QUICK_TO_CLEAR 60

void backend_log_status(struct backend_log *log, enum vendor_id vendor,
                        const struct backend_status *status, bool expected) {
    const char *who = vendors[vendor].name;
    int level = status->trouble == TROUBLE_PAUSED ? LOG_NOTICE : LOG_ERR;
    bool may_lack_driver = status->trouble == TROUBLE_PAUSED && vendor_signs[vendor];
    if ((status->trouble == TROUBLE_ABSENT || may_lack_driver) && !expected)
        level = LOG_INFO;
    bool nothing_to_pause = status->trouble == TROUBLE_PAUSED && !expected && log->trouble.said;
    if (status->trouble && !nothing_to_pause)
        complain(&log->trouble, level, who, status->why, "");
    if (status->recycles)
        complain(&log->leak, LOG_WARNING, who,
                 "the library leaks, so the probe is replaced whenever it has grown by 256 MB or "
                 "256 descriptors. Another driver version may cure it",
                 "");
    complain(&log->unkillable, LOG_ERR, who,
             status->unkillable ? "a probe is stuck in the kernel and cannot be killed. The "
                                  "driver needs a reset or a reboot"
                                : "",
             "no probe is stuck any more");
}

static const char *kernel_log_remedy(int error) {
    if (error == EPERM || error == EACCES)
        return "; reading it needs CAP_SYSLOG";
    return error == ENOENT ? "; a container must be given the host's /dev/kmsg" : "";
}

void backend_log_kernel(struct backend_log *log, enum vendor_id vendor, int error) {
    char problem[WHY_SIZE] = "";
    if (error && (kernel_text_counts(vendor, EVENT_XID) || kernel_text_counts(vendor, EVENT_RESET)))
        text_format(problem, sizeof problem,
                    "cannot read dev/kmsg under SysRoot: %s. Some Xids, resets and hangs are only "
                    "in the kernel log%s",
                    strerror(error), kernel_log_remedy(error));
    complain(&log->kernel, error == ENOENT ? LOG_INFO : LOG_WARNING, vendors[vendor].name, problem,
             "reading the kernel log now");
}

void backend_log_pace(struct backend_log *log, enum vendor_id vendor, bool slow) {
    log->slow_reads = slow ? log->slow_reads + 1 : 0;
    log->quick_reads = slow ? 0 : log->quick_reads + 1;
    if (log->slow_reads == SLOW_TO_COMPLAIN || log->quick_reads == QUICK_TO_CLEAR)
        complain(&log->slowness, LOG_WARNING, vendors[vendor].name,
                 slow ? "reads take longer than an interval, so series have gaps. Raise its "
                        "Interval, or Skip some groups"
                      : "",
                 "reads fit its Interval again");
}

static void log_denials(struct backend_log *log, const struct vendor *vendor,
                        const bool denied[SERIES_COUNT]) {
    char list[WHY_SIZE] = "", problem[2 * WHY_SIZE] = "";
    if (!memchr(denied, true, sizeof log->denied))
        memset(log->denied, 0, sizeof log->denied);
    /* The list only grows until all is well, so that a device that comes and goes adds no lines. */
    for (enum series_id id = 0; id < SERIES_COUNT; id++)
        if ((log->denied[id] |= denied[id]))
            text_list_add(list, sizeof list, device_series[id].name);
    if (*list)
        text_format(problem, sizeof problem, "permission denied for %s. This needs %s", list,
                    vendor->privilege);
    complain(&log->denial, LOG_WARNING, vendor->name, problem, "no reading is denied any more");
}

void backend_log_answer(struct backend_log *log, enum vendor_id vendor,
                        const struct backend_status *status, struct answer *answer,
                        const bool denied[SERIES_COUNT]) {
    if (!status->trouble)
        complain(&log->trouble, LOG_NOTICE, vendors[vendor].name, "", "reading its devices now");
    notices_log(&log->notices, vendors[vendor].name, answer->notices.bytes);
    log_denials(log, &vendors[vendor], denied);
}
