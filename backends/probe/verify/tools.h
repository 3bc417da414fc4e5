/* The vendors' own tools: where they are, and what to ask them. */
#pragma once

#include "backends/probe/verify/listing.h"
#include "plugin/schema/vendor.h"

#include <limits.h>

#define NO_TOOL "none"
#define TOOL_QUERIES 2

struct tool {
    const char *name;
    const char *queries[TOOL_QUERIES]; /* each is one run's arguments; the second may be NULL */
    void (*parse)(char *text, const struct tool_format *format, struct tool_listing *listing);
    struct tool_format format;
    enum vendor_id vendor;
    bool shows_module_power; /* where a meter covers more than the device */
    bool may_be_our_source;  /* the backend falls back on it when it has no library */
};

/* These are about the backend that `settings` names, and give NULL if it has no such tool. The
 * first goes by the file's name; the second looks in PATH and the usual places. */
const struct tool *tool_at(const char *path);
const struct tool *tool_find(char path[PATH_MAX]);
/* The names of the backend's tools, or "". */
void tool_list(char *list, size_t size);

/* Replaces the listing. If that stays empty, `why` says what happened, to follow the tool's name.
 */
void tool_run(const struct tool *tool, const char *path, struct tool_listing *listing,
              char why[REASON_SIZE]);
