/* What each error that the kernel log tells of calls for. */
#pragma once

#include "plugin/schema/event.h"

/* The codes of EVENT_ERROR. They are released, so new ones go last. */
enum kernel_error {
    ERROR_FATAL_RAS = 1,
    ERROR_HUNG_JOB,
    ERROR_WEDGED,
    ERROR_OFF_THE_BUS,
    ERROR_NO_START,
    ERROR_PCIE_FATAL,
    ERROR_SLOT_DOWN,
    ERROR_PAGE_FAULT,
    ERROR_ENGINE_RESET,
    ERROR_PAGES_AT_LIMIT,
    ERROR_PAGES_NEAR_LIMIT,
    KERNEL_ERRORS
};

/* Another vendor's own codes may have the same numbers, but do not come from the kernel log. */
static inline bool is_kernel_error(const struct event *event, enum kernel_error code) {
    return event->kernel_us && event->type == EVENT_ERROR && event->code == code;
}

/* Gives an event of the kernel log its text, its severity and needs_reset. */
void error_grade(struct event *event);
/* Why a device is unwell after this event, and what to do about it. */
void error_explain(enum event_type type, uint32_t code, char reason[REASON_SIZE]);
