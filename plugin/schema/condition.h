/* The conditions that the plugin judges at each read. A row here and a rule named judge_NAME in
 * plugin/health/rules.c give the series, the episodes, the log lines and the notifications. */
#pragma once

#include "plugin/schema/event.h"

/* A condition that returns within this time is the same episode. */
#define SAME_EPISODE_S 300

#define NO_EPISODES EVENT_TYPES
#define NO_SERIES SERIES_COUNT

/* Name; the series, of which one is 1 while it holds; the type of its episodes; the seconds for
 * which it must last first; what follows the device's name when it begins, and when it ends. */
// clang-format off
#define CONDITIONS(X) \
    X(idle,        {SERIES_IDLE, NO_SERIES},                            NO_EPISODES,      60,  "", "") \
    X(throttle,    {SERIES_THROTTLE_THERMAL, SERIES_THROTTLE_HARDWARE}, EVENT_THROTTLE,   0,   "is throttled", "is no longer throttled") \
    X(pcie_narrow, {SERIES_PCIE_NARROW, NO_SERIES},                     EVENT_PCIE_WIDTH, 60,  "is busy on a narrowed PCIe link", "is no longer busy on a narrowed PCIe link") \
    X(straggler,   {SERIES_STRAGGLER, NO_SERIES},                       EVENT_STRAGGLER,  300, "is a straggler", "is no longer a straggler")
// clang-format on

#define AS_CONDITION_ID(name, ...) CONDITION_##name,
enum condition_id { CONDITIONS(AS_CONDITION_ID) CONDITION_COUNT };

struct condition {
    const char *name;
    enum series_id series[2];
    enum event_type type;
    uint32_t onset_s;
    const char *begins, *ends;
};

extern const struct condition conditions[CONDITION_COUNT];

/* The condition whose episodes have this type, or NULL. */
const struct condition *condition_of_type(const char *type);
