/* What a record of the kernel log says of an accelerator. Pure. */
#pragma once

#include "plugin/schema/event.h"
#include "plugin/schema/vendor.h"

enum record_meaning {
    MEANS_NOTHING,
    MEANS_EVENT,
    MEANS_PROCESS, /* only the key and the PID, of the event that the record before told of */
};

struct kernel_record {
    uint64_t sequence;
    enum record_meaning meaning;
    enum vendor_id vendor; /* unless the event is `of_bus` */
    struct event event;    /* without time_ns */
};

/* `line` is "PRIORITY,SEQUENCE,MICROSECONDS,FLAGS;TEXT", and is destroyed. False for any other
 * line.
 */
bool kernel_text_parse(char *line, struct kernel_record *record);

/* Whether the log's records can raise this total of this vendor's devices. */
bool kernel_text_counts(enum vendor_id vendor, enum event_type type);
