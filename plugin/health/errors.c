#include "plugin/health/errors.h"

#define RESET "reset the GPU between accel-probe pause and resume, or reboot"
#define RESEAT "reboot, and if it happens again check the card's slot, riser and power"

static const struct error {
    enum severity severity;
    bool needs_reset;
    const char *text, *remedy; /* only one that sets a state has a remedy */
} errors[KERNEL_ERRORS] = {
    [ERROR_FATAL_RAS] = {SEVERITY_FAILURE, false, "uncorrectable hardware error", NULL},
    [ERROR_HUNG_JOB] = {SEVERITY_WARNING, false, "a job hung", NULL},
    [ERROR_WEDGED] = {SEVERITY_FAILURE, true, "the driver could not reset it",
                      "reload the driver between accel-probe pause and resume, or reboot"},
    [ERROR_OFF_THE_BUS] = {SEVERITY_FAILURE, true, "fallen off the bus", RESEAT},
    [ERROR_NO_START] = {SEVERITY_FAILURE, false, "it would not start",
                        "look in the kernel log, then power-cycle the host or replace the card"},
    [ERROR_PCIE_FATAL] = {SEVERITY_FAILURE, true, "a fatal PCIe error", RESEAT},
    [ERROR_SLOT_DOWN] = {SEVERITY_FAILURE, true, "its slot's link went down", RESEAT},
    [ERROR_PAGE_FAULT] = {SEVERITY_WARNING, false, "a page fault; usually the program's fault",
                          NULL},
    [ERROR_ENGINE_RESET] = {SEVERITY_WARNING, false, "a job hung, and its engine was reset", NULL},
    [ERROR_PAGES_AT_LIMIT] = {SEVERITY_FAILURE, false, "it has reached its limit of bad pages",
                              "replace the card"},
    [ERROR_PAGES_NEAR_LIMIT] = {SEVERITY_WARNING, false, "it is near its limit of bad pages",
                                "plan to replace the card"},
};

void error_grade(struct event *event) {
    const struct error *error = &errors[event->code];
    event->severity = error->severity;
    event->needs_reset = error->needs_reset;
    text_copy(event->text, REASON_SIZE, error->text);
}

void error_explain(enum event_type type, uint32_t code, char reason[REASON_SIZE]) {
    if (type == EVENT_ERROR && code < KERNEL_ERRORS && errors[code].remedy)
        text_format(reason, REASON_SIZE, "%s: %s", errors[code].text, errors[code].remedy);
    else if (type == EVENT_SXID)
        text_format(reason, REASON_SIZE,
                    "fatal SXid %u: reboot, or reset all GPUs and NVSwitches and run accel-probe "
                    "clear with this address",
                    code);
    else if (type == EVENT_XID)
        text_format(reason, REASON_SIZE, "Xid %u: " RESET, code);
    else
        text_format(reason, REASON_SIZE, "%s %u: " RESET, event_type_names[type], code);
}
