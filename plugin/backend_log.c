#include "plugin/backend_log.h"

#include "plugin/output.h"

#include <string.h>

#define SLOW_TO_COMPLAIN 2
#define QUICK_TO_CLEAR 60

void troubles_log(struct troubles *troubles, enum vendor_id vendor, const struct standing *standing,
                  bool expected) {
    const char *who = vendors[vendor].name;
    int level = standing->trouble == TROUBLE_PAUSED                ? LOG_NOTICE
                : standing->trouble == TROUBLE_ABSENT && !expected ? LOG_INFO
                                                                   : LOG_ERR;
    bool nothing_to_pause =
        standing->trouble == TROUBLE_PAUSED && !expected && troubles->trouble.said;
    if (standing->trouble && !nothing_to_pause)
        complain(&troubles->trouble, level, who, standing->why, "");
    if (standing->recycles)
        complain(&troubles->leak, LOG_WARNING, who,
                 "the library leaks, so the probe is replaced whenever it has grown by 256 MB or "
                 "256 descriptors. Another driver version may cure it",
                 "");
    complain(&troubles->unkillable, LOG_ERR, who,
             standing->unkillable ? "a probe is stuck in the kernel and cannot be killed. The "
                                    "driver needs a reset or a reboot"
                                  : "",
             "no probe is stuck any more");
}

void troubles_log_pace(struct troubles *troubles, enum vendor_id vendor, bool slow) {
    troubles->slow_reads = slow ? troubles->slow_reads + 1 : 0;
    troubles->quick_reads = slow ? 0 : troubles->quick_reads + 1;
    if (troubles->slow_reads == SLOW_TO_COMPLAIN || troubles->quick_reads == QUICK_TO_CLEAR)
        complain(&troubles->slowness, LOG_WARNING, vendors[vendor].name,
                 slow ? "reads take longer than an interval, so series have gaps. Raise its "
                        "Interval, or Skip some groups"
                      : "",
                 "reads fit its Interval again");
}

static void log_denials(struct troubles *troubles, const struct vendor *vendor,
                        const bool denied[SERIES_COUNT]) {
    char list[WHY_SIZE] = "", problem[2 * WHY_SIZE] = "";
    if (!memchr(denied, true, sizeof troubles->denied))
        memset(troubles->denied, 0, sizeof troubles->denied);
    /* The list only grows until all is well, so that a device that comes and goes adds no lines. */
    for (enum series_id id = 0; id < SERIES_COUNT; id++)
        if ((troubles->denied[id] |= denied[id]))
            text_list_add(list, sizeof list, device_series[id].name);
    if (*list)
        text_format(problem, sizeof problem, "permission denied for %s. This needs %s", list,
                    vendor->privilege);
    complain(&troubles->denial, LOG_WARNING, vendor->name, problem,
             "no reading is denied any more");
}

void troubles_log_answer(struct troubles *troubles, enum vendor_id vendor,
                         const struct standing *standing, struct answer *answer,
                         const bool denied[SERIES_COUNT]) {
    if (!standing->trouble)
        complain(&troubles->trouble, LOG_NOTICE, vendors[vendor].name, "",
                 "reading its devices now");
    notices_log(&troubles->notices, vendors[vendor].name, answer->notices.bytes);
    log_denials(troubles, &vendors[vendor], denied);
}
