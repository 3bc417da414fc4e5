/* The lines of the kernel log that matter, as its versions and their drivers word them. */
#pragma once

#include "plugin/schema/vendor.h"

/* For a line of the PCI core, which does not say whose devices it concerns. */
#define ANY_VENDOR VENDOR_COUNT

enum line_kind {
    LINE_XID,
    LINE_SXID,
    LINE_ERROR,
    LINE_RESET,
    LINE_RESTART, /* evidence that a driver starts the device anew; without an address, all */
    LINE_PROCESS,
};

/* A line is `before`, a PCI address, and `after`. Both are patterns of fnmatch, with FNM_EXTMATCH.
 * Without an address, `before` is just the text that the line starts with. What some
 * versions put between "ADDRESS: " and a driver's own words is left out of `after`. */
struct kernel_line {
    const char *before, *after; /* `after` is NULL for a line without an address */
    enum vendor_id vendor;
    enum line_kind kind;
    uint32_t code; /* of an error */
};

/* NULL is `before` in the last. */
extern const struct kernel_line kernel_lines[];
