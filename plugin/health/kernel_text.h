/* What a record of the kernel log says of an accelerator. Pure. */
#pragma once

#include "plugin/schema/event.h"
#include "plugin/schema/vendor.h"

/* The codes of EVENT_ERROR that come from the kernel log. */
enum { ERROR_FATAL_RAS = 1, ERROR_HUNG_JOB, ERROR_WEDGED, ERROR_OFF_THE_BUS };

struct kernel_record {
    uint64_t sequence;
    enum vendor_id vendor; /* VENDOR_COUNT unless it is an event */
    struct event event;    /* without time_ns */
};

/* `line` is "PRIORITY,SEQUENCE,MICROSECONDS,FLAGS;TEXT", and is destroyed. False for any other
 * line.
 */
bool kernel_text_parse(char *line, struct kernel_record *record);

/* Whether the log's records can raise this total of this vendor's devices. */
bool kernel_text_counts(enum vendor_id vendor, enum event_type type);
